"""How a client's calls and prompts are read when they come in an ATIF trajectory, and not in its own log."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

from think_tui.clients.entries import Call, Entry
from think_tui.clients.records import nested
from think_tui.text.json import Json

# Takes the text of a call's result, and its `extra`.
End = Callable[[str, Any], Iterable[Entry]]


class TrajectoryReader(ABC):
    """Reads the steps of one agent. `agent` is that agent's name in the trajectory, in lower case."""

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.memory: Json = {}

    @abstractmethod
    def call(self, call: Call) -> tuple[list[Entry], End] | None:
        """The call's entries and how to read its result, if it is one of this client's."""

    def prompt(self, key: str, message: str) -> Iterable[Entry] | None:
        """What the user typed, if this client has put its own words round it."""
        return None

    @property
    def omits_empty_results(self) -> bool:
        """Whether a call that printed nothing has no result in the trajectory."""
        return False


def is_flagged(extra: Any) -> bool:
    """Whether a result's `extra` marks it as an error."""
    flags = (nested(extra, name) for name in ("is_error", "isError", "tool_result_is_error", "error"))
    return any(flags) or nested(extra, "status") in ("error", "failed")
