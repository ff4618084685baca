"""What a person, or a tool, asks of an export."""

from dataclasses import dataclass
from typing import Literal

Scope = Literal["session", "turn", "branch"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Choices:
    """A turn or a branch is the one that holds the thought whose id is `at`."""

    form: str = "markdown"
    winning: bool = False
    scope: Scope = "session"
    at: int = 0
    with_graph: bool = True
    with_private: bool = False
    redact: bool = True
    redact_json: bool = False

    @property
    def is_masked(self) -> bool:
        """JSON is for importing again, so it stays exact unless it goes to another session's model."""
        return self.redact_json if self.form == "json" else self.redact
