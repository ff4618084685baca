"""Copilot CLI: `~/.copilot/session-state/<id>/events.jsonl`, which holds the subagents too."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from think_tui.clients.copilot import plans, tokens
from think_tui.clients.copilot.tools import POLLS, STOPS, TOOLS
from think_tui.clients.entries import About, Call, Entry, Fork, Marker, Plan, Result, Rewind, Text
from think_tui.clients.reader import LogReader, Origin, call_entry, forget, is_a_preview, name_source, recall, remember
from think_tui.clients.records import as_arguments, digest, moment, nested, objects, string, text_of, whole_number
from think_tui.clients.tools import Edit
from think_tui.text.json import Json

# The families of events in the client's schema. Each version has more members of them.
_BOOKKEEPING = re.compile(
    r"(?:agent|assistant|auto_mode_switch|capabilities|commands?|elicitation|exit_plan_mode|external_tool|hook"
    r"|human_response|mcp|mcp_app|model|pending_messages|permission|sampling|sandbox|session|session_limits_exhausted"
    r"|skill|subagent|system|tool|tool_search|ui|user_input|workflow)\.|prompt_cache_break"
)
_ID = re.compile(r"[\w-]{1,100}")
_FORKED_FROM = re.compile(r"Forked from .*?\(?([0-9a-f-]{36})\)? as .*", re.DOTALL)
_LONGEST_FORK_NOTE = 2000
_NAME = re.compile(r"^name: ([^|>\s].*)", re.MULTILINE)
_GUIDANCE = re.compile(r'\n\nTool "[^"\n]{1,200}" \w{1,20}\. Additional guidance from \w{1,40} hooks:\n')
_ENDED = re.compile(r"<(?:shellId: [^<>\n]{1,100} completed|exited) with exit code (-?\d{1,10})>\s*\Z")
_RUNNING = re.compile(r"<command (started in detached )?[^<>\n]{0,40}with shellId: ([^\s<>]{1,100})[^<>]{0,600}>\s*\Z")
_REJECTED = re.compile(r"The user rejected this tool call\.?(?: User feedback: )?")
_FRAMING_CHARS = 1000
_DIFF_HEADER = re.compile(r"^diff --git .*\n", re.MULTILINE)


class _LogEvent(NamedTuple):
    """One record of the log. `agent` is set for a subagent's."""

    key: str
    at: float | None
    agent: str | None
    data: Json


class _OpenCall(NamedTuple):
    """A call that has no result yet. `agent` and `shell` are hashes."""

    key: str
    tool: str
    agent: str
    shell: str


