"""Gemini CLI's tool calls. Each is logged again, whole, as it moves on."""

import re
from collections.abc import Iterator
from typing import Literal

from think_tui.clients.diffs import hunks_in
from think_tui.clients.edit import Edit
from think_tui.clients.entries import Entry, Plan, Result
from think_tui.clients.framing import without_blocks
from think_tui.clients.gemini.tools import ENDED, TOOLS
from think_tui.clients.reader import call_entry
from think_tui.clients.records import as_arguments, digest, moment, nested, objects, string, text_of
from think_tui.session.activity import PlanItem
from think_tui.text.json import Json

_STATES: dict[str, Literal["active", "done"]] = {"in_progress": "active", "completed": "done"}
_HOOK_CONTEXT = re.compile("hook_context")
_UNTRUSTED = re.compile(r"^</?untrusted_context>(?:\n|$)", re.MULTILINE)
_REFUSAL = re.compile(r"\[Operation Cancelled\] (?:Reason: )?User (?:denied execution|did not allow tool call)")
_BACKGROUNDED = re.compile("Command (?:moved to|is running in) background")
_CUT_SHORT = re.compile("Command was (?:automatically )?cancelled")
# The lines that follow a command's output, from the last back.
_TRAILER = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code", "Error")


def entries(call: Json, at: float | None) -> Iterator[Entry]:
    key = string(call.get("id")) or digest(call.get("args"))
    tool, arguments = text_of(call.get("name")), as_arguments(call.get("args"))
    # The call's own timestamp is when it ended, so it takes its message's.
    asked = call_entry(TOOLS, tool, arguments, key, at)
    yield asked
    if call.get("status") not in ENDED:
        return
    result = Result(key=key, at=moment(call) or at, output=_output(call), failed=call["status"] != "success")
    if result.failed and _REFUSAL.match(result.output):
        result.refusal, result.failed, result.output = "", False, ""
    elif asked.kind == "command":
        _end_command(result, arguments)
    elif asked.kind == "edit" and not result.failed:
        hunks = hunks_in(text_of(nested(call, "resultDisplay", "fileDiff")))
        if hunks and (path := string(nested(call, "resultDisplay", "filePath")) or asked.subject):
            result.edits = [Edit(path, hunks)]
    yield result
    if tool == "write_todos" and call["status"] == "success":
        todos = [
            (text_of(each.get("description")), text_of(each.get("status"))) for each in objects(arguments.get("todos"))
        ]
        items = [
            PlanItem(text, _STATES.get(status, "pending")) for text, status in todos if text and status != "cancelled"
        ]
        yield Plan(key=f"{key}/plan", at=result.at, items=items)


def _output(call: Json) -> str:
    responses = [nested(each, "functionResponse", "response") for each in objects(call.get("result"))]
    text = text_of([nested(each, "output") or nested(each, "error") for each in responses])
    return _UNTRUSTED.sub("", without_blocks(text, _HOOK_CONTEXT)).rstrip() or text_of(call.get("resultDisplay"))


def _end_command(result: Result, arguments: Json) -> None:
    if not result.failed and (arguments.get("is_background") is True or _BACKGROUNDED.match(result.output)):
        result.is_backgrounded = True
        return
    if _CUT_SHORT.match(result.output):
        result.failed = True
        return
    text, told = result.output, {}
    for name in _TRAILER:
        rest, _, line = text.rpartition("\n")
        # An `Error:` line of the command's own is told apart only in the older form, which always has one.
        if line.startswith(f"{name}: ") and (name != "Error" or line == "Error: (none)"):
            text, told[name] = rest, line[len(name) + 2 :]
    if text.startswith("Command: "):
        text = "Output: " + text.partition("\nOutput: ")[2]
    is_whole = text.startswith("Output: ") or "Process Group PGID" in told
    result.output = "" if text == "Output: (empty)" else text.removeprefix("Output: ")
    if re.fullmatch(r"-?\d{1,10}", told.get("Exit Code", "")):
        result.exit_code = int(told["Exit Code"])
        result.failed |= result.exit_code != 0
    elif told.get("Signal", "0") not in ("0", "(none)"):
        result.failed = True
    elif is_whole and not result.failed and "Exit Code" not in told:
        # Newer versions name only a code other than 0.
        result.exit_code = 0
