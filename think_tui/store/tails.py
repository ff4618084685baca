"""The end of a session, read with no projection, so that a long conversation costs no more than a short one."""

from collections.abc import Collection, Iterator

from think_tui.session.activity import Notice, ToolCall
from think_tui.session.events import Event
from think_tui.session.facts import CallEnded, CallStarted, Described
from think_tui.session.records import Question, Thought
from think_tui.store import events
from think_tui.store.database import Database


def _newest(db: Database, session: str, kinds: str, most: int) -> Iterator[Event | None]:
    sql = f"SELECT seq FROM events WHERE session = ? AND kind IN ({kinds}) ORDER BY seq DESC LIMIT ?"
    return (events.find(db, seq) for (seq,) in db.run(sql, (session, most)))


def last_row(db: Database, session: str) -> Thought | ToolCall | None:
    # Reading a log again may append thoughts that happened earlier.
    rows = (
        each
        for each in _newest(db, session, "'thought', 'call_started'", 20)
        if isinstance(each, Thought | CallStarted)
    )
    last = max(rows, key=lambda each: each.at, default=None)
    return last.as_call() if isinstance(last, CallStarted) else last


def dialog_or_interruption(db: Database, session: str, dialogs: Collection[str]) -> ToolCall | Notice | None:
    """Return the interruption, or the unanswered call of a tool in `dialogs`, that a conversation ends in."""
    ended, has_called = set(), False
    for event in _newest(db, session, "'thought', 'call_started', 'call_ended', 'notice'", 30):
        match event:
            case CallEnded():
                ended.add(event.id)
            case Notice(marker="interruption"):
                return None if has_called else event
            case CallStarted() if event.tool in dialogs and event.id not in ended:
                return event.as_call()
            case CallStarted():
                has_called = True
            case Thought(agent=None):
                break
    return None


def start_of_last(db: Database, session: str, count: int) -> int:
    """Return the seq just before the session's last `count` events, or 0 if it has no more than those."""
    sql = "SELECT seq FROM events WHERE session = ? ORDER BY seq DESC LIMIT 1 OFFSET ?"
    return int(db.value(sql, (session, count)) or 0)


def last_question(db: Database, session: str) -> Question | None:
    return next((each for each in _newest(db, session, "'question'", 1) if isinstance(each, Question)), None)


def _last_described(db: Database, session: str) -> Iterator[Described]:
    return (each for each in _newest(db, session, "'described'", 20) if isinstance(each, Described))


def git_branch(db: Database, session: str) -> str | None:
    return next((each.git_branch for each in _last_described(db, session) if each.git_branch), None)


def worktrees(db: Database, session: str) -> list[str]:
    """The worktrees that the conversation was last seen to work in."""
    return [each.worktree for each in _last_described(db, session) if each.worktree]


def sessions_with_notice(db: Database, topic: str, since: float, client: str | None, most: int = 5) -> list[str]:
    """The last few conversations, written since then, that have a notice on that topic. Oldest first."""
    sql = """SELECT id FROM sessions WHERE updated > ? AND client = coalesce(?, client) AND NOT deleted
        AND hidden_by IS NULL AND EXISTS (SELECT 1 FROM events
            WHERE session = sessions.id AND kind = 'notice' AND json_extract(fields, '$.topic') = ?)
        ORDER BY updated DESC LIMIT ?"""
    return [each for (each,) in db.run(sql, (since, client, topic, most))][::-1]