class CopilotReader(LogReader):
    def folders(self, project: Path) -> Iterable[Path]:
        return [self.folder / "session-state"]

    def may_hold_logs(self, folder: Path) -> bool:
        return folder.parent == self.folder / "session-state"

    def is_log(self, path: Path) -> bool:
        return path.name == "events.jsonl"

    def origin(self, record: Json, path: Path) -> Origin | None:
        conversation = string(nested(record, "data", "sessionId")) if record.get("type") == "session.start" else None
        directory, version = nested(record, "data", "context", "cwd"), nested(record, "data", "copilotVersion")
        return Origin(conversation, string(directory), version=string(version)) if conversation else None

    def entries(self, record: Json, memory: Json) -> list[Entry] | None:
        kind, data = text_of(record.get("type")), record.get("data")
        if not isinstance(data, dict):
            return None
        agent = string(record.get("agentId")) or string(data.get("parentToolCallId"))
        event = _LogEvent(string(record.get("id")) or digest(record), moment(record), agent, data)
        if kind == "session.info" and data.get("infoType") == "fork":
            return _fork(record, event)
        entries = self._entries_of(kind, event, memory)
        if entries:
            name_source(entries, string(record.get("id")), _model_of(event, memory))
        return entries

    def _entries_of(self, kind: str, event: _LogEvent, memory: Json) -> list[Entry] | None:
        agent, data = event.agent, event.data
        match kind:
            case "session.start" | "session.resume" | "session.context_changed" if not agent:
                if kind == "session.start" and _ID.fullmatch(conversation := text_of(data.get("sessionId"))):
                    memory["conversation"] = conversation
                _note_chosen_model(data.get("selectedModel"), memory)
                return [About(git_branch=string(nested(data, "context", "branch") or data.get("branch")))]
            case "session.model_change" if not agent:
                _note_chosen_model(data.get("newModel"), memory)
            case "user.message":
                return _prompt(event, memory)
            case "assistant.turn_start":
                forget(memory, "reasoning", digest(agent))
                forget(memory, "responses", digest(agent))
            case "assistant.reasoning":
                return [*_separate_reasoning(event, memory)]
            case "assistant.message":
                tokens.note_reply(memory)
                return [*_message(event, memory), *([] if agent or data.get("toolRequests") else self._title(memory))]
            case "session.task_complete":
                return [*_said(event, data.get("summary"))]
            case "tool.execution_complete":
                return list(_answered(event, memory))
            case "permission.completed":
                return _permission_answered(event, memory)
            case "session.usage_record":
                return [tokens.of_request(event.key, event.at, agent, data.get("usage"), memory)]
            case "abort":
                # It also aborts each subagent as it shuts down.
                is_the_users = not agent and data.get("reason") != "autopilot_credit_limit"
                marker = Marker(key=event.key, at=event.at, kind="interruption")
                return [*_interrupted(event, memory), *([marker] if is_the_users else [])]
            case "session.compaction_complete" if data.get("success") is True:
                return [Marker(key=event.key, at=event.at, agent=agent, kind="compaction")]
            case "session.info" if data.get("infoType") == "rewind":
                return [Rewind(key=event.key, at=event.at, is_cut_out=True)]
            case "session.shutdown" if not agent:
                used = tokens.at_shutdown(event.key, event.at, data.get("modelMetrics"), memory)
                return [*_left_running(event, memory), *used, *self._title(memory)]
        return [] if _BOOKKEEPING.match(kind) else None

    def _title(self, memory: Json) -> list[Entry]:
        """The conversation's title, which is not in the log but in a file beside it."""
        with suppress(KeyError, OSError, ValueError):
            workspace = self.folder / "session-state" / memory["conversation"] / "workspace.yaml"
            if found := _NAME.search(workspace.read_text(encoding="utf-8")):
                name = found[1].strip()
                plain = name[1:-1].replace("''", "'") if name.startswith("'") else name
                return [About(title=json.loads(name) if name.startswith('"') else plain)]
        return []


def _note_chosen_model(name: Any, memory: Json) -> None:
    if string(name):
        memory["model"] = None if name == "auto" else name[:200]


def _model_of(event: _LogEvent, memory: Json) -> str | None:
    """The model that the event names. Older versions name only the one that the user chose for the main agent."""
    named = string(event.data.get("model")) or string(nested(event.data, "usage", "model"))
    return named or (None if event.agent else memory.get("model"))


def _fork(record: Json, event: _LogEvent) -> list[Entry]:
    """The parent that the note after a fork's copied events names. The parent's own log has a note in other words."""
    found = _FORKED_FROM.fullmatch(text_of(event.data.get("message"))[:_LONGEST_FORK_NOTE])
    return [Fork(conversation=found[1], record=string(record.get("parentId")), at=event.at)] if found else []


def _prompt(event: _LogEvent, memory: Json) -> list[Entry]:
    """The prompt in a user's message. The client also sends a skill's text, and words of its own, as the user's."""
    source, text = string(event.data.get("source")) or "user", text_of(event.data.get("content"))
    senders = ("user", "agent-") if event.agent else ("user", "command-", "schedule-")
    if not (text.strip() and source.startswith(senders)) or event.data.get("isAutopilotContinuation") is True:
        return []
    is_new_turn = not event.agent and event.data.get("delivery") in (None, "idle")
    prompt = Text(key=event.key, at=event.at, agent=event.agent, kind="prompt", text=text)
    return [*(_left_running(event, memory) if is_new_turn else ()), prompt]


