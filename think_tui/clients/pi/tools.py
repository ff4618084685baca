"""pi's tools."""

from collections.abc import Sequence

from think_tui.clients.records import text_of
from think_tui.clients.tools import Edit, ToolInput, ToolSpec, ToolTable, ToolUse, replacement_hunks

_SPECS = {
    "bash": ToolSpec("command", ("command",)),
    "powershell": ToolSpec("command", ("command",)),
    "read": ToolSpec("read", ("path",)),
    "read_mcp_resource": ToolSpec("read", ("uri",)),
    "ls": ToolSpec("search", ("path",)),
    "grep": ToolSpec("search", ("pattern",)),
    "find": ToolSpec("search", ("pattern",)),
    "tool_search": ToolSpec("search", ("query",)),
    "edit": ToolSpec("edit", ("path",)),
    "write": ToolSpec("edit", ("path",)),
    "codemode": ToolSpec("other", ("code", "input")),
    # The name under which our extension reports another extension's dialog.
    "question": ToolSpec("other", ("title",), is_dialog=True),
}


class PiTools(ToolTable):
    def describe(self, tool: str, arguments: ToolInput) -> ToolUse:
        use = super().describe(tool, arguments)
        # pi takes `@file` for `file`, as in a prompt.
        return use._replace(paths=[each.removeprefix("@") for each in use.paths])

    def edits(self, tool: str, arguments: ToolInput, paths: Sequence[str]) -> list[Edit]:
        if tool == "write":
            from think_tui.clients.diffs import replacement

            return [Edit(path, replacement("", text_of(arguments.get("content")))) for path in paths]
        return [Edit(path, replacement_hunks(arguments, "oldText", "newText")) for path in paths]


TOOLS = PiTools(_SPECS)
