"""What a client sends its hooks, and how they answer. The hook loads this at every call."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from think_tui.clients.tools import ToolTable
from think_tui.errors import ThinkError

if TYPE_CHECKING:
    from think_tui.clients.entries import Call, Text
    from think_tui.clients.reader import LogReader
    from think_tui.session.activity import CallKind

_DEEPEST = 32
# `calls_done` is between a model's calls and its next request. `asks` is when the client opens a dialog of its own.
# `call_starts` is a second check as a call starts, in a client that first asks about all the calls of a response.
Moment = Literal["start", "prompt", "before_call", "call_starts", "after_call", "calls_done", "asks", "turn_end", "end"]


class UnreadableInput(ThinkError):
    """The hook was not sent what its client's hooks are known to send."""

    def __init__(self) -> None:
        super().__init__("Its hook could not read what the client sent. Run `think-tui doctor`, and upgrade think-tui.")


class ClientCall(NamedTuple):
    """A tool call, as a hook is told of it.

    `command` is set for a shell command. `edits` are the files that it would change, as the client names them. A call
    that `is_ours` goes to our MCP server, and one that `asks_user` opens a dialog.
    """

    tool: str
    arguments: Mapping[str, Any]
    id: str | None = None
    command: str | None = None
    edits: Sequence[str] = ()
    is_ours: bool = False
    asks_user: bool = False
    # Where the command runs, if the call says.
    directory: str | None = None
    kind: "CallKind" = "other"

    @property
    def may_change_files(self) -> bool:
        """Whether it is worth snapshots. A call that starts a subagent is not, as that agent's own calls are."""
        if self.kind == "command" and self.command:
            from think_tui.checks.plain_reads import only_reads

            return not only_reads(self.command)
        return self.kind in ("edit", "command", "other") and not (self.is_ours or self.asks_user)


class LeadUp(NamedTuple):
    """What the client's log says of a pending call.

    `response` is the same for the calls that the model issued together, and None if the log does not tell. `text` is
    the reasoning, messages and thinking calls since the model last saw the result of any other call.
    """

    response: str | None = None
    text: str = ""


class UnheldCommand(NamedTuple):
    """A command that no hook came before, as the log has it. One in a script's branch or loop is not `is_sure`."""

    tool: str
    text: str
    at: float
    is_sure: bool


