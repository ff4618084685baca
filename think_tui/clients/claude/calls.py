"""Claude Code's tool calls, their results, and the plan that they change."""

import re
from collections.abc import Iterator
from typing import Any

from think_tui.clients.claude import background
from think_tui.clients.claude.tools import TOOLS, runs_in_background
from think_tui.clients.diffs import creation, replacement
from think_tui.clients.entries import Call, Entry, Plan, Result
from think_tui.clients.reader import (
    PLAN_STATES,
    call_entry,
    clipped,
    forget,
    inside,
    is_a_preview,
    remember,
    without_blocks,
)
from think_tui.clients.records import as_arguments, moment, nested, objects, string, text_of, whole_number
from think_tui.clients.tools import Edit
from think_tui.session.activity import PlanItem
from think_tui.text.diff_notes import ADDED, DELETED
from think_tui.text.json import Json

_REMINDER = re.compile("system-reminder")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})(?:\n|$)")
_REFUSAL = re.compile(
    r"The user doesn't want to (?:proceed with this tool use|take this action)"
    r"|Permission for this tool use was denied\. The tool use was rejected"
)
_REASON = re.compile(r"(?:[Tt]he user said|reason for the rejection):\s*")
_BACKGROUNDED = re.compile(r"Command (?:running in background|was manually backgrounded|was moved to the background)")
_CUT_SHORT = re.compile(
    r"^(?:\[Request interrupted by user|Command timed out after|<error>Command was aborted)", re.MULTILINE
)
_FOLDER_RESET = "Shell cwd was reset to "
_CREATED = re.compile(r"Task #(\w+) created")
_MOST_ITEMS = 100
_LONGEST_ITEM = 300


def asked(block: Json, key: str, at: float | None, memory: Json) -> Call:
    """The entry for a `tool_use` block. What its result will need is kept in the memory."""
    tool, arguments = text_of(block.get("name")), as_arguments(block.get("input"))
    call = call_entry(TOOLS, tool, arguments, key, at)
    background.note_call(call, memory)
    # A server's shell may answer a failed command with no error, so its exit code stays unknown.
    if call.kind == "command" and tool in TOOLS.specs:
        remember(memory, "commands", key, "background" if runs_in_background(tool, arguments) else "foreground")
    _note_plan_change(tool, arguments, key, memory)
    return call


def answered(block: Json, record: Json, agent: str | None, memory: Json) -> Iterator[Entry]:
    """The result in a `tool_result` block, and the plan if the call changed it."""
    key, details = str(block.get("tool_use_id")), record.get("toolUseResult")
    text = without_blocks(text_of(block.get("content")), _REMINDER)
    if text.strip() == "(Bash completed with no output)":
        text = ""
    if text.startswith("<tool_use_error>"):
        text = inside(text, "tool_use_error")
    result = Result(key=key, at=moment(record), agent=agent, output=text, failed=block.get("is_error") is True)
    result.seconds = _seconds(details)
    result.is_backgrounded = nested(details, "status") == "async_launched"
    shell = forget(memory, "commands", key)
    if result.failed and _is_refusal(text, record):
        reason = _REASON.split(text, maxsplit=1)[1:]
        result.refusal = "".join(reason).partition("\n\nNote: The user's next message")[0].strip()
        result.failed, result.output = False, ""
    elif shell:
        _end_command(result, shell == "background", details)
        if result.is_backgrounded:
            background.note_start(result, details, memory)
    elif not result.failed:
        result.edits = _made(details)
    yield result
    yield from background.read_by(result, memory)
    yield from _changed_plan(result, details, memory)


def _is_refusal(text: str, record: Json) -> bool:
    """Whether the user rejected the call.

    The client has the same words for a call that a rule or a hook denied, and for one that was stopped as it ran.
    """
    source = string(nested(record, "permissionDecision", "source")) or "user"
    is_stopped = "this call was stopped while running" in text
    return bool(_REFUSAL.match(text)) and not source.startswith(("config", "hook")) and not is_stopped


def _end_command(result: Result, is_background: bool, details: Any) -> None:
    if code := _EXIT_CODE.match(result.output) if result.failed else None:
        result.output = result.output[code.end() :]
    result.output = (
        result.output.rpartition(_FOLDER_RESET)[0] if _FOLDER_RESET in result.output[-500:] else result.output
    )
    result.is_cut = is_a_preview(result.output)
    result.hidden_failure = string(nested(details, "hiddenRunFailure"))
    result.edits = _made_by_command(nested(details, "bashEditDiff"))
    if nested(details, "interrupted") is True or (result.failed and _CUT_SHORT.search(result.output)):
        # The code is that of the signal, and says nothing of the command.
        result.failed = True
    elif result.failed:
        result.exit_code = int(code[1]) if code else None
    elif is_background or nested(details, "backgroundTaskId") or _BACKGROUNDED.match(result.output):
        result.is_backgrounded = True
    elif not nested(details, "returnCodeInterpretation"):
        # That is set where the client excuses a code other than 0, such as grep's for no match.
        result.exit_code = 0


