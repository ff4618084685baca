"""Rebuilding a session's rows of `steps`: after an upgrade, a change of the rules, or a writer that left gaps.

It takes short transactions, each of which sees the session as it then stands. So it may be cut short at any point, and
may run beside a writer or another rebuild.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress

from think_tui.errors import DamagedSession, StoreError
from think_tui.session.answer import stored_answer
from think_tui.session.records import Remark, Thought
from think_tui.session.step_rows import RULES_VERSION
from think_tui.store import steps
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository

_EVENTS_AT_ONCE = 500
_RECORDS_AT_ONCE = 200
_BRIEF_PATIENCE_SECONDS = 0.25


def sessions_due(db: Database) -> list[str]:
    """Return the sessions whose rows follow other rules, or have gaps, last written first."""
    sql = """SELECT id FROM sessions INDEXED BY sessions_by_rules
        WHERE (rules < ?1 OR rules > ?1 OR (rules = ?1 AND gaps > 0)) AND hidden_by IS NULL AND NOT deleted
        ORDER BY updated DESC"""
    return [session for (session,) in db.run(sql, (RULES_VERSION,))]


def rebuild(repository: SessionRepository, sessions: Collection[str]) -> Iterator[None]:
    """Rebuild those sessions' rows. It yields every few milliseconds, and holds no lock while it does.

    A session that is damaged is reported after the others are done.
    """
    damage = None
    for session in sessions:
        try:
            while not repository.get_some(session, _EVENTS_AT_ONCE)[1]:
                yield
        except DamagedSession as error:
            damage = error
        else:
            yield from _rebuild_one(repository, session)
    if damage:
        raise damage


def rebuild_while(repository: SessionRepository, is_wanted: Callable[[], bool]) -> None:
    """Rebuild all the rows that are due, on a thread whose owner may lose interest."""
    for _ in rebuild(repository, sessions_due(repository.db)):
        if not is_wanted():
            return


def rebuild_if_outdated(db: Database, session: str) -> Iterator[None]:
    """Rebuild a session's rows if another `RULES_VERSION` made them, or gaps left it with no answer.

    It has its own connection, and waits only briefly for the lock. If the store cannot be written, nothing changes.
    """
    sql = "SELECT rules = ? AND (answer != '' OR NOT gaps) FROM sessions WHERE id = ?"
    if db.value(sql, (RULES_VERSION, session)):
        return
    with suppress(StoreError), closing(SessionRepository(db.home)) as repository:
        repository.db.patience = _BRIEF_PATIENCE_SECONDS
        yield from rebuild(repository, [session])


def _rebuild_one(repository: SessionRepository, session_id: str) -> Iterator[None]:
    db, done = repository.db, 0
    made: set[int] = set()
    gaps = db.value("SELECT gaps FROM sessions WHERE id = ?", (session_id,))
    while True:
        with repository.lock_sharing.turn(), repository.writing():
            if (session := repository.get(session_id)) is None:
                return
            records: list[Thought | Remark] = session.arrivals[done : done + _RECORDS_AT_ONCE]
            is_last = done + len(records) == len(session.arrivals)
            # A stop's row depends on later calls, so it is made again in the last batch.
            stops = [session.remarks[each] for each in session.story.stops if is_last and each in session.remarks]
            maker = repository.row_maker(session)
            rows = maker.rows_of([*records, *stops]) | (maker.rows_of_story(session.arrivals) if is_last else {})
            made.update(rows)
            if is_last:
                rows |= dict.fromkeys(set(steps.ids_of(db, session_id)) - made)
                # A gap that a writer has left meanwhile may lie in rows that are done already.
                sql = "UPDATE sessions SET rules = ?, gaps = iif(gaps = ?, 0, gaps), answer = ? WHERE id = ?"
                db.run(sql, (RULES_VERSION, gaps, stored_answer(session), session_id))
            steps.put(db, rows)
        done += len(records)
        yield
        if is_last:
            return
