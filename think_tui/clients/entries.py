"""The entries that every client's log is read into. Text is given whole: the writer masks and caps it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from think_tui.checks.git_output import GitReport
from think_tui.clients.tools import Edit
from think_tui.session.activity import CallKind, PlanItem
from think_tui.text.display import mend
from think_tui.text.json import Json


def ledger_key(key: str) -> str:
    """An entry's key as the ledger stores it."""
    return mend(key)[:300]


@dataclass(slots=True, kw_only=True)
class Keyed:
    """An entry with a `key`, which is the same each time that the client writes it, so that it is stored once.

    `record` is the client's own id for the record that holds the entry, and `model` names the model that produced it.
    `response` is the same for all that the model put out in answer to one request.
    Each is None where the log does not tell.
    """

    key: str
    at: float | None = None
    agent: str | None = None
    record: str | None = None
    model: str | None = None
    response: str | None = None


@dataclass(slots=True, kw_only=True)
class Text(Keyed):
    """What the user typed, or the model thought or said. Other text under a known key replaces the old."""

    kind: Literal["prompt", "native", "said"]
    text: str


@dataclass(slots=True, kw_only=True)
class Call(Keyed):
    """A tool call as it was asked for. `call_id` is the model's, which the calls of one script share.

    `subject` is what its row shows: the whole shell command, a search's pattern, a file's path, a task's description.
    Every shell call is of the kind `command`. `edits` are those that it means to make.
    `is_dialog` marks a plan or a question put to the user, whose rejection is no refusal.
    `directory` is where a command runs, if the log tells.
    """

    tool: str
    call_id: str
    kind: CallKind = "other"
    subject: str = ""
    edits: Sequence[Edit] = ()
    arguments: Json = field(default_factory=dict)
    is_dialog: bool = False
    directory: str | None = None


@dataclass(slots=True, kw_only=True)
class Result(Keyed):
    """How the call of that key ended. Only its first result counts, so give none while it may still be polled.

    `output` is what the tool gave, less the client's framing. `exit_code` is None unless the log tells it, or
    tells that all went well. `refusal` is the user's reason, or empty if they gave none. `edits`, where the log has
    them, are those that were really made, and replace the call's. `is_cut` says that the output's end is missing.
    `hidden_failure` is the client's word for a failure behind an exit code of 0.

    The exception is one that `is_later_news` of a command in the background: it adds an exit code or output.
    """

    output: str = ""
    failed: bool = False
    exit_code: int | None = None
    refusal: str | None = None
    is_backgrounded: bool = False
    edits: Sequence[Edit] = ()
    seconds: float | None = None
    is_cut: bool = False
    hidden_failure: str | None = None
    is_later_news: bool = False
    # Given by an export, which has what git showed but not its output.
    git: GitReport | None = None


@dataclass(slots=True, kw_only=True)
class Marker(Keyed):
    """A point at which the user interrupted the agent, or the client compacted the conversation."""

    kind: Literal["interruption", "compaction"]


@dataclass(slots=True, kw_only=True)
class Rewind(Keyed):
    """The user took turns back: from the text whose key is `first`, or else the last `turns` that still stand.

    If it `is_cut_out`, the client has deleted those turns from the log. They are then the ones that were stored
    earlier and lie past this place.
    """

    first: str | None = None
    turns: int = 0
    is_cut_out: bool = False


@dataclass(slots=True, kw_only=True)
class Plan(Keyed):
    """The whole plan, as it now stands."""

    items: Sequence[PlanItem]


@dataclass(slots=True, kw_only=True)
class Usage(Keyed):
    """The tokens of one model turn. Later figures under one key replace the earlier.

    `input` includes `cached` and `cache_writes`. `hour_cache_writes` is the part of those that is kept for an hour.
    One that `is_total` sums many requests, so its size says nothing of their price.
    """

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_writes: int = 0
    hour_cache_writes: int = 0
    is_total: bool = False


@dataclass(slots=True, kw_only=True)
class About:
    """The client's own title for the conversation, and its git branch. Either may be given again and again."""

    title: str | None = None
    git_branch: str | None = None


@dataclass(slots=True, kw_only=True)
class Fork:
    """The conversation began as a copy of `conversation`, up to that one's `record` if the log names it.

    Nothing later than the time `at` is part of the copy. `copy` is the id of a cut log of ours, if it began from one.
    It may be given again and again, before the entries that it speaks of if possible. The last one counts.
    """

    conversation: str
    record: str | None = None
    at: float | None = None
    copy: str | None = None


@dataclass(slots=True, kw_only=True)
class Moved:
    """The conversation goes on in another directory: a worktree, or its project under a new name."""

    directory: str


Entry = Text | Call | Result | Marker | Rewind | Plan | Usage | About | Fork | Moved
