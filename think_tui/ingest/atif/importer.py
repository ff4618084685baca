"""Importing a run in ATIF: finding the session that holds its beginning, and adding the rest."""

from collections.abc import Callable
from pathlib import Path

from think_tui.clients.entries import Call, Keyed, Text
from think_tui.clients.reader import Origin
from think_tui.clients.records import moment, string
from think_tui.config.settings import Settings
from think_tui.errors import NothingToImport
from think_tui.ingest.atif import extras
from think_tui.ingest.atif.entries import AnyEntry, ThoughtEntry
from think_tui.ingest.atif.reading import RunEntries, agent_name, directory_of
from think_tui.ingest.atif.runs import Run
from think_tui.ingest.atif.writer import TrajectoryWriter
from think_tui.ingest.fitting import safe
from think_tui.ingest.staging import in_batches, stage
from think_tui.session.events import Opened
from think_tui.session.projection import Session
from think_tui.store import conversation_links, log_progress, session_list
from think_tui.store.database import Database
from think_tui.store.log_progress import Cursor, EntryVersion
from think_tui.store.repository import SessionRepository
from think_tui.text.display import mend
from think_tui.text.json import Json

_LAST_LINK = "links/last"


def import_run(
    repository: SessionRepository,
    settings: Settings,
    run: Run,
    path: Path,
    process: str,
    progress: Callable[[float], None],
) -> tuple[str, bool]:
    """Store a run, and return its session's id and whether it grew. `progress` is told the share that is done."""
    db, first = repository.db, run.main.parts[0]
    if original := _original(repository, first):
        return original, False
    reading = RunEntries(run, undated=path.stat().st_mtime)
    shown = next((each for each in reading.entries if isinstance(each, Text | Call | ThoughtEntry)), None)
    if not isinstance(shown, Keyed):
        raise NothingToImport("the trajectory has no prompt, message or call")
    directory, appends = directory_of(first), db.appends
    with repository.writing():
        conversation, session_id = _place(db, reading.links)
        origin = Origin(conversation, directory and safe(directory, 1000))
        if is_fresh := session_id is None:
            opened = Opened(safe(agent_name(first), 60) or "atif", origin.directory, conversation)
            session = Session(session_list.unused_id(db))
            source = conversation_links.source_of(conversation)
            repository.open(session, opened, shown.at, source=source, hidden_by=process)
        session_id = session_id or session.id
        _remember(db, session_id, reading.links)
        # Only so that the file can be found again, for the output that is not stored.
        log_progress.set_cursor(db, mend(str(path.absolute())), session_id, Cursor())
    target, done = session_id, 0

    def write(batch: list[AnyEntry]) -> None:
        nonlocal done
        writer = TrajectoryWriter(repository, settings, repository.require(target), origin, None, True)
        for entry in batch:
            writer.add(entry)
        writer.finish()
        done += len(batch)
        progress(done / len(reading.entries))

    def find_twins() -> list[str]:
        twin = _place(db, reading.links)[1] if is_fresh else None
        return [twin] if twin else []

    staged = stage(repository, process, in_batches(reading.entries), write, find_twins=find_twins)
    return (staged.twins[0], False) if staged.twins else (target, db.appends > appends)


def _original(repository: SessionRepository, trajectory: Json) -> str | None:
    """The id of the stored session that this trajectory was exported from, if it has every thought and note."""
    name = string(trajectory.get("session_id")) if extras.ours(trajectory) else None
    if not (name and session_list.find(repository.db, mend(name)) and (session := repository.get(name))):
        return None
    stored = {round(each.at) for each in (*session.thoughts.values(), *session.remarks.values())}
    times = (moment(step) for step in trajectory["steps"] if extras.ours(step).get("kind") != "empty")
    return session.id if all(at is None or {int(at), int(at) + 1} & stored for at in times) else None


def _place(db: Database, links: list[str]) -> tuple[str, str | None]:
    """The name of the run's conversation, and its session's id if it is stored.

    ATIF's `session_id` cannot name a run, as runs may share one or have none. So the name is the first of the run's
    `links` that is not taken. A file belongs to a stored run if the links of one are the start of the other's.
    """
    names = [f"atif-{each}" for each in links]
    taken = [(place, found) for place, name in enumerate(names) if (found := conversation_links.session_of(db, name))]
    for place, session in reversed(taken):
        last = log_progress.versions(db, session, _LAST_LINK)[-1:]
        has_grown = any(links[each.seq : each.seq + 1] == [each.digest] for each in last)
        if has_grown or log_progress.versions(db, session, f"link/{links[-1]}"):
            return names[place], session
    return names[min(taken[-1][0] + 1, len(names) - 1) if taken else 0], None


def _remember(db: Database, session: str, links: list[str]) -> None:
    known = max((each.seq for each in log_progress.versions(db, session, _LAST_LINK)), default=0)
    for link in links[known:]:
        log_progress.remember(db, session, f"link/{link}", EntryVersion("", 0, 0))
    log_progress.remember(db, session, _LAST_LINK, EntryVersion(links[-1], 0, len(links) - 1))
