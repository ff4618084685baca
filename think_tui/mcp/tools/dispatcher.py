"""The one wrapper around every tool: arguments, session, hold, notes and reply."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from think_tui.arguments.lenient import read_arguments
from think_tui.config.settings import Settings
from think_tui.errors import Refusal, StoreBusy, ThinkError, UnknownTool
from think_tui.mcp.calls import note_delivery
from think_tui.mcp.calls.callers import Caller, Router
from think_tui.mcp.calls.reply_breakpoints import hit_by_reply
from think_tui.mcp.tools.readers import ReaderPool
from think_tui.mcp.tools.registry import load_tools
from think_tui.mcp.tools.tool import Invocation, Services, Tool
from think_tui.search.meaning.optional import OptionalMeaning
from think_tui.search.recall import Recall
from think_tui.session.projection import Session
from think_tui.session.records import Note
from think_tui.steering.commands import Steering
from think_tui.steering.gate import POLL_SECONDS, Gate, GatedCall, Go, KeepHeld, Refuse, start_review
from think_tui.store import holds
from think_tui.store.breakpoints import Breakpoint
from think_tui.store.held_calls import HeldCall
from think_tui.store.note_queue import QueuedNote
from think_tui.store.presence import Presence
from think_tui.store.repository import SessionRepository
from think_tui.text.display import mend, shorten
from think_tui.text.json import Json, to_json
from think_tui.text.secrets import masked
from think_tui.version import __version__

# How long the reply to a read waits for the lock, to take notes out of their queue.
_NEWS_SECONDS = 0.5


class Dispatcher:
    def __init__(self, home: Path, settings: Settings, sets: str) -> None:
        self.tools = load_tools(sets)
        self.repository = SessionRepository(home)
        self.readers = ReaderPool(home)
        self.process = Presence(home, "server")
        self.is_closing = False
        router = Router(self.repository, self.process, settings.isolate_projects)
        self._meaning = OptionalMeaning(home, settings.search)
        self.services = Services(self.repository, router, Recall(self.repository, self._meaning), settings)

    def close(self) -> None:
        self._meaning.close()
        self.process.close()
        self.readers.close()
        self.repository.close()

    def be_present(self) -> str:
        self.process.renew()
        return self.process.name

    def accept(self, name: str, raw: Json, caller: Caller) -> "Exchange":
        """Read a call's arguments, or raise `Refusal`. Nothing is stored yet."""
        if (tool := self.tools.get(name)) is None:
            raise UnknownTool(f"Unknown tool {shorten(name, 60)!r}. The tools are {', '.join(self.tools)}.")
        warnings: list[str] = []
        try:
            args = read_arguments(tool.arguments, raw, warnings)
        except Refusal as error:
            raise type(error)(f"{error}. Nothing was stored. A valid call: {to_json(tool.example)}") from None
        return Exchange(self, tool, args, caller, warnings)

    def call(self, name: str, raw: Json, caller: Caller) -> Json:
        """Make a call and sit out any hold, for callers that have no event loop."""
        exchange = self.accept(name, raw, caller)
        if exchange.tool.fetch:
            import asyncio

            exchange.fetched = asyncio.run(exchange.fetch())
        try:
            reply = exchange.begin()
            while reply is None:
                time.sleep(POLL_SECONDS)
                reply = exchange.poll()
        finally:
            exchange.end()
        return reply


