"""A hook that has something to do: it waits at the gate, and then refuses the call or hands over notes."""

import json
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from typing import Any

from think_tui.errors import StoreBusy, StoreError
from think_tui.session.facts import CallStopped
from think_tui.steering import wording
from think_tui.steering.gate import POLL_SECONDS, Decision, Gate, GatedCall, Go, KeepHeld, Refuse, start_review
from think_tui.steering.hook_context import LOCKED_OUT_SECONDS, HookContext
from think_tui.steering.recipient import notes_for
from think_tui.steering.tracking import set_doing, set_state, subject_of
from think_tui.store import advice_queue, holds, lessons, note_queue, stops, unheard_vetoes
from think_tui.store.held_calls import HeldCall, HeldKind
from think_tui.store.note_queue import QueuedNote
from think_tui.store.presence import Presence
from think_tui.text.display import mend
from think_tui.text.json import to_json
from think_tui.text.secrets import mask

_LOCK_SECONDS = 1.5
# How long after a veto the calls of an unfinished batch are refused, where the log does not tell them apart.
_BATCH_SECONDS = 10


class HookExchange:
    """One hook's wait at the gate, and its answer to the client.

    Notes leave their queue in the transaction in which they are said, so a hook that is ended loses none.
    """

    def __init__(
        self,
        context: HookContext,
        briefing: str | None,
        patience: float,
        emit: Callable[[str], None],
        is_cut: Callable[[], bool],
    ) -> None:
        self._context = context
        self._db, self._hooks, self._event = context.db, context.hooks, context.event
        self._recipient = context.recipient
        self._briefing = briefing
        self._emit, self._is_cut = emit, is_cut
        self._is_call = self._event.is_before_a_call
        self._is_starting = self._event.moment == "call_starts"
        self._locked_out_since: float | None = None
        self._reviewed: str | None = None
        self._has_spoken = self._was_paused = self.has_refused = False
        self._stack = ExitStack()
        self._gate = Gate(self._db, patience, self._register_process)

    def run(self) -> None:
        self._db.patience = _LOCK_SECONDS
        decision: Decision = Go()
        with self._stack:
            self._stack.callback(self._gate.leave)
            try:
                self._begin_review()
                while not (self._has_spoken or self._is_cut()):
                    try:
                        decision = self._gate.look(call := self._gated_call())
                    except StoreBusy:
                        if isinstance(decision, Go) or self._has_waited_out_the_lock():
                            raise
                        continue
                    if isinstance(decision, KeepHeld) and self._gate.is_still_held(call):
                        self._locked_out_since = None
                        self._db.check_in_place()
                        time.sleep(POLL_SECONDS)
                    elif self._act_on(decision):
                        return
            except Exception as fault:
                if not self._is_call or decision == Go() or self._has_spoken:
                    raise
                self._refuse_unrecorded(decision, fault)

    def _act_on(self, expected: Decision) -> bool:
        """Decide again under the lock, and act on that. Returns False while the call is held.

        `expected` is what the gate said without the lock.
        """
        if expected == Go() and not (self._gate.is_waiting or self._has_something_to_say()):
            return True
        if expected != Go() or self._queued_veto():
            # Reading the client's log can take a moment, which must not be spent holding the lock.
            _ = self._description
        try:
            with self._db.transaction():
                if isinstance(decision := self._gate.decide(self._gated_call()), KeepHeld):
                    return False
                self._deliver(decision)
        except StoreError as fault:
            if self._has_spoken or expected == Go():
                return True
            if isinstance(expected, Refuse) or not isinstance(fault, StoreBusy) or self._has_waited_out_the_lock():
                raise
            # A held call stays held while the store is locked, since its release could not be stored.
            time.sleep(POLL_SECONDS)
            return False
        return True

    def _has_waited_out_the_lock(self) -> bool:
        """Whether to give up on a locked store. Giving up refuses a call, but would let a reviewed turn end."""
        self._locked_out_since = self._locked_out_since or time.monotonic()
        is_long = time.monotonic() - self._locked_out_since > LOCKED_OUT_SECONDS
        return self._gate.is_out_of_time or (self._is_call and is_long)

    def _refuse_unrecorded(self, decision: Decision, fault: Exception) -> None:
        """Refuse the call after a fault, without writing to the store."""
        if not isinstance(decision, Refuse):
            text = wording.undecided(fault)
        elif decision.cause == "veto":
            text = f"{wording.VETO_FOLLOWS} {wording.unrecorded(fault)}"
        else:
            text = wording.refusal(decision.cause, decision.reason, [wording.unrecorded(fault)])
        self._refuse(text)

    def _refuse(self, text: str) -> None:
        self.has_refused = True
        self._say(self._hooks.refuse(self._event, text))

    def _register_process(self) -> str:
        """Mark this process as alive for as long as it holds the call. Returns its name."""
        return self._stack.enter_context(closing(Presence(self._db.home, "hook"))).name

    def _begin_review(self) -> None:
        """Pause the agent at the end of its turn, if the person asked to review that."""
        if self._event.moment == "turn_end" and self._recipient.agent is None and not self._notes():
            found = (holds.find(self._db, each) for each in self._recipient.sessions)
            if hold := next((each for each in found if each and each.review_by), None):
                self._reviewed, self._was_paused = hold.session, bool(hold.paused_by)
                while not self._start_review(hold.session) and not (self._gate.is_out_of_time or self._is_cut()):
                    pass

    def _start_review(self, session: str) -> bool:
        """Try to start the review. Returns False if the store is locked, which must not let the turn end unseen."""
        with suppress(StoreBusy), self._db.transaction():
            start_review(self._db, session)
            return True
        return False

    def _gated_call(self) -> GatedCall:
        recipient = self._recipient
        # A note ends the wait of a turn that is under review.
        is_gated = self._is_call or bool(self._reviewed and not self._notes())
        # A call that is starting has passed the gate once, so only a veto can still stop it.
        is_gated = is_gated and not self._is_starting
        return GatedCall(
            recipient.sessions if is_gated else (),
            takes_step=self._is_call,
            agent=recipient.agent,
            is_vetoed=self._is_call and bool(self._queued_veto() or self._unheard_veto()),
            hit=self._context.hit,
            describe=lambda: self._description,
            misdirection=self._context.misdirection,
        )

    def _notes(self) -> list[QueuedNote]:
        """The notes queued for this agent, vetoes first."""
        return sorted(notes_for(self._db, self._recipient), key=lambda each: each.message["kind"] != "veto")

    def _queued_veto(self) -> QueuedNote | None:
        return next((each for each in self._notes() if each.message["kind"] == "veto"), None)

    def _unheard_veto(self) -> unheard_vetoes.UnheardVeto | None:
        """The veto that went out last, if the model issued this call before it could have read it."""
        context = self._context
        veto = unheard_vetoes.find(self._db, self._recipient.session, self._recipient.agent)
        if veto is None or veto.at > context.began:
            return veto
        if veto.is_answered:
            return None
        if self._is_starting:
            # Had the model issued this call since the veto, its `before_call` would have marked the veto as answered.
            return veto
        if veto.response and (response := context.lead_up.response):
            return veto if response == veto.response else None
        return veto if context.tracked.ends_batches and context.began - veto.at < _BATCH_SECONDS else None

    def _has_something_to_say(self) -> bool:
        recipient = self._recipient
        veto = unheard_vetoes.find(self._db, recipient.session, recipient.agent) if self._is_call else None
        if veto and not veto.is_answered:
            return True
        advice = advice_queue.waiting_for(self._db, recipient.session, recipient.agent)
        return self._can_tell and bool(self._briefing is not None or advice or self._notes())

    @property
    def _can_tell(self) -> bool:
        if self._event.moment == "turn_end":
            return self._context.tracked.continued < self._hooks.most_continuations and bool(self._notes())
        return self._event.can_tell

    @cached_property
    def _description(self) -> HeldCall:
        """What the person is shown of the call while it is held."""
        call, context = self._event.call, self._context
        because = context.thought or next(iter(context.stored_thoughts(most=1)), "")
        because = mask(mend(because))[0]
        if call is None:
            return HeldCall(kind="turn_end", subject="the end of its turn", because=because)
        diff = self._hooks.diff(call) if call.edits else ""
        kind: HeldKind = "command" if call.command else "edit" if diff else "tool"
        text = mask(mend(call.command or diff or to_json(dict(call.arguments), 2)))[0]
        held = HeldCall(kind=kind, tool=call.tool, call=call.id, subject=subject_of(call), text=text, because=because)
        return held._replace(trip=context.trip)

    def _deliver(self, decision: Go | Refuse) -> None:
        """Tell the client the decision, with the notes that are due. Call it in the gate's transaction."""
        db, event, recipient = self._db, self._event, self._recipient
        refusal = decision if isinstance(decision, Refuse) and self._is_call else None
        if self._is_call and refusal != Refuse("veto"):
            unheard_vetoes.set_answered(db, recipient.session, recipient.agent)
        if isinstance(decision, Refuse) and self._reviewed and decision.cause == "person":
            self._keep_going([wording.note({"kind": "note", "text": decision.reason})])
            return
        if not (refusal or self._can_tell):
            return
        lines, veto = self._take_lines()
        if refusal:
            reason = veto.message["text"] if veto and refusal.cause == "veto" else refusal.reason
            if refusal.cause == "veto" and (("rewind" in veto.message) if veto else self._follows_a_rewind()):
                refusal = Refuse("rewind")
            self._record_stop(refusal, reason)
            set_doing(db, event.conversation, f"was refused: {self._description.subject}")
            # A call that is refused for what an earlier one did must say so.
            if refusal.cause in ("breakpoint", "person") and self._context.trip:
                lines.insert(0, self._context.trip.partition("\n")[0])
            self._refuse(wording.refusal(refusal.cause, reason, lines))
        elif event.moment == "turn_end":
            self._keep_going(lines)
        elif lines:
            self._say(self._hooks.tell(event, "\n".join(lines)))

    def _follows_a_rewind(self) -> bool:
        """Whether the veto that went out last told of a rewind."""
        veto = unheard_vetoes.find(self._db, self._recipient.session, self._recipient.agent)
        sql = """SELECT json_extract(fields, '$.rewind') FROM events
            WHERE session = ? AND kind = 'note' AND json_extract(fields, '$.id') = ?"""
        return bool(veto and self._db.value(sql, (veto.note_session, veto.note)))

    def _keep_going(self, lines: list[str]) -> None:
        """Hand the lines to an agent whose turn is ending, so that the turn goes on."""
        # A note ends the review's own pause, and not one that the person had made before.
        if self._reviewed and not self._was_paused and (hold := holds.find(self._db, self._reviewed)):
            holds.put(self._db, hold._replace(paused_by=None, passes=0))
        if self._recipient.agent is None:
            set_state(self._db, self._event.conversation, "working", self._context.tracked.continued + 1)
        self._say(self._hooks.keep_going(self._event, "\n".join(lines)))

    def _take_lines(self) -> tuple[list[str], QueuedNote | None]:
        """Take the text that is due out of its queues. Returns its lines, and the veto among them.

        It takes as many notes as the client will show, but at least one. The briefing and the coach's advice follow.
        """
        db, recipient = self._db, self._recipient
        lines: list[str] = []
        veto, room = self._queued_veto(), self._hooks.most_told
        for note in self._notes():
            text = wording.note(note.message)
            if (room := room - len(text.encode(errors="replace")) - 1) < 0 and lines:
                break
            note_queue.deliver(db, note)
            lines.append(text)
        if veto:
            response = self._context.lead_up.response if self._event.call else None
            unheard_vetoes.put(db, recipient.session, recipient.agent, response, veto.session, veto.note)
            if self._event.call is None:
                unheard_vetoes.set_answered(db, recipient.session, recipient.agent)
        is_briefed = lessons.is_briefed(db, recipient.session, recipient.agent)
        if self._briefing is not None and not is_briefed and len(self._briefing.encode()) <= room:
            lessons.set_briefed(db, recipient.session, recipient.agent)
            lines += filter(None, [self._briefing])
        lines += (f"think-tui: {each}" for each in advice_queue.waiting_for(db, recipient.session, recipient.agent))
        advice_queue.clear(db, recipient.session, recipient.agent)
        return lines, veto

    def _record_stop(self, refusal: Refuse, reason: str) -> None:
        """Store the refusal in the agent's session, and in the session of the veto that caused it."""
        db, recipient, call, hit = self._db, self._recipient, self._description, self._context.hit
        stopped = CallStopped(0, refusal.cause, call.tool, call.call, call.subject, reason)
        stopped.breakpoint = hit.id if hit else None
        veto = unheard_vetoes.find(db, recipient.session, recipient.agent) if refusal.cause == "veto" else None
        text = wording.stop_row(refusal.cause, call.subject, reason)
        if veto:
            stopped.note = veto.note
            if veto.note_session != recipient.session:
                stops.record(db, veto.note_session, None, text, stopped)
                stopped.note_session = veto.note_session
        stops.record(db, recipient.session, recipient.agent, text, stopped)

    def _say(self, output: dict[str, Any]) -> None:
        """Send the answer. Call it before the commit: if the client has gone, it raises and the notes stay queued."""
        self._has_spoken = True
        self._emit(json.dumps(output))
