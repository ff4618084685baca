"""Qwen Code's tool calls, their results, and what its log tells later of a command in the background."""

import html
import re
from collections.abc import Iterator
from typing import Any

from think_tui.clients.diffs import hunks_in
from think_tui.clients.entries import Call, Entry, Plan, Result
from think_tui.clients.qwen.tools import TOOLS, unwrapped
from think_tui.clients.reader import PLAN_STATES, call_entry, forget, inside, remember, without_our_notes
from think_tui.clients.records import as_arguments, digest, nested, objects, string, text_of, whole_number
from think_tui.clients.tools import Edit
from think_tui.session.activity import PlanItem
from think_tui.text.json import Json

_END_OF_A_REPORT = re.compile(r"\nError: [^\n]*\nExit Code: (-?\d{1,10}|\(none\))\nSignal: ")
_STARTED = re.compile(r"Background shell started\.\nid: (\w{1,40})")
_OUTPUT_TAIL = re.compile(r"<output-tail truncated=\"\w+\">([^<]*)</output-tail>")
_REFUSAL = "[Operation Cancelled] Reason: User did not allow tool call"


def asked(function: Json, key: str, at: float | None, memory: Json) -> Call:
    tool, arguments = unwrapped(text_of(function.get("name")), as_arguments(function.get("args")))
    call = call_entry(TOOLS, tool, arguments, key, at)
    call.call_id = string(function.get("id")) or key
    remember(
        memory, "calls", digest(function.get("id")), [key, tool[:100], next((each.path for each in call.edits), "")]
    )
    return call


def answered(function: Json, details: Any, at: float | None, memory: Json) -> Iterator[Entry]:
    """The result in a `functionResponse`, and the plan if the call changed it. `details` are the client's own."""
    if not (call := forget(memory, "calls", digest(function.get("id")))):
        return
    key, tool, path = call
    error, shown = nested(function, "response", "error"), nested(details, "resultDisplay")
    text = text_of(error or nested(function, "response", "output"))
    result = Result(key=key, at=at, output=text, failed=bool(error) or nested(details, "status") == "error")
    if text.startswith(_REFUSAL):
        result.refusal, result.failed, result.output = "", False, ""
    elif tool in ("run_shell_command", "monitor"):
        _end_command(result, shown, memory)
    elif not result.failed:
        result.output = without_our_notes(text, gap=r"\n\n?")
        result.is_backgrounded = nested(shown, "executionMode") == "background"
        if path and (hunks := hunks_in(text_of(nested(shown, "fileDiff")))):
            result.edits = [Edit(path, hunks)]
    yield result
    if nested(shown, "type") == "todo_list" and not result.failed:
        todos = [(text_of(each.get("content")), text_of(each.get("status"))) for each in objects(shown.get("todos"))]
        items = [PlanItem(text, PLAN_STATES.get(state, "pending")) for text, state in todos if text]
        yield Plan(key=f"{key}/plan", at=at, items=items)


def _end_command(result: Result, shown: Any, memory: Json) -> None:
    text = result.output
    if started := _STARTED.match(text):
        result.is_backgrounded, result.output = True, "Sent to the background."
        remember(memory, "background", digest(started[1]), result.key, most=32)
    elif nested(shown, "type") == "shell_result":
        result.exit_code = whole_number(shown.get("exitCode"))
        result.output = "\n".join(filter(None, (text_of(shown.get(name)) for name in ("output", "error"))))
        result.is_cut = shown.get("truncated") is True
    # A subagent's log has only the report that its model got, as has an older one. A command may print the same words.
    elif text.startswith("Command: ") and (ends := list(_END_OF_A_REPORT.finditer(text))):
        result.exit_code = whole_number(ends[-1][1])
        result.output = text[: ends[-1].start()].partition("\nOutput: ")[2].removeprefix("(empty)")


def notified(text: str, at: float | None, memory: Json) -> Iterator[Result]:
    """The end of each background command that the text has a notification of."""
    for notification in text.split("<task-notification>")[1:] if memory.get("background") else ():
        code = whole_number(inside(notification, "exit-code"))
        if code is not None and (key := forget(memory, "background", digest(inside(notification, "task-id")))):
            tail = _OUTPUT_TAIL.search(notification)
            output = html.unescape(tail[1]) if tail else ""
            yield Result(key=key, at=at, output=output, exit_code=code, is_backgrounded=True, is_later_news=True)