def _reasoning(event: _LogEvent, content: Any, memory: Json) -> Iterator[Text]:
    """The reasoning, unless it was just given. It may stand in an event of its own, and in each chunk of a message."""
    if (text := text_of(content)).strip() and recall(memory, "reasoning", digest(event.agent)) != digest(text.strip()):
        remember(memory, "reasoning", digest(event.agent), digest(text.strip()), most=20)
        yield Text(key=event.key, at=event.at, agent=event.agent, kind="native", text=text)


def _separate_reasoning(event: _LogEvent, memory: Json) -> Iterator[Text]:
    """Reasoning in an event of its own, which may come before or after the message of the same response."""
    for entry in _reasoning(event, event.data.get("content"), memory):
        response = recall(memory, "responses", digest(event.agent)) or [event.key[:100], None]
        remember(memory, "responses", digest(event.agent), response, most=20)
        entry.response = response[0]
        yield entry


def _said(event: _LogEvent, content: Any) -> list[Text]:
    text = text_of(content)
    return [Text(key=event.key, at=event.at, agent=event.agent, kind="said", text=text)] if text.strip() else []


def _message(event: _LogEvent, memory: Json) -> list[Text | Call]:
    entries: list[Text | Call] = [*_reasoning(event, event.data.get("reasoningText"), memory)]
    entries += _said(event, event.data.get("content"))
    entries += [_asked(request, event, memory) for request in objects(event.data.get("toolRequests"))]
    response = _response_of(event, memory)
    for entry in entries:
        entry.response = response
    return entries


def _response_of(event: _LogEvent, memory: Json) -> str:
    """The key of the response's first event. One response may be logged as its reasoning and several chunks."""
    agent, request = digest(event.agent), digest(event.data.get("apiCallId") or event.key)
    first, known_request = recall(memory, "responses", agent) or (None, None)
    if first is None or known_request not in (None, request):
        first = event.key[:100]
    remember(memory, "responses", agent, [first, request], most=20)
    return str(first)


def _asked(request: Json, event: _LogEvent, memory: Json) -> Call:
    tool, arguments = text_of(request.get("name")), as_arguments(request.get("arguments"))
    call_id = text_of(request.get("toolCallId"))
    # Some providers number their calls anew for each subagent, and after a compaction.
    key = digest([event.key, call_id])
    call = call_entry(TOOLS, tool, arguments, key, event.at)
    call.agent, call.call_id = event.agent, call_id
    if tool == "sql" and call.kind == "plan":
        plans.asked(text_of(arguments.get("query")), key, memory)
    is_about_a_shell = tool in (*POLLS, *STOPS)
    # The memory keeps no text of the log's own, so only a name that we know.
    known = "view" if call.kind == "read" else tool
    if known not in TOOLS.specs and not is_about_a_shell:
        known = ""
    shell = digest(str(arguments.get("shellId"))) if is_about_a_shell else ""
    remember(memory, "calls", digest([event.agent, call_id]), [key, known, digest(event.agent), shell])
    return call


def _take(event: _LogEvent, memory: Json) -> _OpenCall | None:
    found = forget(memory, "calls", digest([event.agent, event.data.get("toolCallId")]))
    return _OpenCall(*found) if found else None


def _answered(event: _LogEvent, memory: Json) -> Iterator[Entry]:
    if (call := _take(event, memory)) is None:
        return
    data = event.data
    result = Result(key=call.key, at=event.at, agent=event.agent, failed=data.get("success") is False)
    text = string(nested(data, "error", "message")) or text_of(nested(data, "result", "content"))
    result.output = _GUIDANCE.split(text, maxsplit=1)[0]
    kind = TOOLS.spec(call.tool, {}).kind
    if rejected := result.failed and _REJECTED.match(result.output):
        result.refusal, result.failed, result.output = result.output[rejected.end() :].strip(), False, ""
    elif result.failed:
        pass
    elif kind == "command":
        result.output, result.exit_code = _ending(result.output, data)
        result.is_cut = is_a_preview(result.output)
        running = _RUNNING.search(result.output[-_FRAMING_CHARS:]) if result.exit_code is None else None
        if running and not running[1]:
            remember(memory, "shells", digest(running[2]), call.key)
            return
        result.is_backgrounded = bool(running)
    elif call.shell:
        yield from _polled(call, result, data, memory)
    elif kind == "edit":
        result.edits = _edits_made(call.tool, data)
    elif kind == "agent":
        result.is_backgrounded = result.output.startswith(("Agent started in background", "Agent moved to background"))
    yield result
    if (items := plans.answered(call.key, not result.failed and result.refusal is None, memory)) is not None:
        # Subagents write to their parent's table.
        yield Plan(key=f"{call.key}/plan", at=event.at, items=items)