class HookEvent(NamedTuple):
    """One event that a hook is run for. `name` is the client's own word for it, and `moment` is ours.

    `can_tell` says that the client shows the model what `HookDialect.tell` answers at this event.
    `has_forgotten` is set after a compaction.
    `is_cleared` is set where one process ends a conversation to start another.
    `at` is the time that the client gives, where its dialect needs that.
    `lead_up` is as much of the call's lead-up as the client sends.
    `batch` holds the calls that are done, where the client names them.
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

    @property
    def is_before_a_call(self) -> bool:
        return self.moment in ("before_call", "call_starts")


class HookDialect:
    """One client's hook events and answers. The defaults are the shape that most clients share."""

    # The client's events that we hook, each with our word for it.
    moments: ClassVar[Mapping[str, Moment]]
    # The events at which the model is shown what `tell` says.
    context_events: ClassVar[tuple[str, ...]]
    tools: ToolTable
    # The prefix that the client puts before the names of our tools.
    our_tools = "mcp__think__"
    timeout_units_in_a_second = 1
    # How many bytes of one `tell` the client shows the model.
    most_told = 9000
    # How often in a row a hook may keep a turn going.
    most_continuations = 1000
    # False where the model may never see what one of our tools replies.
    shows_our_replies = True
    # Whether other calls go on while one waits for a permission. That one's event then names it.
    asks_beside_calls = False
    # Whether a hook that fails, as ours would once its program had moved, blocks the prompt or the call.
    blocks_on_failure = False
    # By event, the settings of a second hook that runs on while the agent is idle, and wakes it by exiting with 2.
    waking_hooks: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    # How long the client may take to log a call after it has started the hook.
    log_wait_seconds = 0.0

    def __init__(self, settings: Path, log_reader: "Callable[[], LogReader | None]" = lambda: None) -> None:
        # The file in which the hooks are installed.
        self.settings = settings
        self.log_reader = log_reader

    @property
    def dialog_tools(self) -> list[str]:
        return [tool for tool, spec in self.tools.specs.items() if spec.is_dialog]

    def own_file(self, command: Sequence[str], patience: int, timeout: int) -> str | None:
        """The whole text of `settings`, where that file is ours alone. The limits are in seconds.

        It adds `--patience` to `command`, and spells the command in JSON, as a list of words or as a shell line: that
        is how `setup` knows the file for ours, and how `doctor` finds what it runs.
        """
        return None

    def guarded_line(self, words: Sequence[str], event: str) -> str:
        """A POSIX shell line that runs the hook, and answers in its place if it dies or our program has gone.

        Some clients block whatever a failing hook stands before, and the others run a call whose hook was killed.
        The line uses no `$?`, which the user's shell may lack.
        """
        import shlex

        from think_tui.session.facts import DID_NOT_RUN

        line = shlex.join(words)
        if self.moments[event] == "before_call":
            program = shlex.join(words[: len(words) - 1 - words[::-1].index("hook")])
            reason = f"{DID_NOT_RUN} Its hook was killed before it could answer. Try the call again."
            refusal = json.dumps(self.refuse(HookEvent(event, "before_call", ""), reason))
            return f"{line} || ! {program} --version >/dev/null 2>&1 || echo {shlex.quote(refusal)}"
        if event == self.event_at("start"):
            warning = "think-tui cannot start, so it stops no call. Run its setup again, or delete its hooks."
            return f"{line} || echo {shlex.quote(json.dumps(self.warn(warning)))}"
        return f"{line} || true"

    def on_windows(self, words: Sequence[str]) -> dict[str, Any] | None:
        """The fields of a hook that runs those words on Windows. None if a line for `cmd` will do."""
        return None

    def event_at(self, moment: Moment) -> str:
        """The name of the first event at that moment."""
        return next(name for name, each in self.moments.items() if each == moment)

    def first_directory(self) -> str | None:
        """Where the agent started, for a client that lets it change its directory."""
        return None

    def read(self, sent: Mapping[str, Any]) -> HookEvent | None:
        """The event that the client sent, or None if it is of no use to us. Raises `UnreadableInput`.

        `hook --event NAME` arrives as `hook_event_name`, for a client that does not send it.
        """
        name, conversation = text_at(sent, "hook_event_name"), text_at(sent, "session_id")
        if name and name not in self.moments:
            return None
        if not (name and conversation) or (sent.get("agent_id") and not text_at(sent, "agent_id")):
            raise UnreadableInput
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
            can_tell=name in self.context_events,
            has_forgotten=sent.get("source") == "compact",
            is_cleared="clear" in (sent.get("source"), sent.get("reason")),
        )

    def call(self, tool: str, arguments: Mapping[str, Any], call_id: str | None) -> ClientCall:
        use = self.tools.describe(tool, arguments)
        return ClientCall(
            tool,
            arguments,
            call_id,
            command=use.command and storable(use.command),
            edits=[storable(path) for path in use.paths],
            is_ours=self.is_our_tool(tool),
            asks_user=use.is_dialog,
            directory=use.directory and storable(use.directory),
            kind=use.kind,
        )

    def is_our_tool(self, tool: str) -> bool:
        return tool.startswith(self.our_tools)

    def diff(self, call: ClientCall) -> str:
        """What an edit would change: for each file a `+++ PATH` line, then its hunks."""
        edits = self.tools.edits(call.tool, call.arguments, call.edits) if call.edits else ()
        return storable("\n".join(f"+++ {path}\n{hunks}".removesuffix("\n") for path, hunks in edits))

    def copy_behind(self, event: HookEvent) -> str | None:
        """The id of the cut log of ours that the conversation began from, where the client gives it a new one."""
        return None

    def logs_of(self, event: HookEvent) -> Iterable[str]:
        """The files in which the event's call may be logged, the likeliest first."""
        return [event.log] if event.log else []

    def has_logged(self, event: HookEvent, tail: bytes) -> bool:
        """Whether the end of a log holds the event's call. It must not import the log reader."""
        if not (event.call and event.call.id):
            return False
        spellings = (json.dumps(event.call.id, ensure_ascii=is_escaped) for is_escaped in (False, True))
        return any(tail.rfind(each.encode()) >= 0 for each in spellings)

    def response_behind(self, event: HookEvent, entries: "Sequence[Text | Call]", memory: dict[str, Any]) -> str | None:
        """The id of the response that made the event's call, given the log reader's entries and its memory."""
        from think_tui.clients.entries import Call

        calls = (each for each in reversed(entries) if isinstance(each, Call))
        return next((each.response for each in calls if event.call and each.call_id == event.call.id), None)

    def unheld_commands(self, event: HookEvent) -> Iterable[UnheldCommand]:
        """The agent's latest commands that the client ran without asking its hooks."""
        return ()

    def is_still_asking(self, event: HookEvent) -> bool:
        """Whether a request for permission stays open as this call ends, being about another."""
        return False

    def tell(self, event: HookEvent, text: str) -> dict[str, Any]:
        """The answer that adds the text to the model's context."""
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}

    def refuse(self, event: HookEvent, reason: str) -> dict[str, Any]:
        """The answer that stops the call, and gives the model the reason."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}

    def warn(self, text: str) -> dict[str, Any]:
        """The answer that shows the text to the person, and lets the call go."""
        return {"systemMessage": text}

    def keep_going(self, event: HookEvent, text: str) -> dict[str, Any]:
        """The answer that keeps a turn from ending, and gives the model the text."""
        return {"decision": "block", "reason": text}

    def client_process(self) -> int | None:
        """The process id of the client that started this hook, if that can be known for sure."""
        return None

    def idle_process(self) -> int | None:
        """The process id of the client that started this waking hook. None if the client may wait for the hook."""
        return None

    def waking_command(self, conversation: str, text: str) -> list[str] | None:
        """A command that gives an idle agent a prompt."""
        return None


def powershell_line(words: Sequence[str]) -> str:
    """A line that runs the command and always succeeds. Without `&`, a quoted program would be only a string."""

    def quoted(word: str) -> str:
        # PowerShell takes a curly quote for a straight one.
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"

    return f"& {' '.join(map(quoted, words))}; exit 0"


def read_input(raw: bytes) -> dict[str, Any]:
    """The JSON object that the hook was sent, or an empty one if it is none."""
    try:
        try:
            sent = json.loads(raw)
        except RecursionError:
            sent = json.loads(_outer_levels(raw.decode(errors="replace")))
    except ValueError:
        return {}
    return sent if isinstance(sent, dict) else {}


def _outer_levels(source: str) -> str:
    """The JSON with null in place of what is nested too deep to parse. A model chooses how deep its arguments go."""
    kept, depth = [], 0
    for token in re.findall(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++|.', source, re.DOTALL):
        is_opening = token in "[{"
        depth += is_opening
        if depth <= _DEEPEST:
            kept.append(token)
        elif is_opening and depth == _DEEPEST + 1:
            kept.append("null")
        depth -= token in "]}"
    return "".join(kept)


def text_at(values: Mapping[str, Any], key: str) -> str | None:
    """The string under that key, made storable. None if it is missing, empty or of another type."""
    value = values.get(key)
    return storable(value) if value and isinstance(value, str) else None


def storable(text: str) -> str:
    """The text with any lone surrogate replaced, as SQLite would refuse it."""
    return text.encode(errors="replace").decode()