class Exchange:
    """One call, from its storing to its reply. `begin` and `poll` return None for as long as the reply is held.

    Notes leave their queue only in the transaction that makes the reply, so an exchange that is dropped loses none.
    """

    def __init__(self, dispatcher: Dispatcher, tool: Tool[Any], args: Any, caller: Caller, warnings: list[str]) -> None:
        self.tool = tool
        self.args = args
        self.fetched: Any = None
        self._dispatcher = dispatcher
        self._repository = dispatcher.repository
        self._db = dispatcher.repository.db
        self._caller = caller
        self._warnings = warnings
        self._started = time.monotonic()
        self._result: Json | None = None
        self._gate = Gate(self._db, dispatcher.services.settings.hold_seconds, dispatcher.be_present)
        self._is_held = self._has_lessons = False
        self._hit: Breakpoint | None = None
        self._thought: str = ""
        self._call: Invocation

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def progress(self) -> list[str]:
        return self._call.progress

    @property
    def carried(self) -> list[QueuedNote]:
        """The notes that the reply took out of their queue."""
        return self._call.queued_notes if hasattr(self, "_call") else []

    @property
    def carries_news(self) -> bool:
        return self._has_lessons or bool(self.carried)

    def take_back(self) -> None:
        """Put the reply's notes and lessons back for the next reply, because the client did not take this one."""
        if self._has_lessons:
            self._has_lessons = False
            note_delivery.take_back_lessons(self._db, self._caller)
        if notes := self.carried:
            others = self._caller.notes_from_other_sessions
            note_delivery.requeue(self._repository, notes)
            self._caller.notes_from_other_sessions = [each for each in others if each not in notes]
            self._call.queued_notes = []

    async def fetch(self) -> Any:
        return await self.tool.fetch(self.args) if self.tool.fetch else None

    def begin(self) -> Json | None:
        tool, args = self.tool, self.args
        if tool.effect == "reads":
            if self._result is None:
                self.prepare_to_read()(self._repository)
            return self._reply_to_read()
        with self._repository.writing():
            self._route()
            self._result = tool.run(self._call, args) if tool.run else {}
            if tool.is_final and tool.is_final(args):
                start_review(self._db, self._call.session.id)
            if tool.effect == "adds" and (latest := self._call.session.latest):
                self._thought = latest.text
            self._meet_breakpoints()
            return self._reply_unless_held()

    def prepare_to_read(self) -> Callable[[SessionRepository], None]:
        """Route a call that only reads, and return its work, which may run on another thread before `begin`."""
        self._db.check_in_place()
        self._db.check_format()
        self._route()
        return self._read

    def poll(self) -> Json | None:
        if self._dispatcher.is_closing:
            raise ThinkError("The server is closing. The thought is stored, and any notes stay queued.")
        self._refresh()
        if self._gate.is_still_held(self._passage()):
            return None
        reply = self._decide_under_lock()
        self._is_held = reply is None
        return reply

    def end(self) -> None:
        if self._is_held:
            self._gate.leave()

    def _route(self) -> None:
        tool, args, services = self.tool, self.args, self._dispatcher.services
        sent = tool.name + args.model_dump_json(exclude={"session"}, exclude_defaults=True)
        fingerprint = hashlib.blake2b(sent.encode(), digest_size=8).hexdigest()
        thought = tool.as_thought(args) if tool.as_thought else None
        if tool.refers_to and not args.session:
            services.router.pick_up_for_reference(self._caller, tool.refers_to(args))
        session = services.router.route(self._caller, args.session, thought, fingerprint, tool.effect, self._warnings)
        self._call = Invocation(services, self._caller, tool.name, session, fingerprint, self._warnings, self.fetched)

    def _read(self, repository: SessionRepository) -> None:
        call = replace(self._call, services=replace(self._call.services, repository=repository))
        if self.tool.reads_whole_session and call.session.seq:
            call.session = _still_there(repository.get(call.session.id))
        self._result = self.tool.run(call, self.args) if self.tool.run else {}

    def _reply_to_read(self) -> Json | None:
        """The reply to a call that only reads, or None if it is held.

        The lock is taken only to stop at the gate or to carry notes, and notes can wait for a later reply.
        """
        self._refresh()
        self._meet_breakpoints()
        if self._hit or self._gate.look(self._passage()) != Go():
            return self._decide_under_lock()
        db, caller = self._db, self._caller
        if note_delivery.notes_for(db, caller, self._own) or note_delivery.lessons_due(db, caller):
            try:
                with db.waiting_at_most(_NEWS_SECONDS):
                    return self._decide_under_lock()
            except StoreBusy:
                self._warnings.append("The user has written to you, but the store is locked. A later reply brings it.")
        return self._reply(with_news=False)

    def _decide_under_lock(self) -> Json | None:
        with self._repository.writing():
            self._refresh()
            return self._reply_unless_held()

    def _meet_breakpoints(self) -> None:
        if self._own.seq and not (self._call.is_repeat and self._caller.was_told_to_repeat):
            rules = [each.rule for each in self._call.nudges]
            self._hit = hit_by_reply(self._db, self._caller, self.tool.name, self._thought, rules)

    def _refresh(self) -> None:
        if (call := self._call).session.seq:
            get = self._repository.get_opening if self.tool.effect == "reads" else self._repository.get
            call.session = _still_there(get(call.session.id))

    @property
    def _own(self) -> Session:
        """The session whose notes and pause reach this call: the caller's own, even while it reads another agent's."""
        call = self._call
        return (
            call.services.router.own_session(self._caller, call.session)
            if self.tool.effect == "reads"
            else call.session
        )

    def _passage(self) -> GatedCall:
        call = self._call
        waits = self.tool.waits(call, self.args) if self.tool.waits else None
        if self._caller.import_source or not (waits or self._hit or not holds.are_none(self._db)):
            return GatedCall((), waits=waits)
        session = self._own
        own = [session.id] if session.seq else [] if session is not call.session else self._caller.sessions[:1]
        conversation, _ = note_delivery.conversation_of(self._db, self._caller, session)
        sessions = [*own, conversation] if conversation else own
        return GatedCall(sessions, waits=waits, hit=self._hit, describe=self._describe)

    def _describe(self) -> HeldCall:
        name = self.tool.name
        return HeldCall(kind="reply", tool=name, subject=f"the reply to {name}", because=mend(self._thought))

    def _reply_unless_held(self) -> Json | None:
        decision = self._gate.decide(self._passage())
        if isinstance(decision, KeepHeld):
            self._is_held = self._call.was_held = True
            return None
        refusal = decision if isinstance(decision, Refuse) else None
        self._call.paused = refusal is not None and refusal.cause == "timeout"
        if refusal and not self._call.paused:
            self._record_refusal(refusal.reason)
        return self._reply()

    def _record_refusal(self, reason: str) -> None:
        """Record the person's refusal of a held reply: as a veto of its thought, or as a note if it added none.

        The call itself has run already, so it cannot be stopped.
        """
        session, person = self._own, Steering(self._repository, "cli")
        thought = session.latest if self.tool.effect == "adds" else None
        if thought is None:
            person.note(session.id, None, f"About your call of {self.tool.name}: {reason}")
        elif not (self._call.is_repeat and any(each.kind == "veto" for each in session.on(thought.id, Note))):
            person.veto(session.id, thought.id, reason)

    def _reply(self, with_news: bool = True) -> Json:
        call, tool, own = self._call, self.tool, self._own
        call.queued_notes = note_delivery.notes_for(self._db, call.caller, own) if with_news else []
        reply = (self._result or {}) | (tool.conclude(call, self.args) if tool.conclude else {})
        human = note_delivery.deliver_lessons(self._db, call.caller) if with_news else []
        self._has_lessons = bool(human)
        human += note_delivery.deliver(self._db, call.caller, own, call.queued_notes, call.is_repeat)
        if own is not call.session:
            human = [each if each["kind"] == "lesson" else {"session": own.id} | each for each in human]
        coach = [{"rule": nudge.rule, "text": nudge.text} for nudge in call.nudges]
        if not call.is_in_own_session:
            # A tool that only reads masks the session first, before anything is escaped or cut.
            reply = reply if tool.effect == "reads" else masked(reply)
            coach, call.warnings[:] = masked([coach, call.warnings])
        if own.seq and not call.caller.is_author_of(own.id):
            # An agent that comes back after a restart must still get the person's words as they were typed.
            is_meant = (own.client, own.directory) == (call.caller.client, call.caller.directory)
            human = [masked(each) | ({"text": each["text"]} if is_meant else {}) for each in human]
        if tool.in_envelope:
            metadata = {"processingTime": round(self.seconds * 1000), "version": __version__}
            reply = {"success": True, "tool": tool.name, "data": reply, "metadata": metadata}
        call.caller.was_told_to_repeat = call.paused and "ask_human" not in self._dispatcher.tools
        if call.paused:
            waiter = "this tool again, unchanged," if call.caller.was_told_to_repeat else "ask_human with no question"
            call.warnings.append(f"The user has paused you. Do nothing else: call {waiter} to wait.")
        additions = {
            "session": call.session.id,
            "human": human,
            "coach": coach,
            "warnings": [*reply.get("warnings", ()), *call.warnings],
            "paused": call.paused,
        }
        return reply | {key: value for key, value in additions.items() if value}


def _still_there(session: Session | None) -> Session:
    if session is None:
        raise ThinkError("The user deleted this session. Your next call starts a new one.")
    return session
