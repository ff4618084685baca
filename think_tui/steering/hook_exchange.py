"""A hook that has something to do: its wait at the gate, and what it then says."""

import json
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from typing import Any

from think_tui.errors import StoreBusy, StoreError
from think_tui.session.facts import CallStopped
from think_tui.steering import wording
from think_tui.steering.gate import POLL_SECONDS, Decision, Gate, Go, Hold, Passage, Refuse, start_review
from think_tui.steering.listener import notes_for
from think_tui.steering.occasion import LOCKED_OUT_SECONDS, Occasion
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
    """Notes leave their queue in the transaction in which they are said, so a hook that is ended loses none."""

    def __init__(
        self,
        occasion: Occasion,
        briefing: str | None,
        patience: float,
        emit: Callable[[str], None],
        is_cut: Callable[[], bool],
    ) -> None:
        self._occasion = occasion
        self._db, self._hooks, self._event = occasion.db, occasion.hooks, occasion.event
        self._listener = occasion.listener
        self._briefing = briefing
        self._emit, self._is_cut = emit, is_cut
        self._is_call = self._event.is_before_a_call
        self._is_last_look = self._event.moment == "last_look"
        self._locked_out_since: float | None = None
        self._reviewed: str | None = None
        self._has_spoken = self._was_paused = False
        self._stack = ExitStack()
        self._gate = Gate(self._db, patience, self._be_present)

    def run(self) -> None:
        self._db.patience = _LOCK_SECONDS
        decision: Decision = Go()
        with self._stack:
            self._stack.callback(self._gate.leave)
            try:
                self._begin_review()
                while not (self._has_spoken or self._is_cut()):
                    try:
                        decision = self._gate.look(passage := self._passage())
                    except StoreBusy:
                        if isinstance(decision, Go) or self._has_waited_out_the_lock():
                            raise
                        continue
                    if isinstance(decision, Hold) and self._gate.is_still_held(passage):
                        self._locked_out_since = None
                        self._db.check_in_place()
                        time.sleep(POLL_SECONDS)
                    elif self._settle(decision):
                        return
            except Exception as fault:
                if not self._is_call or decision == Go() or self._has_spoken:
                    raise
                self._refuse_unrecorded(decision, fault)

    def _settle(self, foreseen: Decision) -> bool:
        """Act on the gate's decision. Returns False while the call is held."""
        if foreseen == Go() and not (self._gate.is_waiting or self._has_news()):
            return True
        if foreseen != Go() or self._queued_veto():
            # Reading the client's log can take a moment, which must not be spent holding the lock.
            _ = self._description
        try:
            with self._db.transaction():
                if isinstance(decision := self._gate.decide(self._passage()), Hold):
                    return False
                self._conclude(decision)
        except StoreError as fault:
            if self._has_spoken or foreseen == Go():
                return True
            if isinstance(foreseen, Refuse) or not isinstance(fault, StoreBusy) or self._has_waited_out_the_lock():
                raise
            # A locked store frees nobody, and a step that cannot be counted is not taken.
            time.sleep(POLL_SECONDS)
            return False
        return True

    def _has_waited_out_the_lock(self) -> bool:
        """Whether to give up on a locked store. Giving up refuses a call, but would let a reviewed turn end."""
        self._locked_out_since = self._locked_out_since or time.monotonic()
        is_long = time.monotonic() - self._locked_out_since > LOCKED_OUT_SECONDS
        return self._gate.is_out_of_time or (self._is_call and is_long)

    def _refuse_unrecorded(self, decision: Decision, fault: Exception) -> None:
        if not isinstance(decision, Refuse):
            text = wording.undecided(fault)
        elif decision.cause == "veto":
            text = f"{wording.VETO_FOLLOWS} {wording.unrecorded(fault)}"
        else:
            text = wording.refusal(decision.cause, decision.reason, [wording.unrecorded(fault)])
        self._say(self._hooks.refuse(self._event, text))

    def _be_present(self) -> str:
        return self._stack.enter_context(closing(Presence(self._db.home, "hook"))).name

    def _begin_review(self) -> None:
        if self._event.moment == "turn_end" and self._listener.agent is None and not self._notes():
            found = (holds.find(self._db, each) for each in self._listener.sessions)
            if hold := next((each for each in found if each and each.review_by), None):
                self._reviewed, self._was_paused = hold.session, bool(hold.paused_by)
                while not self._start_review(hold.session) and not (self._gate.is_out_of_time or self._is_cut()):
                    pass

    def _start_review(self, session: str) -> bool:
        """False if the store is locked, which must not let the turn end unseen."""
        with suppress(StoreBusy), self._db.transaction():
            start_review(self._db, session)
            return True
        return False

    def _passage(self) -> Passage:
        listener = self._listener
        # A note answers a review.
        is_gated = self._is_call or bool(self._reviewed and not self._notes())
        # At a last look the call has been let go, so only a veto can still stop it.
        is_gated = is_gated and not self._is_last_look
        return Passage(
            listener.sessions if is_gated else (),
            takes_step=self._is_call,
            agent=listener.agent,
            is_vetoed=self._is_call and bool(self._queued_veto() or self._unheard_veto()),
            hit=self._occasion.hit,
            describe=lambda: self._description,
        )

    def _notes(self) -> list[QueuedNote]:
        """Vetoes first."""
        return sorted(notes_for(self._db, self._listener), key=lambda each: each.message["kind"] != "veto")

    def _queued_veto(self) -> QueuedNote | None:
        return next((each for each in self._notes() if each.message["kind"] == "veto"), None)

    def _unheard_veto(self) -> unheard_vetoes.UnheardVeto | None:
        """The veto that went out last, if the model issued this call before it could have read it."""
        occasion = self._occasion
        veto = unheard_vetoes.find(self._db, self._listener.session, self._listener.agent)
        if veto is None or veto.at > occasion.began:
            return veto
        if veto.is_answered:
            return None
        if self._is_last_look:
            # Had the model issued this call since, the look before this one would have marked the veto as answered.
            return veto
        if veto.response and (response := occasion.lead_up.response):
            return veto if response == veto.response else None
        return veto if occasion.known.ends_batches and occasion.began - veto.at < _BATCH_SECONDS else None

    def _has_news(self) -> bool:
        listener = self._listener
        veto = unheard_vetoes.find(self._db, listener.session, listener.agent) if self._is_call else None
        if veto and not veto.is_answered:
            return True
        advice = advice_queue.waiting_for(self._db, listener.session, listener.agent)
        return self._can_tell and bool(self._briefing is not None or advice or self._notes())

    @property
    def _can_tell(self) -> bool:
        if self._event.moment == "turn_end":
            return self._occasion.known.continued < self._hooks.most_continuations and bool(self._notes())
        return self._event.can_tell

    @cached_property
    def _description(self) -> HeldCall:
        call, occasion = self._event.call, self._occasion
        because = occasion.thought or next(iter(occasion.stored_thoughts(most=1)), "")
        because = mask(mend(because))[0]
        if call is None:
            return HeldCall(kind="turn_end", subject="the end of its turn", because=because)
        diff = self._hooks.diff(call) if call.edits else ""
        kind: HeldKind = "command" if call.command else "edit" if diff else "tool"
        text = mask(mend(call.command or diff or to_json(dict(call.arguments), 2)))[0]
        return HeldCall(kind=kind, tool=call.tool, call=call.id, subject=subject_of(call), text=text, because=because)

    def _conclude(self, decision: Go | Refuse) -> None:
        db, event, listener = self._db, self._event, self._listener
        refusal = decision if isinstance(decision, Refuse) and self._is_call else None
        if self._is_call and refusal != Refuse("veto"):
            unheard_vetoes.set_answered(db, listener.session, listener.agent)
        if isinstance(decision, Refuse) and self._reviewed and decision.cause == "person":
            self._keep_going([wording.note({"kind": "note", "text": decision.reason})])
            return
        if not (refusal or self._can_tell):
            return
        lines, veto = self._take_lines()
        if refusal:
            reason = veto.message["text"] if veto and refusal.cause == "veto" else refusal.reason
            self._leave_a_row(refusal, reason)
            set_doing(db, event.conversation, f"was refused: {self._description.subject}")
            self._say(self._hooks.refuse(event, wording.refusal(refusal.cause, reason, lines)))
        elif event.moment == "turn_end":
            self._keep_going(lines)
        elif lines:
            self._say(self._hooks.tell(event, "\n".join(lines)))

    def _keep_going(self, lines: list[str]) -> None:
        # A note ends the review's own pause, and not one that the person had made before.
        if self._reviewed and not self._was_paused and (hold := holds.find(self._db, self._reviewed)):
            holds.put(self._db, hold._replace(paused_by=None, passes=0))
        if self._listener.agent is None:
            set_state(self._db, self._event.conversation, "working", self._occasion.known.continued + 1)
        self._say(self._hooks.keep_going(self._event, "\n".join(lines)))

    def _take_lines(self) -> tuple[list[str], QueuedNote | None]:
        """As many notes as the client will show, then the rest of the news. The first note always goes."""
        db, listener = self._db, self._listener
        lines: list[str] = []
        veto, room = self._queued_veto(), self._hooks.most_told
        for note in self._notes():
            text = wording.note(note.message)
            if (room := room - len(text.encode(errors="replace")) - 1) < 0 and lines:
                break
            note_queue.deliver(db, note)
            lines.append(text)
        if veto:
            response = self._occasion.lead_up.response if self._event.call else None
            unheard_vetoes.put(db, listener.session, listener.agent, response, veto.session, veto.note)
            if self._event.call is None:
                unheard_vetoes.set_answered(db, listener.session, listener.agent)
        is_briefed = lessons.is_briefed(db, listener.session, listener.agent)
        if self._briefing is not None and not is_briefed and len(self._briefing.encode()) <= room:
            lessons.set_briefed(db, listener.session, listener.agent)
            lines += filter(None, [self._briefing])
        lines += (f"think-tui: {each}" for each in advice_queue.waiting_for(db, listener.session, listener.agent))
        advice_queue.clear(db, listener.session, listener.agent)
        return lines, veto

    def _leave_a_row(self, refusal: Refuse, reason: str) -> None:
        db, listener, call, hit = self._db, self._listener, self._description, self._occasion.hit
        stopped = CallStopped(0, refusal.cause, call.tool, call.call, call.subject, reason)
        stopped.breakpoint = hit.id if hit else None
        veto = unheard_vetoes.find(db, listener.session, listener.agent) if refusal.cause == "veto" else None
        text = wording.stop_row(refusal.cause, call.subject, reason)
        if veto:
            stopped.note = veto.note
            if veto.note_session != listener.session:
                stops.record(db, veto.note_session, None, text, stopped)
                stopped.note_session = veto.note_session
        stops.record(db, listener.session, listener.agent, text, stopped)

    def _say(self, output: dict[str, Any]) -> None:
        """Before the commit: if the client has gone, this raises, and the notes stay queued."""
        self._has_spoken = True
        self._emit(json.dumps(output))
