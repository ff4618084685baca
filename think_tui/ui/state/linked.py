"""The thoughts that an agent wrote to our tools, matched with the calls of its conversation that wrote them."""

from collections.abc import Callable, Sequence

from think_tui.session.activity import Notice, ToolCall
from think_tui.session.links import calls_that_wrote, may_call_us
from think_tui.session.projection import Session
from think_tui.session.records import Branch, Remark, Thought
from think_tui.ui.state.outline import Outline, Row


class LinkedThoughts:
    def __init__(self, find: Callable[[str], Session | None]) -> None:
        self._find = find
        self._calls: dict[str, dict[ToolCall, None]] = {}
        self._running: dict[ToolCall, None] = {}
        self._stamps: dict[str, tuple[object, ...]] = {}
        self._rows: dict[str, dict[ToolCall, list[Row]]] = {}
        self._outlines: dict[str, Outline] = {}

    @property
    def sessions(self) -> Sequence[str]:
        return list(self._calls)

    @property
    def found(self) -> list[Session]:
        """The linked sessions that are in the store and have rows here."""
        return [each.session for link, each in self._outlines.items() if self._rows.get(link)]

    def take(self, call: ToolCall) -> None:
        """Take in a call that has begun or ended."""
        if may_call_us(call):
            self._running[call] = None
        else:
            self._running.pop(call, None)
        if call.link:
            self._calls[call.link] = self._calls.pop(call.link, {}) | {call: None}

    def catch_up(self) -> list[ToolCall]:
        """Take in what the linked sessions have gained, and return the calls whose rows have changed."""
        changed: list[ToolCall] = []
        for link, ended in self._calls.items():
            running = list(self._running) if link == next(reversed(self._calls)) else []
            session = self._find(link)
            stamp = (session, session and session.seq, len(ended), *running)
            if stamp != self._stamps.get(link):
                self._stamps[link] = stamp
                before = self._rows.get(link, {})
                now = self._rows[link] = self._place(session, [*ended, *running]) if session else {}
                changed += [call for call in before.keys() | now.keys() if before.get(call) != now.get(call)]
        return changed

    def rows_of(self, call: ToolCall) -> tuple[Outline, list[Row]] | None:
        link = call.link or (next(reversed(self._calls), None) if call in self._running else None)
        rows = self._rows.get(link or "", {}).get(call)
        return (self._outlines[link], rows) if link and rows else None

    def _outline_of(self, session: Session) -> Outline:
        outline = self._outlines.get(session.id)
        return outline if outline and outline.session is session else Outline(session)

    def _place(self, session: Session, calls: list[ToolCall]) -> dict[ToolCall, list[Row]]:
        outline = self._outlines[session.id] = self._outline_of(session)
        outline.catch_up()
        calls.sort(key=lambda each: each.id)
        call_of = calls_that_wrote(session, calls)
        placed: dict[ToolCall, list[Row]] = {}
        for row in outline.rows:
            item = row.item
            assert isinstance(item, Thought | Remark | Branch)
            if isinstance(item, Notice) and item.id in session.story.stops:
                # The conversation has its own row for the call that was stopped.
                continue
            on = item.id if isinstance(item, Thought) else item.thoughts[0] if isinstance(item, Branch) else item.anchor
            placed.setdefault(call_of.get(on, calls[0]), []).append(row)
        return placed
