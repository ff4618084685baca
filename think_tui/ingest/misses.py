"""Naming what we miss of a client: records and logs that we cannot read, and calls that our hook did not see."""

from itertools import islice, takewhile
from pathlib import Path

from think_tui.clients.reader import LogReader, version_in
from think_tui.clients.registry import client_logged_as
from think_tui.errors import Refusal
from think_tui.ingest.json_lines import read_records
from think_tui.session.activity import Notice
from think_tui.session.events import NoticeReworded
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.store import agents, hook_stamps
from think_tui.store.repository import SessionRepository
from think_tui.text.display import shorten

# An older log that we cannot read says nothing of the client as it is today.
RECENT_SECONDS = 7 * 86_400
UNHOOKED_REMEDY = "Run `think-tui doctor`."
_SKIPPED = "Skipped records that this version cannot read"
_SHORTEST_RUN = 3
_CALLS_LOOKED_AT = 50
# A log may give a call a time after its hook's, and a hook stores no time that is within a second of the last.
_SLACK_SECONDS = 2
_RECORDS_LOOKED_AT = 200


class UnknownShape(Refusal):
    """A client's log is not as its reader knows it. One that `is_own` was written by the installed version."""

    def __init__(self, client: str, version: str | None, what: str, is_own: bool = True) -> None:
        writer = client_in_words(client, version or (None if is_own else ""), may_ask=True)
        super().__init__(f"{writer} has written {what} that this think-tui does not know. Upgrade think-tui")


def client_in_words(name: str, version: str | None, may_ask: bool = False) -> str:
    """A client's title and version. Without the log's, it is the installed one, for which the program `may_ask`."""
    if (client := client_logged_as(name)) is None:
        return shorten(name, 40)
    if version is None:
        from think_tui.clients.versions import installed_version, packaged_version

        version = installed_version(client) if may_ask else packaged_version(client)
    return f"{client.title} {shorten(version, 30)}" if version else client.title


def check_is_only_blank(path: Path, reader: LogReader) -> None:
    """Refuse a log that has nothing to show only because its records are unknown."""
    records = [each.value for each in islice(read_records(path, is_live=True), _RECORDS_LOOKED_AT)]
    if any(isinstance(each, dict) and reader.entries(each, {}) is None for each in records):
        raise UnknownShape(reader.client, next(filter(None, map(version_in, records)), None), "records")


def note_skipped(repository: SessionRepository, session: Session, more: int, version: str | None, is_own: bool) -> None:
    """Add to the conversation's notice of how many of its log's records could not be read.

    A log that `is_own` was written on this machine, so the installed version may stand in for its own.
    """
    notice = next((each for each in session.all(Notice) if each.topic == "skipped"), None)
    count = more + (notice.count if notice else 0)
    if version is None and is_own and (client := client_logged_as(session.client)):
        from think_tui.clients.versions import packaged_version

        version = packaged_version(client)
    text = f"{_SKIPPED}: {count}" + (f", from {client_in_words(session.client, version)}" if version else "")
    if notice:
        repository.record(session, NoticeReworded(notice.id, text, count))
    else:
        repository.add(session, Notice(text=text, topic="skipped", count=count))


def note_unhooked_calls(repository: SessionRepository, session: Session, version: str | None) -> None:
    """Add a notice, once for each run, if the last calls ran with our hook installed and it heard of none."""
    if (installed := hook_stamps.installed_at(repository.home, session.client)) is None:
        return
    since = max(installed, session.created, (session.fork and session.fork.until) or 0)
    if agent := agents.find(repository.db, session.conversation or ""):
        # A client may run the hook at a prompt, and not at a call.
        since = max(since, agent.updated + _SLACK_SECONDS if agent.called or agent.calling_us else agent.prompted)
    latest = islice(reversed(session.story.steps.values()), _CALLS_LOOKED_AT)
    missed = [each for each in takewhile(lambda step: step.call.at >= since, latest) if _would_be_hooked(each)]
    if len(missed) < _SHORTEST_RUN or any(_tells_of(each, agent, installed) for each in session.all(Notice)):
        return
    text = f"Our hook did not see these calls of {client_in_words(session.client, version)}. {UNHOOKED_REMEDY}"
    repository.add(session, Notice(on=missed[0].call.on, text=text, topic="unhooked"), missed[0].call.at)


def _tells_of(notice: Notice, agent: agents.Agent | None, installed: float) -> bool:
    """Whether the notice is about the present run: no hook has seen a call since."""
    return notice.topic == "unhooked" and notice.at >= max(installed, agent.called if agent else 0)


def _would_be_hooked(step: Step) -> bool:
    """Whether the call surely ran through its client's hooks. One with faulty arguments fails before them."""
    has_run = step.exit_code is not None if step.kind == "command" else step.call.state == "done"
    return step.kind in ("command", "edit", "read") and has_run
