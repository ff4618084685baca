"""The lessons that a project's recurring failures suggest. Only the person makes a lesson of one."""

import json
import re
from collections import defaultdict
from typing import NamedTuple

from think_tui.errors import ThinkError
from think_tui.store import lessons, session_list
from think_tui.store.database import Database
from think_tui.text.display import one_line, shorten
from think_tui.text.json import Json
from think_tui.text.secrets import mask

_LEAST_CONVERSATIONS = 2
_MOST_SHOWN = 5
_COMMAND_CHARS = 200
_ERROR_CHARS = 100
_ID_CHARS = 6
# What an agent adds to a command only to read its output.
_FOR_READING = re.compile(r"(?: 2>&1)?(?: \| (?:head|tail)(?: -n)? -?\d+)?$")


class Occurrence(NamedTuple):
    """In one conversation, the call `failed` said `error`, and `worked` did its job, after `first` if that is given."""

    session: str
    call: int
    at: float
    failed: str
    error: str
    worked: str
    first: str


class Suggestion(NamedTuple):
    """A remedy that worked in those `conversations`, last first. `evidence` is of the last few."""

    key: str
    failure: str
    remedy: str
    conversations: list[str]
    evidence: list[Occurrence]

    @property
    def text(self) -> str:
        return f"{self.failure} {self.remedy}"

    @property
    def id(self) -> str:
        return self.key[:_ID_CHARS]

    def as_json(self) -> Json:
        evidence = [
            {"session": each.session, "action": each.call, "at": each.at}
            | {"failed": each.failed, "error": each.error, "worked": each.worked, "first": each.first or None}
            for each in self.evidence
        ]
        return {"id": self.id, "text": self.text, "conversations": self.conversations, "evidence": evidence}


class _RemedyRow(NamedTuple):
    session: str
    call: int
    at: float
    texts: str

    def read(self) -> Occurrence:
        return Occurrence(self.session, self.call, self.at, *(mask(each)[0] for each in json.loads(self.texts)))


def of_project(db: Database, project: str) -> list[Suggestion]:
    """Return the remedies that the person has neither kept nor dismissed, those of most conversations first."""
    counted = session_list.conversations(db, project)
    found: dict[str, dict[str, _RemedyRow]] = defaultdict(dict)
    sql = "SELECT link, session, remark, at, subject FROM steps INDEXED BY steps_of_remedies WHERE kind = 'remedy'"
    for key, *row in db.run(f"{sql} ORDER BY at DESC, id DESC"):
        if row[0] in counted:
            found[key].setdefault(row[0], _RemedyRow._make(row))
    settled = lessons.settled_suggestions(db, project)
    kept = {one_line(each.text) for each in lessons.of_project(db, project)}
    offered = []
    for key, rows in found.items():
        if len(rows) >= _LEAST_CONVERSATIONS and key not in settled:
            last_first = list(rows.values())
            # The first one words it, so that the words stay as more conversations come.
            words = _wording(last_first[-1].read())
            offered.append(Suggestion(key, *words, list(rows), [each.read() for each in last_first[:_MOST_SHOWN]]))
    return sorted((each for each in offered if each.text not in kept), key=lambda each: -len(each.conversations))


def named(db: Database, project: str, name: str) -> Suggestion:
    """Return the suggestion with that id."""
    for each in of_project(db, project):
        if each.id == name.lower():
            return each
    raise ThinkError(f"This project has no suggestion {shorten(name, 20)}. `think-tui lesson suggest` lists them.")


def _wording(seen: Occurrence) -> tuple[str, str]:
    """Return a sentence on the failure, and one on its remedy."""
    commands = (_FOR_READING.sub("", each) for each in (seen.failed, seen.worked, seen.first))
    failed, worked, first = (shorten(each, _COMMAND_CHARS) for each in commands)
    remedy = f"Run `{first}` first." if first else f"Use `{worked}` instead."
    return f"`{failed}` fails here ({shorten(seen.error, _ERROR_CHARS)}).", remedy