def _ending(output: str, data: Json) -> tuple[str, int | None]:
    """A command's output without the client's last line, and its exit code."""
    code = whole_number(nested(data, "shellExecution", "exitCode"))
    if ended := _ENDED.search(output, max(0, len(output) - _FRAMING_CHARS)):
        return output[: ended.start()].removesuffix("\n"), int(ended[1]) if code is None else code
    return output, code


def _polled(poll: _OpenCall, answer: Result, data: Json, memory: Json) -> Iterator[Result]:
    """The result of a command that outlasted its own call, if this later call saw it end or stopped it."""
    output, code = _ending(answer.output, data)
    if (code is not None or poll.tool in STOPS) and (key := forget(memory, "shells", poll.shell)):
        is_cut = is_a_preview(output)
        yield Result(key=key, at=answer.at, output=output, exit_code=code, is_backgrounded=code is None, is_cut=is_cut)


def _permission_answered(event: _LogEvent, memory: Json) -> list[Entry]:
    """The result of a call whose permission the user refused. If that ends the turn, the call gets no other."""
    is_refused = nested(event.data, "result", "kind") in ("denied-interactively-by-user", "cancelled")
    if not (is_refused and (call := _take(event, memory))):
        return []
    plans.answered(call.key, False, memory)
    reason = text_of(nested(event.data, "result", "feedback")).strip()
    return [Result(key=call.key, at=event.at, agent=event.agent, refusal=reason)]


def _interrupted(event: _LogEvent, memory: Json) -> Iterator[Result]:
    """A failed result for each open call of an interrupted agent, since the log gives them none."""
    for name, row in memory.get("calls", ()):
        if (call := _OpenCall(*row)).agent == digest(event.agent):
            forget(memory, "calls", name)
            yield Result(key=call.key, at=event.at, agent=event.agent, output="Interrupted", failed=True)


def _left_running(event: _LogEvent, memory: Json) -> list[Entry]:
    """A result for each command whose end the model did not wait for."""
    return [Result(key=key, at=event.at, is_backgrounded=True) for _, key in memory.pop("shells", ())]


def _edits_made(tool: str, completion: Json) -> list[Edit]:
    """The edits that the client says were made. Its diffs drop the root from a path, which `fileEdits` has whole."""
    paths = [text_of(each.get("path")) for each in objects(completion.get("fileEdits"))]
    edits = []
    for diff in _DIFF_HEADER.split(text_of(nested(completion, "result", "detailedContent")))[1:]:
        head, mark, hunks = diff.partition("\n@@")
        names = [line[6:] for line in head.split("\n") if line[:6] in ("--- a/", "+++ b/") and line[6:] != "dev/null"]
        if not (names and mark):
            continue
        path = next((each for each in paths if each.replace("\\", "/").lstrip("/") == names[-1]), f"/{names[-1]}")
        lines = f"@@{hunks}".rstrip("\n").split("\n")
        # It takes the end of a file's last line for one more line, except in `create`.
        if tool != "create" and len(names) == 1 and lines[-1] in ("+", "-"):
            sign, size = lines.pop(), len(lines) - 1
            lines[0] = f"@@ -0,0 +1,{size} @@" if sign == "+" else f"@@ -1,{size} +0,0 @@"
        edits.append(Edit(path, "\n".join(lines)))
    shown = {each.path for each in edits}
    return [*edits, *(Edit(each, "") for each in paths if each and each not in shown)] if edits else []
