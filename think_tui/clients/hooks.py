"""How a client's hooks speak. The shape that most clients share is the default. The hook loads this at every call."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path

# `calls_done` is between a model's calls and its next request. `asks` is a dialog of the client's own.
Moment = Literal["start", "prompt", "before_call", "after_call", "calls_done", "asks", "turn_end", "end"]


class ClientCall(NamedTuple):
    """`command` is set for a shell command. `edits` are the files that it would change, as the client names them."""

    tool: str
    arguments: Mapping[str, Any]
    id: str | None = None
    command: str | None = None
    edits: Sequence[str] = ()
    is_ours: bool = False
    asks_user: bool = False


class LeadUp(NamedTuple):
    """What the client's log says of a pending call.

    `response` is the same for the calls that the model issued together, and None if the log does not tell. `text` is
    the reasoning, messages and thinking calls since the model last saw the result of any other call.
    """

    response: str | None = None
    text: str = ""


class HookEvent(NamedTuple):
    """`name` is the client's own for the moment. Unless it `can_tell`, the model is shown nothing that `tell` says.

    It `has_forgotten` after a compaction. It `is_cleared` where the same process ends a conversation to start another.
    `at` is the time that the client gives, where its dialect needs that.
    `lead_up` is set where the client sends that itself. `batch` holds the calls that are done, where it names them.
    """

    name: str
    moment: Moment
    conversation: str
    agent: str | None = None
    directory: str | None = None
    log: str | None = None
    call: ClientCall | None = None
    result: Any = None
    can_tell: bool = False
    has_forgotten: bool = False
    is_cleared: bool = False
    at: float | None = None
    lead_up: LeadUp | None = None
    batch: Sequence[ClientCall] = ()


class HookDialect:
    moments: ClassVar[Mapping[str, Moment]]
    # The events at which the model is shown what `tell` says.
    telling: ClassVar[tuple[str, ...]]
    our_tools = "mcp__think__"
    shell_tools: ClassVar[tuple[str, ...]] = ("Bash",)
    # The tools that put a question or a plan to the user; and those that edit, with the argument that names the file.
    dialog_tools: ClassVar[tuple[str, ...]] = ()
    edit_tools: ClassVar[Mapping[str, str]] = {}
    timeout_units_in_a_second = 1
    # What it shows the model of one `tell`, in bytes.
    most_told = 9000
    # How often in a row a hook may keep a turn going.
    most_continuations = 1000
    # False where the model may never see what one of our tools replies.
    shows_our_replies = True
    # Whether other calls go on beside a request for permission, which names its call as the other events do.
    asks_beside_calls = False
    # By event, the settings of a second hook that runs on while the agent is idle, and wakes it by exiting with 2.
    waking_hooks: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    def __init__(self, find_settings: "Callable[[], Path]") -> None:
        self._find_settings = find_settings

    @property
    def settings(self) -> "Path":
        return self._find_settings()

    def own_file(self, command: Sequence[str], patience: int, timeout: int) -> str | None:
        """The whole text of `settings`, where that file is ours alone. The limits are in seconds.

        It adds `--patience` to `command`, and spells the command in JSON, as a list of words or as a shell line: that
        is how `setup` knows the file for ours, and how `doctor` finds what it runs.
        """
        return None

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        """`hook --event NAME` arrives as `hook_event_name`, for a client that does not send it."""
        name, conversation = text_at(sent, "hook_event_name"), text_at(sent, "session_id")
        if not (name and name in self.moments and conversation) or (
            sent.get("agent_id") and not text_at(sent, "agent_id")
        ):
            return None
        tool, arguments = text_at(sent, "tool_name"), sent.get("tool_input")
        arguments = arguments if isinstance(arguments, dict) else {}
        return HookEvent(
            name,
            self.moments[name],
            conversation,
            text_at(sent, "agent_id"),
            text_at(sent, "cwd"),
            text_at(sent, "transcript_path"),
            self.call(tool, arguments, text_at(sent, "tool_use_id")) if tool else None,
            sent.get("tool_response"),
            can_tell=name in self.telling,
            has_forgotten=sent.get("source") == "compact",
            is_cleared="clear" in (sent.get("source"), sent.get("reason")),
        )

    def call(self, tool: str, arguments: Mapping[str, Any], call_id: str | None) -> ClientCall:
        command = text_at(arguments, "command") if tool in self.shell_tools else None
        path = text_at(arguments, self.edit_tools[tool]) if tool in self.edit_tools else None
        is_ours, asks_user = tool.startswith(self.our_tools), tool in self.dialog_tools
        return ClientCall(tool, arguments, call_id, command, [path] if path else (), is_ours, asks_user)

    def diff(self, call: ClientCall) -> str:
        """What an edit would change: for each file a `+++ PATH` line, then its hunks."""
        return ""

    def lead_up(self, event: HookEvent) -> LeadUp:
        """It reads the end of the log, and may wait a moment for the client to write it."""
        return event.lead_up or LeadUp()

    def is_still_asking(self, event: HookEvent) -> bool:
        """Whether a request for permission stays open as this call ends, being about another."""
        return False

    def tell(self, event: HookEvent, text: str) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}

    def refuse(self, event: HookEvent, reason: str) -> dict[str, Any]:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}

    def keep_going(self, event: HookEvent, text: str) -> dict[str, Any]:
        return {"decision": "block", "reason": text}

    def idle_process(self) -> int | None:
        """The client that started this waking hook, if it is sure not to wait for it."""
        return None

    def waking_command(self, conversation: str, text: str) -> list[str] | None:
        """A command that gives an idle agent a prompt."""
        return None


def as_diff(edits: Iterable[tuple[str, str]]) -> str:
    """From each file's path and hunks."""
    whole = "\n".join(f"+++ {path}\n{hunks}".removesuffix("\n") for path, hunks in edits)
    return whole.encode(errors="replace").decode()


def text_at(values: Mapping[str, Any], key: str) -> str | None:
    """Any lone surrogate is replaced, as SQLite would refuse it."""
    value = values.get(key)
    return value.encode(errors="replace").decode() if value and isinstance(value, str) else None
