"""Qwen Code's tools."""

from collections.abc import Sequence
from typing import Any

from think_tui.clients.records import as_arguments, string
from think_tui.clients.tools import Edit, ToolInput, ToolSpec, ToolTable, replacement_hunks

_SPECS = {
    "run_shell_command": ToolSpec("command", ("command",), directory="directory"),
    "monitor": ToolSpec("command", ("command",), directory="directory"),
    "read_file": ToolSpec("read", ("file_path", "absolute_path")),
    "read_many_files": ToolSpec("read", ("paths",)),
    "read_mcp_resource": ToolSpec("read", ("uri",)),
    "web_fetch": ToolSpec("read", ("url",)),
    "list_directory": ToolSpec("search", ("path",)),
    "glob": ToolSpec("search", ("pattern",)),
    "grep_search": ToolSpec("search", ("pattern",)),
    "web_search": ToolSpec("search", ("query",)),
    "tool_search": ToolSpec("search", ("query",)),
    "lsp": ToolSpec("search", ("filePath", "query")),
    "edit": ToolSpec("edit", ("file_path",)),
    "write_file": ToolSpec("edit", ("file_path",)),
    "notebook_edit": ToolSpec("edit", ("notebook_path",)),
    "todo_write": ToolSpec("plan"),
    "enter_plan_mode": ToolSpec("plan", is_dialog=True),
    "exit_plan_mode": ToolSpec("plan", ("plan",), is_dialog=True),
    "ask_user_question": ToolSpec("other", ("questions",), is_dialog=True),
    "agent": ToolSpec("agent", ("description",)),
    "task": ToolSpec("agent", ("description",)),
    "skill": ToolSpec("other", ("skill",)),
}


class QwenTools(ToolTable):
    def edits(self, tool: str, arguments: ToolInput, paths: Sequence[str]) -> list[Edit]:
        new = {"write_file": "content", "notebook_edit": "new_source"}.get(tool, "new_string")
        return [Edit(path, replacement_hunks(arguments, "old_string", new)) for path in paths]


def unwrapped(tool: str, arguments: ToolInput) -> tuple[str, dict[str, Any]]:
    """The tool that a call really goes to, with its arguments. Tools behind the search step go through `tool_call`."""
    if tool == "tool_call" and (inner := string(arguments.get("name"))):
        return inner, as_arguments(arguments.get("arguments"))
    return tool, dict(arguments)


TOOLS = QwenTools(_SPECS)