def _seconds(details: Any) -> float | None:
    if not isinstance(details, dict):
        return None
    for name, per_second in (("totalDurationMs", 1000), ("durationMs", 1000), ("durationSeconds", 1)):
        value = details.get(name)
        if value is not None and isinstance(value, int | float) and 0 <= value < 1e12:
            return value / per_second
    return None


def _made(details: Any) -> list[Edit]:
    """The edits that the client says were made."""
    if (notebook := string(nested(details, "notebook_path"))) and "old_source" in details:
        cell = "" if details.get("edit_mode") == "insert" else text_of(details["old_source"])
        new = "" if details.get("edit_mode") == "delete" else text_of(details.get("new_source"))
        return [Edit(notebook, replacement(cell, new))]
    if not (path := string(nested(details, "filePath"))):
        return []
    if hunks := _hunks(details.get("structuredPatch")):
        return [Edit(path, hunks)]
    if details.get("type") == "create":
        return [Edit(path, creation(text_of(details.get("content"))))]
    if details.get("type") == "update" and (old := string(details.get("originalFile"))):
        return [Edit(path, replacement(old, text_of(details.get("content"))))]
    return []


def _made_by_command(diff: Any) -> list[Edit]:
    """The client's own diff of a command. It has hunks for the first few files, and only names the rest."""
    if not isinstance(diff, dict):
        return []
    hunks: dict[str, str] = {}
    for name, note in (("changedFiles", ""), ("createdFiles", ADDED), ("deletedFiles", DELETED)):
        hunks |= dict.fromkeys(filter(string, diff[name]), note) if isinstance(diff.get(name), list) else {}
    for file in objects(diff.get("files")):
        if path := string(file.get("filePath")):
            note = ADDED if file.get("created") else DELETED if file.get("deleted") else ""
            hunks[path] = _hunks(file.get("hunks"), note) or note
    return [Edit(*each) for each in hunks.items()]


def _hunks(structured: Any, note: str = "") -> str:
    """The client's hunks as text. Those of a file that `note` says is new or gone get the header that tells so."""
    lines = []
    for hunk in objects(structured):
        place = [whole_number(hunk.get(name)) for name in ("oldStart", "oldLines", "newStart", "newLines")]
        place = [0, 0, *place[2:]] if note == ADDED else [*place[:2], 0, 0] if note == DELETED else place
        lines.append("@@ -{},{} +{},{} @@".format(*place) if None not in place else "@@")
        if isinstance(hunk.get("lines"), list):
            lines += [each for each in hunk["lines"] if isinstance(each, str)]
    return "\n".join(lines)


def _note_plan_change(tool: str, arguments: Json, key: str, memory: Json) -> None:
    """Keep a change to the plan until its call's result comes, since the client may turn it down."""
    if tool == "TodoWrite":
        todos = objects(arguments.get("todos"))[:_MOST_ITEMS]
        remember(memory, "plan_calls", key, [tool, [_task(each, "content") for each in todos]], most=4)
    elif tool in ("TaskCreate", "TaskUpdate"):
        remember(memory, "task_calls", key, [tool, _task(arguments, "subject")], most=_MOST_ITEMS)


def _changed_plan(result: Result, details: Any, memory: Json) -> list[Entry]:
    call = forget(memory, "plan_calls", result.key) or forget(memory, "task_calls", result.key)
    if not call or result.failed or result.refusal is not None or nested(details, "success") is False:
        return []
    tool, change = call
    tasks: list[Json] = memory.get("tasks", [])
    if tool == "TodoWrite":
        tasks = change
    elif tool == "TaskCreate":
        told = _CREATED.match(result.output)
        change["id"] = str(nested(details, "task", "id") or (told and told[1]))[:40]
        # The client starts a new list once the last is done.
        earlier = [] if all(each["status"] == "completed" for each in tasks) else tasks
        tasks = memory["tasks"] = [*(each for each in earlier if each["id"] != change["id"]), change][-_MOST_ITEMS:]
    elif task := next((each for each in tasks if each["id"] == change["id"]), None):
        task.update({name: value for name, value in change.items() if value})
        tasks = memory["tasks"] = [each for each in tasks if each["status"] != "deleted"]
    else:
        return []
    items = [PlanItem(each["text"], PLAN_STATES.get(each["status"], "pending")) for each in tasks if each["text"]]
    return [Plan(key=f"{result.key}/plan", at=result.at, agent=result.agent, items=items)]


def _task(fields: Json, name: str) -> Json:
    text = clipped(text_of(fields.get(name)), _LONGEST_ITEM)
    return {"id": str(fields.get("taskId", ""))[:40], "text": text, "status": text_of(fields.get("status"))[:20]}
