"""What each held call would do, and the person's verdict on it. Its row lasts as long as its wait."""

from typing import Literal, NamedTuple

from think_tui.store import presence
from think_tui.store.database import Database

# A `reply` is that of one of our own tools, and a `turn_end` is a conversation under review.
HeldKind = Literal["command", "edit", "tool", "reply", "turn_end"]
# A call is `behind` another that its agent issued earlier, and that is held.
HoldCause = Literal["pause", "breakpoint", "review", "behind"]


class HeldCall(NamedTuple):
    """A held call. `subject` is one line, `text` the whole command, diff or arguments, `because` what led to it.

    `trip` is set if it is held for what an earlier call did: a sentence, and then the diffs.
    """

    wait: str = ""
    session: str = ""
    agent: str | None = None
    since: float = 0.0
    kind: HeldKind = "tool"
    tool: str = ""
    call: str | None = None
    subject: str = ""
    text: str = ""
    because: str = ""
    cause: HoldCause = "pause"
    breakpoint: int | None = None
    verdict: Literal["go", "refuse"] | None = None
    reason: str | None = None
    trip: str = ""


def put(db: Database, call: HeldCall) -> None:
    db.run(f"INSERT OR REPLACE INTO held_calls VALUES ({', '.join('?' * len(call))})", call)


def find(db: Database, wait: str) -> HeldCall | None:
    return next(map(HeldCall._make, db.run("SELECT * FROM held_calls WHERE wait = ?", (wait,))), None)


def undecided(db: Database) -> list[HeldCall]:
    """Return the held calls that have no verdict and whose process still waits, oldest first."""
    sql = """SELECT process, held_calls.* FROM held_calls JOIN waits ON id = wait WHERE verdict IS NULL
        ORDER BY held_calls.since"""
    return [HeldCall._make(row) for process, *row in db.run(sql) if presence.is_alive(db.home, process)]
