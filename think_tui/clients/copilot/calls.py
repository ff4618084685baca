"""Copilot CLI's tool calls and their results."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from think_tui.clients.copilot import plans
from think_tui.clients.copilot.tools import POLLS, STOPS, TOOLS
from think_tui.clients.edit import Edit
from think_tui.clients.entries import Call, Entry, Plan, Result
from think_tui.clients.reader import call_entry
from think_tui.clients.recall import forget, remember
from think_tui.clients.records import as_arguments, digest, nested, objects, string, text_of, whole_number
from think_tui.text.json import Json

_GUIDANCE = re.compile(r'\n\nTool "[^"\n]{1,200}" \w{1,20}\. Additional guidance from \w{1,40} hooks:\n')
_ENDED = re.compile(r"<(?:shellId: [^<>\n]{1,100} completed|exited) with exit code (-?\d{1,10})>\s*\Z")
_RUNNING = re.compile(r"<command (started in detached )?[^<>\n]{0,40}with shellId: ([^\s<>]{1,100})[^<>]{0,600}>\s*\Z")
_REJECTED = re.compile(r"The user rejected this tool call\.?(?: User feedback: )?")
_FRAMING_CHARS = 1000
_DIFF_HEADER = re.compile(r"^diff --git .*\n", re.MULTILINE)


class Event(NamedTuple):
    """`agent` is set for a subagent's."""

    key: str
    at: float | None
    agent: str | None
    data: Json


class _Open(NamedTuple):
    """A call that has no result yet. `agent` and `shell` are hashes."""

    key: str
    tool: str
    agent: str
    shell: str


def asked(request: Json, event: Event, memory: Json) -> Call:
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


def _take(event: Event, memory: Json) -> _Open | None:
    found = forget(memory, "calls", digest([event.agent, event.data.get("toolCallId")]))
    return _Open(*found) if found else None


def answered(event: Event, memory: Json) -> Iterator[Entry]:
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
    code = whole_number(nested(data, "shellExecution", "exitCode"))
    if ended := _ENDED.search(output, max(0, len(output) - _FRAMING_CHARS)):
        return output[: ended.start()].removesuffix("\n"), int(ended[1]) if code is None else code
    return output, code


def _polled(poll: _Open, answer: Result, data: Json, memory: Json) -> Iterator[Result]:
    """A command that outlasted its call ends in a later one."""
    output, code = _ending(answer.output, data)
    if (code is not None or poll.tool in STOPS) and (key := forget(memory, "shells", poll.shell)):
        yield Result(key=key, at=answer.at, output=output, exit_code=code, is_backgrounded=code is None)


def decided(event: Event, memory: Json) -> list[Entry]:
    """The user's answer to a request for permission. If it ends the turn, the call gets no result of its own."""
    is_refused = nested(event.data, "result", "kind") in ("denied-interactively-by-user", "cancelled")
    if not (is_refused and (call := _take(event, memory))):
        return []
    plans.answered(call.key, False, memory)
    reason = text_of(nested(event.data, "result", "feedback")).strip()
    return [Result(key=call.key, at=event.at, agent=event.agent, refusal=reason)]


def cut_short(event: Event, memory: Json) -> Iterator[Result]:
    """An interruption leaves its agent's calls without a result."""
    for name, row in memory.get("calls", ()):
        if (call := _Open(*row)).agent == digest(event.agent):
            forget(memory, "calls", name)
            yield Result(key=call.key, at=event.at, agent=event.agent, output="Interrupted", failed=True)


def left_running(event: Event, memory: Json) -> list[Entry]:
    """The commands whose end the model did not wait for."""
    return [Result(key=key, at=event.at, is_backgrounded=True) for _, key in memory.pop("shells", ())]


def _edits_made(tool: str, completion: Json) -> list[Edit]:
    """Its diffs drop the root from a path, which `fileEdits` has whole."""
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
