"""The tools of both versions of opencode."""

from collections.abc import Sequence

from think_tui.clients.records import string, text_of
from think_tui.clients.tools import Edit, ToolInput, ToolSpec, ToolTable, ToolUse, patch_use, replacement_hunks

_SPECS = {
    "bash": ToolSpec("command", ("command",), directory="workdir"),
    "shell": ToolSpec("command", ("command",), directory="workdir"),
    "read": ToolSpec("read", ("filePath", "path")),
    "webfetch": ToolSpec("read", ("url",)),
    "read_mcp_resource": ToolSpec("read", ("uri",)),
    "list": ToolSpec("search", ("path",)),
    "glob": ToolSpec("search", ("pattern",)),
    "grep": ToolSpec("search", ("pattern",)),
    "websearch": ToolSpec("search", ("query",)),
    "codesearch": ToolSpec("search", ("query",)),
    "lsp": ToolSpec("search", ("filePath",)),
    "edit": ToolSpec("edit", ("filePath", "path")),
    "multiedit": ToolSpec("edit", ("filePath",)),
    "write": ToolSpec("edit", ("filePath", "path")),
    "patch": ToolSpec("edit"),
    "apply_patch": ToolSpec("edit"),
    "todowrite": ToolSpec("plan"),
    "todoread": ToolSpec("plan"),
    "plan_enter": ToolSpec("plan", is_dialog=True),
    "plan_exit": ToolSpec("plan", is_dialog=True),
    "question": ToolSpec("other", ("questions",), is_dialog=True),
    "task": ToolSpec("agent", ("description",)),
    "subagent": ToolSpec("agent", ("description",)),
    "skill": ToolSpec("other", ("name", "id")),
    "execute": ToolSpec("other", ("code",)),
}


class OpencodeTools(ToolTable):
    def describe(self, tool: str, arguments: ToolInput) -> ToolUse:
        use = super().describe(tool, arguments)
        if use.kind == "edit" and string(arguments.get("patchText")):
            patch = patch_use(self.edits(tool, arguments, ()))
            return patch._replace(subject=use.subject or ", ".join(patch.paths))
        return use

    def edits(self, tool: str, arguments: ToolInput, paths: Sequence[str]) -> list[Edit]:
        if patch := string(arguments.get("patchText")):
            from think_tui.clients.patches import in_patch

            return in_patch(patch, "")
        if "content" in arguments:
            from think_tui.clients.diffs import replacement

            return [Edit(path, replacement("", text_of(arguments["content"]))) for path in paths]
        return [Edit(path, replacement_hunks(arguments, "oldString", "newString")) for path in paths]


TOOLS = OpencodeTools(_SPECS)
