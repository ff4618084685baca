"""Copilot CLI's tools."""

import re
from collections.abc import Sequence

from think_tui.clients.records import text_of
from think_tui.clients.tools import Edit, ToolInput, ToolSpec, ToolTable, ToolUse, patch_use, replacement_hunks

_SPECS = {
    "bash": ToolSpec("command", ("command",)),
    "powershell": ToolSpec("command", ("command",)),
    "view": ToolSpec("read", ("path",)),
    "web_fetch": ToolSpec("read", ("url",)),
    "grep": ToolSpec("search", ("pattern",)),
    "rg": ToolSpec("search", ("pattern",)),
    "glob": ToolSpec("search", ("pattern",)),
    "web_search": ToolSpec("search", ("query",)),
    "edit": ToolSpec("edit", ("path",)),
    "create": ToolSpec("edit", ("path",)),
    "str_replace_editor": ToolSpec("edit", ("path",)),
    "apply_patch": ToolSpec("edit"),
    "exit_plan_mode": ToolSpec("plan", ("summary",), is_dialog=True),
    "ask_user": ToolSpec("other", ("message", "question"), is_dialog=True),
    "task": ToolSpec("agent", ("description",)),
    "sql": ToolSpec("other", ("description",)),
    "skill": ToolSpec("other", ("skill",)),
}
# The tools that read from or write to a shell that an earlier call left running, and those that stop one.
POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
STOPS = ("stop_bash", "stop_powershell")
_TODO_TABLES = r"(?i)\btodo(?:s|_deps)\b"


class CopilotTools(ToolTable):
    def spec(self, tool: str, arguments: ToolInput) -> ToolSpec:
        if tool == "str_replace_editor" and arguments.get("command") == "view":
            return self.specs["view"]
        # The model keeps its plan in SQL tables.
        if tool == "sql" and re.search(_TODO_TABLES, text_of(arguments.get("query"))):
            return self.specs["sql"]._replace(kind="plan")
        return super().spec(tool, arguments)

    def describe(self, tool: str, arguments: ToolInput) -> ToolUse:
        if tool != "apply_patch":
            return super().describe(tool, arguments)
        return patch_use(self.edits(tool, arguments, ()))

    def edits(self, tool: str, arguments: ToolInput, paths: Sequence[str]) -> list[Edit]:
        if tool == "apply_patch":
            from think_tui.clients.patches import in_patch

            return in_patch(text_of(arguments.get("input") or arguments.get("patch")), "")
        if "create" in (tool, arguments.get("command")):
            from think_tui.clients.diffs import creation

            return [Edit(path, creation(text_of(arguments.get("file_text")))) for path in paths]
        return [Edit(path, replacement_hunks(arguments, "old_str", "new_str")) for path in paths]


TOOLS = CopilotTools(_SPECS)
