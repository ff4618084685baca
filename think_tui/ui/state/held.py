"""The held calls of the agent on screen, and the rows that stand for them."""

from collections.abc import Sequence
from typing import NamedTuple

from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.session.receipts import find_call, stopped_calls
from think_tui.steering.commands import Steering
from think_tui.store.held_calls import HeldCall
from think_tui.ui.state.navigation import Navigation
from think_tui.ui.state.overview import StoreOverview


class ShownHeldCall(NamedTuple):
    """A held call. `logged` is the same call in the conversation's log, once that shows it."""

    call: HeldCall
    logged: ToolCall | None = None

    @property
    def can_be_refused(self) -> bool:
        """Whether there is a call to stop. A held reply's thought is stored already, and a turn's end runs nothing."""
        return self.call.kind not in ("reply", "turn_end")


def held_on_screen(view: Navigation, overview: StoreOverview, steering: Steering) -> list[ShownHeldCall]:
    """The held calls of the agent on screen, oldest first."""
    if view.session is None or view.playback or not overview.waits:
        return []
    return with_logged(view.session, steering.held(view.session.id))


def with_logged(session: Session, calls: list[HeldCall]) -> list[ShownHeldCall]:
    stopped = stopped_calls(session)
    recent = (step for turn in session.story.turns[-2:] for step in turn.steps)
    running = [each for each in recent if each.call.state == "running" and each.call.id not in stopped]
    found = []
    for call in reversed(calls):
        fitting = [] if call.kind == "turn_end" else find_call(running, session, call.call, call.tool, call.subject)
        if fitting:
            running.remove(fitting[-1])
        found.append(ShownHeldCall(call, fitting[-1].call if fitting else None))
    return found[::-1]


def with_rows(held: Sequence[ShownHeldCall]) -> list[ShownHeldCall]:
    """The held calls that get a row and a panel. A paused reply needs neither, as its thought is on screen."""
    return [each for each in held if (each.call.kind, each.call.cause) != ("reply", "pause")]


def in_focus(view: Navigation, held: Sequence[ShownHeldCall]) -> ShownHeldCall | None:
    """The held call that keys act on: the oldest while the view is live, else the one under the cursor."""
    if view.is_following or view.row is None:
        return next(iter(held), None)
    return next((each for each in held if each.logged is view.row.item), None)
