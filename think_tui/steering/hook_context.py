"""What one run of the hook knows: its event, the thought behind the call, and the breakpoint that the call meets."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from think_tui.clients.hooks import HookDialect, HookEvent, LeadUp
from think_tui.steering.recipient import Recipient
from think_tui.store import breakpoints
from think_tui.store.agents import Agent
from think_tui.store.breakpoints import Breakpoint
from think_tui.store.database import Database

if TYPE_CHECKING:
    from think_tui.clients.log_tail import LogTail
    from think_tui.steering.matching import PendingCall

_FOLLOWER_SECONDS = 1.0
# How long a call that may have to be stopped waits for a locked store, before it is refused for that cause.
LOCKED_OUT_SECONDS = 4.0


class HookContext:
    """One run of the hook.

    `tracked` is the agent's row as it stood before this event, and `began` is when the client started the hook.
    `read_log` stores what is new in the agent's log.
    """

    def __init__(
        self,
        db: Database,
        hooks: HookDialect,
        event: HookEvent,
        tracked: Agent,
        recipient: Recipient,
        began: float,
        read_log: Callable[[HookEvent], None],
    ) -> None:
        self.db = db
        self.hooks = hooks
        self.event = event
        self.tracked = tracked
        self.recipient = recipient
        self.began = began
        self._read_log = read_log
        self._trips: dict[int, str] = {}

    @cached_property
    def _log_tail(self) -> "LogTail":
        from think_tui.clients.log_tail import LogTail

        return LogTail(self.hooks, self.event)

    @property
    def lead_up(self) -> LeadUp:
        return self._log_tail.lead_up

    @cached_property
    def thought(self) -> str:
        """The text that led to the call. If the log gives none, the thoughts stored since the agent's last call."""
        return self.lead_up.text or self._thought_since_last_call

    @cached_property
    def _thought_since_last_call(self) -> str:
        return "\n".join(reversed(self.stored_thoughts(self.tracked.called)))

    def _may_mention(self, phrase: str) -> bool:
        """False if `thought` cannot hold the phrase. That spares most calls the import of the log reader."""
        from think_tui.steering.matching import mentions

        return self._log_tail.may_mention(phrase) or mentions(self._thought_since_last_call, phrase)

    def stored_thoughts(self, since: float = 0, most: int = 20) -> list[str]:
        """The agent's stored thoughts of the present turn, newest first.

        If the hook missed the turn's prompt, the turn starts at the last prompt that was read from the log.
        """
        sessions = self.recipient.sessions
        prompt = """SELECT at FROM events WHERE session = ? AND kind = 'thought'
            AND json_extract(fields, '$.agent') IS ?
            AND json_extract(fields, '$.kind') = 'prompt' ORDER BY seq DESC LIMIT 1"""
        prompted = self.tracked.prompted or self.db.value(prompt, (sessions[0], self.recipient.agent)) or 0
        since = max(since, prompted)
        sql = f"""SELECT json_extract(fields, '$.text') FROM events WHERE session IN ({", ".join("?" * len(sessions))})
            AND kind = 'thought' AND at >= ? AND json_extract(fields, '$.kind') IS NOT 'prompt'
            AND (session != ? OR json_extract(fields, '$.agent') IS ?) ORDER BY seq DESC LIMIT ?"""
        return [text for (text,) in self.db.run(sql, (*sessions, since, sessions[0], self.recipient.agent, most))]

    @cached_property
    def standing(self) -> list[Breakpoint]:
        """The breakpoints of the agent's projects."""
        return [each for at in self.recipient.projects for each in breakpoints.of_project(self.db, at)]

    @cached_property
    def _pending(self) -> "PendingCall | None":
        """The event's call, if it is about to run and there are breakpoints to match it against."""
        call = self.event.call
        if self.event.moment != "before_call" or call is None or not self.standing:
            return None
        from think_tui.steering.matching import PendingCall

        edits = [os.path.join(self.event.directory or "", each.replace("\0", "")) for each in call.edits]
        directory = os.path.join(self.event.directory or "", call.directory or "").replace("\0", "")
        return PendingCall(
            call.tool, call.command, edits, lambda: self.thought, self._has_rule_fired, directory, self._may_mention
        )

    @cached_property
    def hit(self) -> Breakpoint | None:
        """The breakpoint that the event's call meets, or else one that an earlier call has tripped."""
        if self._pending is None:
            return None
        from think_tui.steering.matching import first_hit

        self._trips |= breakpoints.trips_of(self.db, self.recipient.session, self.tracked.prompted)
        self._trip_on_unheld_commands(self._pending)
        tripped = (each for each in self.standing if each.id in self._trips)
        return first_hit(self.standing, self._pending) or next(tripped, None)

    def _trip_on_unheld_commands(self, pending: "PendingCall") -> None:
        """Trip each breakpoint that a command would have met, had the client asked before it ran."""
        from think_tui.steering.matching import first_hit

        points = [each for each in self.standing if not (each.thought or each.rule)]
        with suppress(OSError):
            for command in self.hooks.unheld_commands(self.event) if points else ():
                call = pending._replace(
                    tool=command.tool, command=command.text, edits=(), directory=self.event.directory or ""
                )
                for point in (each for each in points if each.id not in self._trips and first_hit([each], call)):
                    last_hit = breakpoints.time_of_last_hit(self.db, point.id, self.recipient.session)
                    if command.at > max(point.created, last_hit):
                        from think_tui.steering.wording import ran_unheld

                        self._trips[point.id] = ran_unheld(command.text, command.is_sure)

    @cached_property
    def misdirection(self) -> str | None:
        """The reason to refuse the event's call, if it is a fork's and names a folder that the fork has left."""
        if not (self.recipient.is_moved and self.event.moment == "before_call" and self.event.call):
            return None
        from think_tui.steering.moved_forks import misdirection

        return misdirection(self.db, self.event.conversation, self.event.call, self.event.directory)

    @property
    def trip(self) -> str:
        """What an earlier call did, if that is why this one is stopped."""
        return self._trips.get(self.hit.id, "") if self.hit else ""

    @property
    def watches(self) -> list[int]:
        """The path breakpoints that the call may yet trip."""
        if self._pending is None:
            return []
        from think_tui.steering.matching import watched_by

        return watched_by(self.standing, self._pending)

    def _has_rule_fired(self, point: Breakpoint) -> bool:
        if point.rule == breakpoints.CHECK_BROKE:
            from think_tui.steering.watchpoints import broken_check

            self._read_log(self.event)
            if text := broken_check(self.db.home, self.recipient.session, point, self.tracked.prompted):
                self._trips[point.id] = text
            return text is not None
        self._let_the_follower_catch_up()
        return breakpoints.has_new_nudge(self.db, point, self.recipient.sessions, self.tracked.prompted)

    def _let_the_follower_catch_up(self) -> None:
        """Wait briefly for a running UI to read the log to its end, since the coach nudges only on what was read."""
        from think_tui.store import presence

        sql, log = "SELECT offset FROM log_cursors WHERE path = ? AND offset", self.event.log
        if log and self.db.value(sql, (log,)) and os.path.exists(log) and presence.is_watched(self.db.home):
            size = os.path.getsize(log)
            while (self.db.value(sql, (log,)) or size) < size and time.time() < self.began + _FOLLOWER_SECONDS:
                time.sleep(0.02)
