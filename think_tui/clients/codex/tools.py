"""What a call of each of Codex's tools is, in our words."""

import posixpath
import re
from typing import Any, Literal

from think_tui.clients import patches
from think_tui.clients.entries import Call, Plan
from think_tui.clients.records import as_arguments, command_line, nested, objects, string
from think_tui.session.activity import CallKind, PlanItem

SHELLS = ("exec_command", "shell", "shell_command", "local_shell_call", "container.exec", "unified_exec")
_KINDS: dict[str, CallKind] = {
    "update_plan": "plan",
    **dict.fromkeys(("view_image", "read_file", "list_dir", "read_mcp_resource"), "read"),
    **dict.fromkeys(("grep_files", "web_search_call", "web__run", "tool_search_call"), "search"),
    **dict.fromkeys(("spawn_agent", "wait_agent", "close_agent", "resume_agent", "interrupt_agent"), "agent"),
    **dict.fromkeys(("send_input", "send_message", "followup_task", "list_agents"), "agent"),
}
_TELLING = ("pattern", "query", "path", "file_path", "dir_path", "url", "uri", "task_name", "message", "explanation")
_STATES: dict[str, Literal["active", "done"]] = {"in_progress": "active", "completed": "done"}
_SHELL_PATCH = re.compile(r"\bapply_?patch\b[^\n]{0,40}\n?\*\*\* Begin Patch")
_BEFORE_PATCH = re.compile(r"\s*(?:cd ([^\n&;]+)&&\s*)?")


def describe(tool: str, given: Any, call_id: str, at: float | None, directory: str) -> Call:
    arguments = as_arguments(given)
    call = Call(key=call_id, at=at, tool=tool, call_id=call_id, arguments=arguments)
    if tool in SHELLS:
        _as_command(call, posixpath.join(directory, string(arguments.get("workdir")) or ""))
    elif tool == "apply_patch":
        call.kind = "edit"
        call.edits = patches.in_patch(string(arguments.get("input") or arguments.get("patch")) or "", directory)
    elif tool == "exec":
        call.subject = string(given) or ""
    else:
        call.kind = "other" if tool.startswith("mcp__") else _KINDS.get(tool) or _KINDS.get(_bare(tool), "other")
        call.is_dialog = tool.startswith("request_user_input")
        telling = [*map(arguments.get, _TELLING), *(each.get("q") for each in objects(arguments.get("search_query")))]
        telling += [each.get("question") for each in objects(arguments.get("questions"))]
        call.subject = next(filter(string, telling), None) or ""
    if call.kind == "edit":
        call.subject = call.edits[0].path if call.edits else ""
    return call


def plan_in(call: Call) -> list[Plan]:
    if call.kind != "plan" or not isinstance(steps := nested(call.arguments, "plan"), list):
        return []
    items = [
        PlanItem(text, _STATES.get(str(step.get("status")), "pending"))
        for step in objects(steps)
        if (text := string(step.get("step")))
    ]
    return [Plan(key=call.key, at=call.at, items=items)]


def _bare(tool: str) -> str:
    return tool.rpartition("__")[2]


def _as_command(call: Call, directory: str) -> None:
    """Codex applies a patch itself when that is all that the command does."""
    command = call.arguments.get("cmd") or call.arguments.get("command")
    call.kind, call.subject = "command", command_line(command)
    if not (found := _SHELL_PATCH.search(call.subject)):
        return
    is_bare = isinstance(command, list) and command[0] in ("apply_patch", "applypatch")
    patch = str(command[-1]) if is_bare and command else call.subject
    before = _BEFORE_PATCH.fullmatch(call.subject, 0, found.start())
    if before and before[1]:
        directory = posixpath.join(directory, before[1].strip("'\" "))
    call.edits = patches.in_patch(patch, directory)
    if before and len(call.subject.partition("\n*** End Patch")[2].split()) <= 1:
        call.kind = "edit"
