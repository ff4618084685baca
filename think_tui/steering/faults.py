"""What the hook answers when it has failed. It needs no store, since that is the usual cause."""

import os
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from think_tui.clients.hooks import HookDialect, HookEvent, text_at
from think_tui.config.project import place_of
from think_tui.steering import wording
from think_tui.store import standing
from think_tui.store.database import Database, store_file

_LOCK_SECONDS = 0.01


def answer_to_fault(
    home: Path, hooks: HookDialect, sent: Mapping[str, Any], fault: BaseException
) -> dict[str, Any] | None:
    """The hook's output after a fault: a refusal if the call may be stopped, or else a warning for the person.

    None for an event that is not about to run a call.
    """
    event = _event_in(hooks, sent)
    if event is None:
        return None
    if may_be_stopped(home, hooks, event):
        return hooks.refuse(event, wording.undecided(fault))
    return hooks.warn(wording.unwatched(fault)) if event.moment == "before_call" else None


def may_be_stopped(home: Path, hooks: HookDialect, event: HookEvent) -> bool:
    """Whether the event is a call, and a breakpoint, a pause or a veto is set for its project or agent."""
    # A call of our own tools meets the gate in the server.
    if not event.is_before_a_call or (event.call and event.call.is_ours):
        return False
    directories = [each for each in (event.directory, hooks.first_directory()) if each and "\0" not in each]
    names = standing.read(home)
    # `standing.json` lags behind a store that has not been written to since an upgrade, so ask that too if it opens.
    with suppress(Exception):
        if os.path.exists(store_file(home)):
            with closing(Database(home, _LOCK_SECONDS, upgrades=False)) as db:
                names |= db.standing_names()
    return standing.concerns(names, event.conversation, [place_of(each).project for each in directories])


def _event_in(hooks: HookDialect, sent: Mapping[str, Any]) -> HookEvent | None:
    """As much of the event as can be read. An event with no name is taken for a call, to be safe."""
    with suppress(Exception):
        return hooks.read(sent)
    name = text_at(sent, "hook_event_name") or hooks.event_at("before_call")
    if name not in hooks.moments:
        return None
    return HookEvent(name, hooks.moments[name], text_at(sent, "session_id") or "", directory=text_at(sent, "cwd"))
