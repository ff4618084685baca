"""A long export in parts, each of them well-formed and short enough for one reply to a model."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from threading import Lock
from typing import NamedTuple

from think_tui.export.choices import Choices
from think_tui.export.material import linked_sessions
from think_tui.session.projection import Session
from think_tui.session.records import Status
from think_tui.store import events, session_list
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository
from think_tui.text.fitting import fitted, size_of
from think_tui.text.json import Json, to_json
from think_tui.text.limits import REPLY_BYTES

_ROOM = REPLY_BYTES - 4000
_MOST_READINGS = 8
_KEPT_SECONDS = 10 * 60
_PIECE = re.compile(r"[^\n]{1,2000}\n?|\n")
_FENCE = re.compile(r"( *)(`{3,})[^`]*\n")
_DETAILS = ("<details>\n\n", "\n</details>\n")

# What opens and what closes each fence or fold that a place lies in, outermost first.
_Inside = tuple[tuple[str, str], ...]


class DocumentPart(NamedTuple):
    """One of a document's `total` parts. `masked` counts the secrets that were masked in the whole document."""

    text: str
    number: int
    total: int
    is_whole: bool
    masked: int = 0


class SplitDocument:
    """A document in Markdown or JSON, cut into parts."""

    def __init__(self, text: str, form: str, masked: int = 0) -> None:
        self.is_whole = len(text) <= _ROOM and size_of(text) <= _ROOM
        self._masked = masked
        if self.is_whole:
            self._parts = [text]
        else:
            self._parts = _of_json(json.loads(text)) if form == "json" else _of_markdown(text)

    def part(self, number: int) -> DocumentPart:
        """The part with that number, from 1. Past the end, it is the last."""
        number = max(1, min(number, len(self._parts)))
        return DocumentPart(self._parts[number - 1], number, len(self._parts), self.is_whole, self._masked)


class _KeptExport(NamedTuple):
    """A document that a caller is part of the way through, and what it was made from.

    `last_events` holds the newest event of its session, and of each session that it quotes.
    """

    document: SplitDocument
    last_events: Mapping[str, int]
    status: Status
    last_part: int = 0
    used: float = 0.0


class PartCache:
    """The long exports that callers are reading, so that each is rendered once and not once for each part.

    A caller that reads on gets the rest of the document that it began, so its parts join even while the session grows.
    One that goes back gets the session as it stands. Any thread may call it.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._readings: dict[tuple[str, str, Choices], _KeptExport] = {}

    def part(
        self, repository: SessionRepository, caller: str, session_id: str, choices: Choices, number: int
    ) -> DocumentPart:
        """The part with that number of the session's export. Past the end, it is the last."""
        key = (caller, session_id, choices)
        reading = self._take(key)
        if reading is None or not _may_serve(reading, repository.db, session_id, number):
            reading = _begin_reading(repository, session_id, choices)
        part = reading.document.part(number)
        if not part.is_whole:
            self._keep(key, reading._replace(last_part=part.number, used=time.monotonic()))
        return part

    def _take(self, key: tuple[str, str, Choices]) -> _KeptExport | None:
        oldest = time.monotonic() - _KEPT_SECONDS
        with self._lock:
            self._readings = {name: each for name, each in self._readings.items() if each.used > oldest}
            return self._readings.pop(key, None)

    def _keep(self, key: tuple[str, str, Choices], reading: _KeptExport) -> None:
        with self._lock:
            self._readings[key] = reading
            if len(self._readings) > _MOST_READINGS:
                del self._readings[next(iter(self._readings))]


def split_export(repository: SessionRepository, session: Session, choices: Choices) -> SplitDocument:
    # Imported here, as a server that is never asked for a document is 3 MB lighter without its writers.
    from think_tui.export import formats

    text, masked = formats.render(repository, session, choices)
    return SplitDocument(text, choices.form, masked)


def _begin_reading(repository: SessionRepository, session_id: str, choices: Choices) -> _KeptExport:
    session = repository.require(session_id)
    last_events = {each.id: each.seq for each in (session, *linked_sessions(repository, session))}
    status = session.status(time.time())
    return _KeptExport(split_export(repository, session, choices), last_events, status)


def _may_serve(reading: _KeptExport, db: Database, session_id: str, number: int) -> bool:
    """Whether the kept document is the one to take that part from. Never once a session in it has been deleted."""
    listings = {each: session_list.find(db, each) for each in reading.last_events}
    listing = listings[session_id]
    if listing is None or not all(listings.values()):
        return False
    if reading.document.part(number).number > reading.last_part:
        return True
    has_grown = any(events.read(db, session, last, 1) for session, last in reading.last_events.items())
    return not has_grown and listing.status(time.time()) == reading.status


def _of_markdown(text: str) -> list[str]:
    """The parts of a Markdown document. A part ends between blocks, unless that would leave it half empty."""
    pieces, places = zip(*_pieces(text), strict=True)
    parts, start = [], 0
    while start < len(pieces):
        end, size, between = start, 0, 0
        while end < len(pieces) and (size := size + size_of(pieces[end]) - 2) <= _ROOM:
            end += 1
            if pieces[end - 1] == "\n" and not places[end - 1] and size > _ROOM // 2:
                between = end
        end = between if between and end < len(pieces) else end
        opening = "".join(each for each, _ in places[start - 1]) if start else ""
        closing = "".join(each for _, each in reversed(places[end - 1]))
        parts.append(opening + "".join(pieces[start:end]).removesuffix("\n") + "\n" + closing)
        start = end
    return parts


def _pieces(text: str) -> Iterator[tuple[str, _Inside]]:
    """Each line, or piece of a long one, with what is open after it. Our own Markdown fences with backticks alone."""
    inside: _Inside = ()
    starts_line = True
    for piece in _PIECE.findall(text):
        if not starts_line:
            pass
        elif inside and inside[-1] != _DETAILS:
            inside = inside[:-1] if piece.strip() == inside[-1][1].strip() else inside
        elif fence := _FENCE.fullmatch(piece):
            inside += ((f"{fence[1]}{fence[2]}\n",) * 2,)
        elif piece.lstrip().startswith("<details") and "</details>" not in piece:
            inside += (_DETAILS,)
        elif piece.lstrip().startswith("</details>"):
            inside = inside[:-1]
        starts_line = piece.endswith("\n")
        yield piece, inside


def _of_json(document: Json) -> list[str]:
    """The parts of a JSON document, each with every key and the next entries of the lists.

    An entry that is too long for a part is shortened, and marked `cut`.
    """
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    head = fitted({key: value for key, value in document.items() if key not in lists}, _ROOM // 10)
    room = _ROOM - size_of(to_json(head))
    parts: list[Json] = []
    size = room
    for key, entries in lists.items():
        for entry in entries:
            if (needed := size_of(to_json(entry))) > room:
                # Quoting it again, as the reply's text, may double its size.
                entry = fitted(entry, room // 2 - 100) | {"cut": True}
                needed = size_of(to_json(entry))
            if size + needed > room:
                parts.append({each: [] for each in lists})
                size = 0
            parts[-1][key].append(entry)
            size += needed
    return [to_json(head | each) + "\n" for each in parts or [lists]]
