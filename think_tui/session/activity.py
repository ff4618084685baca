"""What a followed agent does besides thinking."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from think_tui.session.anchored import Anchored

CallKind = Literal["read", "search", "edit", "command", "plan", "agent", "other"]
MarkerKind = Literal["interruption", "compaction", "rewind"]


class PlanItem(NamedTuple):
    text: str
    state: Literal["pending", "active", "done"]


class FileChange(NamedTuple):
    path: str
    added: int
    removed: int


class Tokens(NamedTuple):
    """`input` includes `cached`."""

    input: int = 0
    output: int = 0
    cached: int = 0


@dataclass(slots=True, kw_only=True, eq=False)
class ToolCall(Anchored):
    """A tool call in a followed conversation. `link` is the session that it wrote to, if it called us."""

    exported_as: ClassVar[str] = "actions"
    tool: str
    text: str = ""
    state: Literal["running", "done", "failed", "refused", "thought"] = "running"
    result: str = ""
    link: str | None = None
    digest: str = ""

    @property
    def is_gone(self) -> bool:
        return self.state == "thought"


@dataclass(slots=True, kw_only=True, eq=False)
class Notice(Anchored):
    """Something that the app says about a followed conversation."""

    exported_as: ClassVar[str] = "notices"
    text: str
    retracted: bool = False

    @property
    def is_gone(self) -> bool:
        return self.retracted
