"""opencode's tool calls. Each is one part, which is written over as the call moves on."""

import re
from collections.abc import Iterator
from typing import Any

from think_tui.clients.diffs import creation, hunks_in
from think_tui.clients.entries import Call, Plan, Result
from think_tui.clients.opencode.tools import TOOLS
from think_tui.clients.reader import PLAN_STATES, call_entry, inside, without_blocks, without_our_notes
from think_tui.clients.records import as_arguments, nested, objects, string, text_of, whole_number
from think_tui.clients.tools import Edit
from think_tui.session.activity import PlanItem
from think_tui.text.diff_notes import MOVED_TO
from think_tui.text.json import Json

_REFUSAL = re.compile(
    r"(?:Error: )?The user (?:dismissed this question|rejected permission to use this specific tool call"
    r"(?: with the following feedback: (.*))?)",
    re.DOTALL,
)
_REMINDER = re.compile("system-reminder")
_CUT_SHORT = re.compile(r"\n\n<((?:shell|bash)_metadata)>\n([^<]*)\n</\1>\s*\Z")
_LATEST_MILLISECOND = 1e14


def seconds(milliseconds: Any) -> float | None:
    is_time = type(milliseconds) in (int, float) and 0 < milliseconds < _LATEST_MILLISECOND
    return milliseconds / 1000 if is_time else None


def began(part: Json) -> float | None:
    """When a part began: the earliest of its times.

    A call's own start moves while it runs, and a forked session's rows are all as new as the fork.
    """
    times = (part.get("created"), nested(part, "time", "start"), nested(part, "state", "time", "start"))
    return min(filter(None, map(seconds, times)), default=None)


def is_under_way(part: Json) -> bool:
    return nested(part, "state", "status") in ("pending", "running")


def call(part: Json) -> Call:
    tool, arguments = text_of(part.get("tool")), as_arguments(nested(part, "state", "input"))
    asked = call_entry(TOOLS, tool, arguments, part["id"], began(part))
    asked.call_id = string(part.get("callID")) or part["id"]
    if tool == "invalid":
        # It stands in for a call of an unknown tool, or with arguments that do not parse.
        asked.tool, asked.arguments = string(arguments.get("tool")) or tool, {}
    return asked


def result(part: Json) -> Result | None:
    state, tool = part.get("state"), text_of(part.get("tool"))
    if not isinstance(state, dict) or state.get("status") not in ("completed", "error"):
        return None
    start, end = (seconds(nested(state, "time", name)) for name in ("start", "end"))
    arguments = as_arguments(state.get("input"))
    kind = TOOLS.spec(tool, arguments).kind
    has_failed, details = state["status"] == "error", state.get("metadata")
    printed = text_of(nested(details, "output")).rstrip()
    output = text_of(state.get("error")) if has_failed else without_our_notes(text_of(state.get("output")), printed)
    ended = Result(key=part["id"], at=end, output=output, failed=has_failed or tool == "invalid")
    ended.seconds = end - start if start and end else None
    if has_failed:
        if refusal := _REFUSAL.match(output):
            ended.refusal, ended.failed, ended.output = (refusal[1] or "").strip(), False, ""
        elif kind == "command" and printed:
            ended.output = f"{printed}\n{output}"
    elif kind == "command":
        _end_command(ended, nested(details, "exit"))
        ended.is_backgrounded = nested(details, "background") is True
    elif kind == "agent":
        ended.is_backgrounded = nested(details, "background") is True
        ended.output = inside(output, "task_result") or output
    elif tool == "read":
        ended.output = without_blocks(output, _REMINDER)
        if ended.output.startswith("<path>") and "\n<content>\n" in ended.output:
            ended.output = ended.output.partition("\n<content>\n")[2].removesuffix("\n</content>")
    elif kind == "edit":
        ended.edits = _made(arguments, details)
    return ended


def plans(part: Json, ended: Result) -> Iterator[Plan]:
    if part.get("tool") == "todowrite" and nested(part, "state", "status") == "completed":
        todos = objects(nested(part, "state", "input", "todos"))
        named = [(text_of(each.get("content")), text_of(each.get("status"))) for each in todos]
        items = [
            PlanItem(text, PLAN_STATES.get(state, "pending")) for text, state in named if text and state != "cancelled"
        ]
        yield Plan(key=f"{ended.key}/plan", at=ended.at, items=items)


def _end_command(ended: Result, code: Any) -> None:
    if cut := _CUT_SHORT.search(ended.output):
        ended.output, ended.failed = f"{ended.output[: cut.start()].rstrip()}\n{cut[2]}", True
    elif (code := whole_number(code)) is not None:
        ended.exit_code, ended.failed = code, code != 0
    if ended.output.partition("\n")[0] == "(no output)":
        ended.output = ended.output.partition("\n")[2]


def _made(arguments: Json, details: Any) -> list[Edit]:
    """The edits that the client says were made. Of a file that `write` replaced, the log has only the new text."""
    edits = []
    for file in objects(nested(details, "files")):
        if path := string(file.get("filePath")):
            if moved := string(file.get("movePath")):
                edits.append(Edit(path, MOVED_TO + moved))
            edits.append(Edit(moved or path, hunks_in(text_of(file.get("patch") or file.get("diff")))))
    path = string(nested(details, "filediff", "file")) or string(nested(details, "filepath"))
    if path := path or string(arguments.get("filePath")) or string(arguments.get("path")):
        if hunks := hunks_in(text_of(nested(details, "diff"))):
            edits.append(Edit(path, hunks))
        elif nested(details, "exists") is False:
            edits.append(Edit(path, creation(text_of(arguments.get("content")))))
    return edits
