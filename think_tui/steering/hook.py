"""Answering one event of a client's hooks. This runs at every tool call of an agent, so it imports little."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from think_tui.clients.client import Client
from think_tui.clients.hooks import HookDialect, HookEvent
from think_tui.errors import SnapshotError, StoreBusy, StoreError, ThinkError
from think_tui.steering.briefing import briefing_for
from think_tui.steering.hook_context import LOCKED_OUT_SECONDS, HookContext
from think_tui.steering.recipient import recipient_of
from think_tui.steering.tracking import set_state, track
from think_tui.store import agents, hook_stamps, pending, unheard_vetoes
from think_tui.store.database import Database

if TYPE_CHECKING:
    from think_tui.snapshots.hooked import Taken

# Just under the 600 s after which clients commonly end a hook that has no timeout of its own.
DEFAULT_PATIENCE = 570.0
_LOCK_SECONDS = 0.25


class ClientConnection(NamedTuple):
    """The hook's connection to the client that ran it.

    `began` is when the client started the hook, and `patience` is for how many seconds a call may be held.
    `is_cut` says whether the client has stopped waiting for an answer. `read_log` stores what is new in its log.
    """

    emit: Callable[[str], None]
    began: float
    patience: float = DEFAULT_PATIENCE
    is_cut: Callable[[], bool] = lambda: False
    read_log: Callable[[HookEvent], None] = lambda event: None


def handle(home: Path, client: Client, sent: dict[str, Any], connection: ClientConnection) -> None:
    """Let the call go, hold it or refuse it, and tell the model what waits for it. It never grants a permission.

    If it raises before it has spoken, the caller owes the client `faults.answer_to_fault`.
    """
    if not ((hooks := client.hooks) and (event := hooks.read(sent))):
        return None
    if not os.path.exists(home):
        return None
    name = client.stored_name
    hook_stamps.note_run(home, name)
    # Before the store is opened, so that neither its lock nor a hold comes between a call and its snapshot.
    taken = _snapshots(home, event) if event.moment != "before_call" else []
    while True:
        try:
            with closing(Database(home, _LOCK_SECONDS)) as db:
                return _answer(db, name, hooks, event, connection, taken)
        except StoreBusy:
            from think_tui.steering.faults import may_be_stopped

            is_worth_waiting = time.time() - connection.began < min(LOCKED_OUT_SECONDS, connection.patience)
            if not (is_worth_waiting and may_be_stopped(home, hooks, event)) or connection.is_cut():
                raise
            time.sleep(_LOCK_SECONDS)


def _snapshots(home: Path, event: HookEvent, context: HookContext | None = None) -> "Taken":
    """Take the snapshots that the event calls for. No fault in that reaches the agent."""
    is_of_a_call = event.moment in ("before_call", "after_call") and event.call and event.call.may_change_files
    if is_of_a_call or event.moment in ("start", "prompt", "turn_end", "end"):
        from think_tui.snapshots.hooked import take_snapshots

        with suppress(ThinkError, OSError):
            return take_snapshots(home, event, lambda: context.watches if context else [])
    return []


def _trip_breakpoints(context: HookContext, taken: "Taken") -> None:
    """Trip the path breakpoints whose files a call has changed without naming them."""
    points = [each for each in context.standing if each.path] if taken else []
    for place, snapshot in taken if points else ():
        from think_tui.snapshots.journal import has_changed_lately

        with suppress(SnapshotError):
            if snapshot.tree and has_changed_lately(place, snapshot):
                from think_tui.steering.watchpoints import trip_on_paths

                trip_on_paths(context.db, context.recipient.session, place, snapshot, points)


def _place_veto(db: Database, hooks: HookDialect, event: HookEvent, session: str) -> None:
    """Record which response of the model's a veto went out in, if our server's reply carried it.

    The server cannot tell, but the client's log can.
    """
    veto = unheard_vetoes.find(db, session, event.agent)
    if not veto or veto.is_answered or veto.response:
        return
    from think_tui.clients.log_tail import LogTail

    if response := LogTail(hooks, event).lead_up.response:
        with suppress(StoreError), db.transaction():
            unheard_vetoes.put(db, session, event.agent, response, veto.note_session, veto.note)


def _answer(
    db: Database, client: str, hooks: HookDialect, event: HookEvent, connection: ClientConnection, taken: "Taken"
) -> None:
    """Record the event, and go to the gate if a breakpoint, a pause, a note or a briefing is due."""
    if event.moment != "call_starts":
        tracked = track(db, client, hooks, event)
    elif seen := agents.find(db, event.conversation):
        tracked = seen
    else:
        return
    if tracked.state == "permission" and event.moment == "after_call" and hooks.is_still_asking(event):
        with suppress(StoreError), db.transaction():
            set_state(db, event.conversation, "permission", tracked.continued)
    is_ours = event.call is not None and event.call.is_ours
    if is_ours and event.moment == "after_call":
        _place_veto(db, hooks, event, tracked.session)
    if event.moment in ("asks", "end") or (is_ours and (hooks.shows_our_replies or event.is_before_a_call)):
        return
    recipient = recipient_of(db, tracked, event.agent, event.directory)
    context = HookContext(db, hooks, event, tracked, recipient, connection.began, connection.read_log)
    if event.moment == "after_call":
        _trip_breakpoints(context, taken)
    if context.hit and context.hit.deny is None and not tracked.session:
        # The agent could not be stored, so the person would not see the held call.
        raise db.busy()
    briefing = briefing_for(db, recipient, event) if event.can_tell else None
    is_due = context.hit or context.misdirection or briefing is not None
    if is_due or pending.is_anything_pending(db, recipient.sessions, connection.began):
        from think_tui.steering.hook_exchange import HookExchange

        patience = connection.patience - (time.time() - connection.began)
        exchange = HookExchange(context, briefing, patience, connection.emit, connection.is_cut)
        exchange.run()
        if exchange.has_refused:
            return
    if event.moment == "before_call":
        # After any hold, during which the person may have edited files.
        _snapshots(db.home, event, context)
