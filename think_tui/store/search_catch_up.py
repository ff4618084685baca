"""Bringing the index of findings up to the log. Only a person's search does so, and in short steps.

A cursor passes over the log and notes which sessions are due. Each of those is projected, and its stored findings are
mended to match. So a step that is cut short loses nothing, and two searches can catch up at once.
"""

import hashlib
from collections.abc import Iterator
from itertools import islice

from think_tui.session.facts import CallAnswered
from think_tui.store import events, places
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository
from think_tui.store.search_findings import Finding, findings_of
from think_tui.store.search_index import TAG, add_words, indexed_words

_EVENTS_PASSED = 5000
_EVENTS_PROJECTED = 500
_FINDINGS_COMPARED = 300
_FINDINGS_WRITTEN = 50
_WHY_CHARS = 1000
_BEARS_ON_FINDINGS = """kind IN ('note', 'dead_end', 'update', 'action', 'call_asked', 'call_answered', 'call_stopped',
    'notice_marked', 'rewrite', 'described', 'revealed')"""


def tag_of(kind: str) -> str:
    return TAG + kind.replace("-", "")


def sessions_due(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM finding_sessions WHERE due IS NOT NULL"))


def steps(repository: SessionRepository) -> Iterator[None]:
    """Catch up with the log as it is now. No lock is held between steps."""
    db = repository.db
    head = events.head(db)
    while (cursor := db.value("SELECT seq FROM finding_cursor")) < head:
        _note_sessions_due(db, cursor, min(head, cursor + _EVENTS_PASSED))
        yield
    for (session,) in db.run("SELECT session FROM finding_sessions WHERE due IS NOT NULL ORDER BY due DESC"):
        while due := _due(db, session):
            yield from _mend(repository, session, due)
            if due > head:
                break


def _note_sessions_due(db: Database, after: int, last: int) -> None:
    """A session that is being imported is left until the event that reveals it."""
    with db.transaction():
        db.run(
            f"""INSERT INTO finding_sessions SELECT session, max(seq) FROM events NOT INDEXED
            CROSS JOIN sessions ON sessions.id = session
            WHERE seq > ? AND seq <= ? AND {_BEARS_ON_FINDINGS} AND hidden_by IS NULL AND NOT deleted GROUP BY session
            ON CONFLICT (session) DO UPDATE SET due = max(coalesce(due, 0), excluded.due)""",
            (after, last),
        )
        db.run("UPDATE finding_cursor SET seq = max(seq, ?)", (last,))


def _due(db: Database, session: str) -> int | None:
    due: int | None = db.value("SELECT due FROM finding_sessions WHERE session = ?", (session,))
    return due


def _mend(repository: SessionRepository, session_id: str, due: int) -> Iterator[None]:
    db = repository.db
    while not (read := repository.get_some(session_id, _EVENTS_PROJECTED))[1]:
        yield
    session = read[0]
    rows = db.run("SELECT item, kind, digest FROM findings WHERE session = ?", (session_id,))
    stale = {(item, kind): digest for item, kind, digest in rows}
    changed: list[tuple[Finding, str]] = []
    worktree = places.of(db, session.directory).worktree if session.directory else None
    for count, whole in enumerate(findings_of(session, worktree), 1):
        finding = whole._replace(why=whole.why[:_WHY_CHARS])
        digest = hashlib.sha256(repr(finding).encode()).hexdigest()[:16]
        if stale.pop((finding.item, finding.kind), None) != digest:
            changed.append((finding, digest))
        if count % _FINDINGS_COMPARED == 0:
            yield
    while True:
        gone = list(islice(stale, _FINDINGS_WRITTEN))
        batch, changed = changed[:_FINDINGS_WRITTEN], changed[_FINDINGS_WRITTEN:]
        stored = [_stored(db, session_id, *each) for each in batch]
        for key in gone:
            del stale[key]
        with db.transaction():
            # Otherwise it was deleted meanwhile, or another search knows more of it than we do.
            if _due(db, session_id) != due:
                return
            _write(db, session_id, [*gone, *((each.item, each.kind) for each, _ in batch)], stored)
            if not (stale or changed):
                db.run("UPDATE finding_sessions SET due = NULL WHERE session = ?", (session_id,))
                break
        yield
    yield


def _stored(db: Database, session: str, finding: Finding, digest: str) -> dict[str, object]:
    """An error is found by its output alone. A veto is a dead end and a note at once."""
    answer = events.find(db, finding.output_seq) if finding.output_seq else None
    text = (answer.output if isinstance(answer, CallAnswered) else "") or finding.text
    tags = [tag_of(finding.kind), *([tag_of("note")] if finding.outcome == "veto" else [])]
    words = " ".join([*indexed_words(" ".join([text, *finding.paths])), *tags])
    paths = "".join(f"/{each}\n" for each in finding.paths)
    values = finding._asdict() | {"session": session, "digest": digest, "text": text, "paths": paths, "words": words}
    del values["output_seq"]
    return values


def _write(db: Database, session: str, replaced: list[tuple[int, str]], stored: list[dict[str, object]]) -> None:
    db.run_many("DELETE FROM findings WHERE session = ? AND item = ? AND kind = ?", ((session, *at) for at in replaced))
    if not stored:
        return
    # One statement, since FTS5 writes out a segment at the end of each.
    marks = ", ".join([f"({', '.join('?' * len(stored[0]))})"] * len(stored))
    values = [value for each in stored for value in each.values()]
    db.run(f"INSERT INTO findings ({', '.join(stored[0])}) VALUES {marks}", values)
    add_words(db, "finding_words", (str(each["words"]) for each in stored))
