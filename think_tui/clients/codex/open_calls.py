"""The calls that have no result yet, kept in a reader's memory."""

from collections.abc import Sequence
from typing import Any

from think_tui.clients.codex.outputs import ToolOutcome
from think_tui.clients.entries import Call, Entry, Result
from think_tui.clients.records import digest
from think_tui.clients.tools import Edit
from think_tui.text.json import Json

_MOST_WAITING = 128
_MOST_RUNNING = 16
_GATHERED = 12_000


class OpenCalls:
    """The calls that have no result yet. Each Call and Result that they give is added to `entries`.

    A call is a dictionary. `id` names it, and `row` is its key once it has been given as a Call. `process` is the id
    that it is polled under, and `gathered` is the output that the polls have brought.
    """

    def __init__(self, memory: Json, at: float | None) -> None:
        self.calls: list[Json] = memory.setdefault("waiting", [])
        self.entries: list[Entry] = []
        self._at = at

    def add(self, **call: Any) -> Json:
        call["at"] = self._at
        self.calls.append(call)
        if len(self.calls) > _MOST_WAITING:
            self._give_up(self.calls[0])
        return call

    def find(self, field: str, value: Any) -> Json | None:
        for call in reversed(self.calls if value else ()):
            if call.get(field) == value:
                return call
        return None

    def drop(self, call: Json) -> None:
        self.calls[:] = [each for each in self.calls if each is not call]

    def advance(self, call: Json, outcome: ToolOutcome) -> None:
        """Take in a command's first output, or that of a poll."""
        call["is_idle"] = call["is_outdated"] = False
        outcome.output = call.get("gathered", "") + outcome.output
        if outcome.running is None:
            if "process" in call:
                outcome.seconds = None if None in (self._at, call["at"]) else max(0.0, self._at - call["at"])
            self.end(call, outcome)
            return
        call["process"], call["gathered"] = outcome.running, ends_of(outcome.output)
        if len(running := [each for each in self.calls if "process" in each]) > _MOST_RUNNING:
            self._give_up(running[0])

    def end(self, call: Json, outcome: ToolOutcome, edits: Sequence[Edit] = (), is_backgrounded: bool = False) -> None:
        self.drop(call)
        if call.get("row"):
            self.entries.append(
                Result(
                    key=call["row"],
                    at=self._at,
                    output=outcome.output,
                    failed=outcome.failed,
                    exit_code=outcome.exit_code,
                    refusal=outcome.refusal,
                    is_backgrounded=is_backgrounded,
                    edits=edits,
                    seconds=outcome.seconds,
                )
            )

    def begin(self, made: Call, call: Json) -> None:
        """Give the call as an entry.

        If it runs a command again that is still open, and there was an edit but no poll since, the earlier run is
        ended with the output that it has.
        """
        for each in [each for each in self.calls if "process" in each and each.get("text")]:
            length, mark = each["text"]
            if made.edits:
                each["is_outdated"] = True
            elif each["is_outdated"] and mark in (digest(made.subject[:length]), digest(made.subject[-length:])):
                self.end(each, ToolOutcome(each["gathered"]), is_backgrounded=not each["gathered"].strip())
        call["row"] = made.key
        if made.kind == "command":
            call["text"] = [len(made.subject), digest(made.subject)]
        self.entries.append(made)

    def end_turn(self) -> None:
        """End the calls that have been idle for a whole turn, as left in the background.

        A process outlives its turn, and may be polled in the next.
        """
        for call in list(self.calls):
            if call.get("is_idle"):
                self._give_up(call)
            call["is_idle"] = True

    def _give_up(self, call: Json) -> None:
        self.end(call, ToolOutcome(call.get("gathered", "")), is_backgrounded=True)


def ends_of(text: str, most: int = _GATHERED) -> str:
    """The first and last lines of a long text. They are whole, since half a secret would not be masked."""
    if len(text) <= most:
        return text
    head, tail = text[: most // 2], text[-most // 2 + 10 :]
    return head[: head.rfind("\n") + 1] + "[…]\n" + tail.partition("\n")[2]
