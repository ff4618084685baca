"""Claude Code's tools."""

from collections.abc import Sequence

from think_tui.clients.records import string
from think_tui.clients.tools import Edit, ToolInput, ToolSpec, ToolTable, replacement_hunks

_SPECS = {
    "Bash": ToolSpec("command", ("command",)),
    "PowerShell": ToolSpec("command", ("command",)),
    "Monitor": ToolSpec("command", ("command",)),
    "Read": ToolSpec("read", ("file_path",)),
    "NotebookRead": ToolSpec("read", ("notebook_path",)),
    "WebFetch": ToolSpec("read", ("url",)),
    "LS": ToolSpec("search", ("path",)),
    "Grep": ToolSpec("search", ("pattern",)),
    "Glob": ToolSpec("search", ("pattern",)),
    "WebSearch": ToolSpec("search", ("query",)),
    "ToolSearch": ToolSpec("search", ("query",)),
    "Edit": ToolSpec("edit", ("file_path",)),
    "MultiEdit": ToolSpec("edit", ("file_path",)),
    "Write": ToolSpec("edit", ("file_path",)),
    "NotebookEdit": ToolSpec("edit", ("notebook_path",)),
    "TodoWrite": ToolSpec("plan"),
    "TaskCreate": ToolSpec("plan", ("subject",)),
    "TaskUpdate": ToolSpec("plan", ("subject",)),
    "TaskList": ToolSpec("plan"),
    "TaskGet": ToolSpec("plan"),
    "EnterPlanMode": ToolSpec("plan", is_dialog=True),
    "ExitPlanMode": ToolSpec("plan", ("plan",), is_dialog=True),
    "AskUserQuestion": ToolSpec("other", ("questions",), is_dialog=True),
    "Task": ToolSpec("agent", ("description",)),
    "Agent": ToolSpec("agent", ("description",)),
    "Skill": ToolSpec("other", ("skill",)),
}


class ClaudeTools(ToolTable):
    def edits(self, tool: str, arguments: ToolInput, paths: Sequence[str]) -> list[Edit]:
        return [Edit(path, _hunks(arguments)) for path in paths]


def runs_in_background(tool: str, arguments: ToolInput) -> bool:
    """Whether a shell call returns while its command still runs."""
    return tool == "Monitor" or arguments.get("run_in_background") is True


def _hunks(arguments: ToolInput) -> str:
    from think_tui.clients.diffs import replacement

    if arguments.get("edit_mode") == "delete":
        return ""
    if whole := string(arguments.get("content")) or string(arguments.get("new_source")):
        return replacement("", whole)
    return replacement_hunks(arguments, "old_string", "new_string")


TOOLS = ClaudeTools(_SPECS)
