"""What a followed agent does besides thinking."""

from dataclasses import dataclass, field
from operator import add, sub
from typing import ClassVar, Literal, NamedTuple

from think_tui.session.anchored import DERIVED, Anchored

CallKind = Literal["read", "search", "edit", "command", "plan", "agent", "other"]
MarkerKind = Literal["interruption", "compaction", "rewind"]
NoticeTopic = Literal["no_reasoning", "skipped", "unhooked"]


class PlanItem(NamedTuple):
    text: str
    state: Literal["pending", "active", "done"]


class FileChange(NamedTuple):
    path: str
    added: int
    removed: int


class Tokens(NamedTuple):
    """A count of tokens. `input` includes `cached` and `cache_writes`, which includes `hour_cache_writes`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_writes: int = 0
    hour_cache_writes: int = 0

    def plus(self, other: "Tokens | None") -> "Tokens":
        return self if other is None else Tokens._make(map(add, self, other))

    def minus(self, other: "Tokens") -> "Tokens":
        return Tokens._make(map(sub, self, other))

    def json_keys(self) -> dict[str, int]:
        """Return the counts by their names in JSON. Cache writes are given only where there were any."""
        writes = {"cacheWrites": self.cache_writes, "hourCacheWrites": self.hour_cache_writes}
        counts = {"input": self.input, "output": self.output, "cached": self.cached}
        return counts | {key: count for key, count in writes.items() if count}


@dataclass(slots=True, kw_only=True, eq=False)
class ToolCall(Anchored):
    """A tool call in a followed conversation, as its two events leave it.

    `link` is the session that it wrote to, if it called us. `digest` is the same for calls that ask the same thing.
    """

    exported_as: ClassVar[str] = "actions"
    tool: str
    text: str = ""
    state: Literal["running", "done", "failed", "refused", "thought"] = "running"
    result: str = ""
    link: str | None = None
    digest: str = ""
    record: str | None = None
    model: str | None = None
    tokens: Tokens | None = field(default=None, metadata=DERIVED)

    @property
    def is_gone(self) -> bool:
        return self.state == "thought"


@dataclass(slots=True, kw_only=True, eq=False)
class Notice(Anchored):
    """Something that think-tui says about a followed conversation.

    `marker` is set for an interruption, a compaction, or a rewind from the thought `first` to the one that it is on.
    A notice with a `topic` is kept up to date as the log is read, and `count` is how many records were skipped.
    """

    exported_as: ClassVar[str] = "notices"
    text: str
    retracted: bool = False
    marker: MarkerKind | None = None
    first: int | None = None
    topic: NoticeTopic | None = None
    count: int = 0

    @property
    def is_gone(self) -> bool:
        return self.retracted
