"""The one wrapper around every tool: arguments, session, hold, notes and reply."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from think_tui.arguments.lenient import read_arguments
from think_tui.calls import note_delivery
from think_tui.calls.callers import Caller, Router
from think_tui.config.settings import Settings
from think_tui.errors import Refusal, StoreError, ThinkError
from think_tui.session.records import Json
from think_tui.store import holds
from think_tui.store.presence import Presence
from think_tui.store.repository import SessionRepository
from think_tui.store.search import Recall
from think_tui.text.display import shorten, to_json
from think_tui.tools.registry import load_tools
from think_tui.tools.tool import Call, Services, Tool
from think_tui.version import __version__

POLL_SECONDS = 0.04


class Dispatcher:
    def __init__(self, home: Path, settings: Settings, tool_names: Iterable[str]) -> None:
        self.tools = load_tools(tool_names)
        self.library = SessionRepository(home)
        self.process = Presence(home, "server")
        self.is_closing = False
        self.services = Services(self.library, Router(self.library, self.process), Recall(self.library), settings)

    def close(self) -> None:
        self.process.close()
        self.library.close()

    def accept(self, name: str, raw: Json, caller: Caller) -> "Exchange":
        """Read a call's arguments, or raise `Refusal`. Nothing is stored yet."""
        if (tool := self.tools.get(name)) is None:
            raise Refusal(f"Unknown tool {shorten(name, 60)!r}. The tools are {', '.join(self.tools)}.")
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

    Notes leave the mailbox only in the transaction that makes the reply, so an exchange that is dropped loses none.
    """

    def __init__(self, dispatcher: Dispatcher, tool: Tool[Any], args: Any, caller: Caller, warnings: list[str]) -> None:
        self.tool = tool
        self.args = args
        self.fetched: Any = None
        self._dispatcher = dispatcher
        self._library = dispatcher.library
        self._db = dispatcher.library.db
        self._caller = caller
        self._warnings = warnings
        self._started = time.monotonic()
        self._result: Json = {}
        self._wait: str | None = None
        self._call: Call

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def progress(self) -> list[str]:
        return self._call.progress

    async def fetch(self) -> Any:
        return await self.tool.fetch(self.args) if self.tool.fetch else None

    def begin(self) -> Json | None:
        tool, args, services = self.tool, self.args, self._dispatcher.services
        sent = tool.name + args.model_dump_json(exclude={"session"}, exclude_defaults=True)
        fingerprint = hashlib.blake2b(sent.encode(), digest_size=8).hexdigest()
        thought = tool.as_thought(args) if tool.as_thought else None
        with self._library.writing():
            if tool.refers_to and not args.session:
                services.router.pick_up_for_reference(self._caller, tool.refers_to(args))
            session = services.router.route(
                self._caller, args.session, thought, fingerprint, tool.effect, self._warnings
            )
            self._call = Call(services, self._caller, tool.name, session, fingerprint, self._warnings, self.fetched)
            self._result = tool.run(self._call, args) if tool.run else {}
            held = self._held_with()
            if held and tool.is_final and tool.is_final(args):
                self._start_review()
            if not self._must_wait(held, take_step=True):
                return self._reply()
            self._call.was_held = True
            self._dispatcher.process.renew()
            self._wait = holds.begin_wait(
                self._db, session.id if session.seq else held[0], self._dispatcher.process.name
            )
        return None

    def poll(self) -> Json | None:
        if self._dispatcher.is_closing:
            raise ThinkError("The server is closing. The thought is stored, and any notes stay queued.")
        is_late = self.seconds >= self._dispatcher.services.settings.hold_seconds
        self._refresh()
        if not is_late and self._must_wait(self._held_with(), take_step=False):
            return None
        with self._library.writing():
            self._refresh()
            held = self._held_with()
            if self._must_wait(held, take_step=True):
                if not is_late:
                    return None
                self._call.paused = holds.is_blocked(self._db, held)
            holds.end_wait(self._db, self._wait or "")
            reply = self._reply()
        self._wait = None
        return reply

    def end(self) -> None:
        if self._wait:
            # A wait that stays behind is swept up once this process is gone.
            with suppress(StoreError):
                holds.end_wait(self._db, self._wait)
            self._wait = None

    def _refresh(self) -> None:
        call = self._call
        if call.session.seq:
            if (session := self._library.get(call.session.id)) is None:
                raise ThinkError("The user deleted this session. Your next call starts a new one.")
            call.session = session

    def _held_with(self) -> list[str]:
        """The sessions whose pause holds this call. Empty in the usual case, where nothing at all is paused."""
        call = self._call
        if self._caller.import_source or holds.are_none(self._db):
            return []
        own = [call.session.id] if call.session.seq else self._caller.sessions[:1]
        conversation, _ = note_delivery.conversation_of(self._db, self._caller, call.session)
        return [*own, conversation] if conversation else own

    def _start_review(self) -> None:
        hold = holds.find(self._db, self._call.session.id)
        if hold and hold.review_by and not hold.paused_by:
            holds.change(self._db, hold.session, paused_by=hold.review_by, passes=0)

    def _must_wait(self, held: list[str], take_step: bool) -> bool:
        if self.tool.waits and (own_rule := self.tool.waits(self._call, self.args)) is not None:
            return own_rule
        return not holds.admit(self._db, held) if take_step else holds.is_blocked(self._db, held)

    def _reply(self) -> Json:
        call, tool = self._call, self.tool
        call.letters = note_delivery.letters_for(self._db, call.caller, call.session)
        reply = self._result | (tool.conclude(call, self.args) if tool.conclude else {})
        human = note_delivery.deliver(self._db, call.caller, call.session, call.letters, call.is_repeat)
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
            "coach": [{"rule": nudge.rule, "text": nudge.text} for nudge in call.nudges],
            "warnings": [*reply.get("warnings", ()), *call.warnings],
            "paused": call.paused,
        }
        return reply | {key: value for key, value in additions.items() if value}
