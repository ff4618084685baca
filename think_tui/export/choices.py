"""What a person, or a tool, asks of an export."""

from dataclasses import dataclass
from typing import Literal

ExportScope = Literal["session", "turn", "branch"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Choices:
    """An export's format, scope and masking. A turn or branch scope is the one that holds the thought with id `at`."""

    form: str = "markdown"
    winning: bool = False
    scope: ExportScope = "session"
    at: int = 0
    with_graph: bool = True
    with_private: bool = False
    redact: bool = True
    redact_json: bool = False

    @property
    def is_masked(self) -> bool:
        """Whether secrets are masked. JSON is for importing again, so it is masked only for another session's model."""
        return self.redact_json if self.form == "json" else self.redact
