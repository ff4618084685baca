"""The one decision that stands before a tool call, whether a reply or a hook waits on it."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from think_tui.errors import StoreError
from think_tui.session.facts import StopCause
from think_tui.store import breakpoints, held_calls, holds
from think_tui.store.breakpoints import Breakpoint
from think_tui.store.database import Database
from think_tui.store.held_calls import HeldCall, HoldCause

POLL_SECONDS = 0.04


class Go(NamedTuple):
    """The call may run. `spends` is the pause that allowed it as a single step, and so has one step less."""

    spends: holds.Hold | None = None


class KeepHeld(NamedTuple):
    """The call is held, for a cause that belongs to that session."""

    session: str
    cause: HoldCause = "pause"


class Refuse(NamedTuple):
    """The call must not run."""

    cause: StopCause
    reason: str = ""


Decision = Go | KeepHeld | Refuse


class GatedCall(NamedTuple):
    """A call at the gate. A pause on any of `sessions` holds it, and the first of them is its own.

    Only a call that `takes_step` uses up a single step that the person allowed during a pause.
    `waits`, unless it is None, says whether the call waits for the person's answer, in place of all other rules.
    `hit` is the breakpoint that it meets, and `describe` tells the person what it would do.
    `misdirection` is the reason to refuse a fork's call that names its old folder.
    """

    sessions: Sequence[str]
    takes_step: bool = True
    waits: bool | None = None
    agent: str | None = None
    is_vetoed: bool = False
    hit: Breakpoint | None = None
    describe: Callable[[], HeldCall] | None = None
    misdirection: str | None = None


class Gate:
    """Decides one call, as often as it is asked, and shows the call as waiting for as long as it is held."""

    def __init__(self, db: Database, patience: float, process: Callable[[], str]) -> None:
        self._db = db
        self._deadline = time.monotonic() + patience
        self._process = process
        self._wait: str | None = None
        self._shown: HeldCall | None = None
        self._has_counted_hit = False

    @property
    def is_waiting(self) -> bool:
        return self._wait is not None

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline

    def is_still_held(self, call: GatedCall) -> bool:
        """Whether the call is shown as held, and `decide` would only say `KeepHeld` again."""
        if not (self.is_waiting and isinstance(decision := self.look(call), KeepHeld)):
            return False
        return self._shown is None or self._shown.cause == decision.cause

    def look(self, call: GatedCall) -> Decision:
        """What `decide` would say. It takes no lock, so a locked store changes nothing."""
        if call.waits is not None:
            if call.waits and not (self.is_waiting and self.is_out_of_time):
                return KeepHeld(call.sessions[0])
            pause = self._pause(call.sessions) if call.waits else None
            return Refuse("timeout") if pause and not pause.passes else Go()
        shown = held_calls.find(self._db, self._shown.wait) if self._shown else None
        if self._shown and shown is None:
            return Refuse("timeout")
        if shown and shown.verdict == "refuse":
            return Refuse("person", shown.reason or "")
        if call.is_vetoed:
            return Refuse("veto")
        if call.misdirection:
            return Refuse("fork", call.misdirection)
        if call.hit and call.hit.deny is not None:
            return Refuse("breakpoint", call.hit.deny)
        if shown and shown.verdict == "go":
            return Go()
        pause = self._pause(call.sessions)
        if hold := self._hold(call, pause):
            return Refuse("timeout") if self.is_waiting and self.is_out_of_time else hold
        return Go(pause if call.takes_step else None)

    def decide(self, call: GatedCall) -> Decision:
        """Decide the call, and store what follows from that. Call it in the transaction that acts on the decision."""
        db, decision = self._db, self.look(call)
        if call.hit and not self._has_counted_hit:
            breakpoints.count_hit(db, call.hit.id, call.sessions[0])
            self._has_counted_hit = True
        if isinstance(decision, KeepHeld):
            self._show(call, decision)
            return decision
        if self._wait:
            holds.end_wait(db, self._wait)
            self._wait = self._shown = None
        if isinstance(decision, Go) and decision.spends:
            holds.put(db, decision.spends._replace(passes=decision.spends.passes - 1))
        elif decision == Refuse("timeout") and call.hit and not self._pause(call.sessions):
            # The person has not seen the call yet, so pause the agent before it tries another way.
            holds.put(db, holds.of(db, call.sessions[0])._replace(paused_by="cli", passes=0))
        return decision

    def leave(self) -> None:
        """Stop showing the call as held, when it is dropped without a decision."""
        if self._wait:
            # A wait that stays behind is swept up once this process is gone.
            with suppress(StoreError):
                holds.end_wait(self._db, self._wait)
            self._wait = self._shown = None

    def _show(self, call: GatedCall, hold: KeepHeld) -> None:
        self._wait = self._wait or holds.begin_wait(self._db, hold.session, self._process())
        if self._shown is None and call.describe and call.waits is None:
            self._shown = call.describe()._replace(wait=self._wait, session=hold.session, since=time.time())
        if self._shown:
            self._shown = self._shown._replace(
                agent=call.agent, cause=hold.cause, breakpoint=call.hit.id if call.hit else None
            )
            held_calls.put(self._db, self._shown)

    def _hold(self, call: GatedCall, pause: holds.Hold | None) -> KeepHeld | None:
        """Why the call must wait: its breakpoint, a pause, or another call of its agent that a breakpoint holds."""
        if call.hit:
            return KeepHeld(call.sessions[0], "breakpoint")
        if pause and not pause.passes:
            return KeepHeld(pause.session, "pause" if call.takes_step or not pause.review_by else "review")
        for other in held_calls.undecided(self._db) if call.takes_step and call.sessions else ():
            is_sibling = other.session in call.sessions and other.agent == call.agent and other.wait != self._wait
            if is_sibling and other.cause == "breakpoint":
                return KeepHeld(other.session, "behind")
        return None

    def _pause(self, sessions: Sequence[str]) -> holds.Hold | None:
        """The pause on any of those sessions. One that allows no single step comes first."""
        found = (hold for session in sessions if (hold := holds.find(self._db, session)) and hold.paused_by)
        return min(found, key=lambda each: each.passes, default=None)


def start_review(db: Database, session: str) -> None:
    """Pause an agent that is about to finish, if the person asked to review its work."""
    if (hold := holds.find(db, session)) and hold.review_by and not hold.paused_by:
        holds.put(db, hold._replace(paused_by=hold.review_by, passes=0))
