"""Gemini CLI's tools."""

from collections.abc import Sequence

from think_tui.clients.records import text_of
from think_tui.clients.tools import Edit, ToolInput, ToolSpec, ToolTable

_SPECS = {
    "run_shell_command": ToolSpec("command", ("command",), directory="dir_path"),
    "read_file": ToolSpec("read", ("file_path", "absolute_path")),
    "read_many_files": ToolSpec("read", ("include", "paths")),
    "web_fetch": ToolSpec("read", ("url", "prompt")),
    "list_directory": ToolSpec("search", ("dir_path", "path")),
    "glob": ToolSpec("search", ("pattern",)),
    "grep_search": ToolSpec("search", ("pattern",)),
    "search_file_content": ToolSpec("search", ("pattern",)),
    "google_web_search": ToolSpec("search", ("query",)),
    "replace": ToolSpec("edit", ("file_path",)),
    "write_file": ToolSpec("edit", ("file_path",)),
    "write_todos": ToolSpec("plan"),
    "enter_plan_mode": ToolSpec("plan", ("reason",), is_dialog=True),
    "exit_plan_mode": ToolSpec("plan", ("plan_filename", "plan_path"), is_dialog=True),
    "ask_user": ToolSpec("other", ("questions",), is_dialog=True),
    "invoke_agent": ToolSpec("agent", ("prompt", "agent_name")),
    "delegate_to_agent": ToolSpec("agent", ("objective", "agent_name")),
    "codebase_investigator": ToolSpec("agent", ("objective",)),
    "generalist": ToolSpec("agent", ("request",)),
    "activate_skill": ToolSpec("other", ("name",)),
}
# The values of a logged call's `status` once it is over.
ENDED = ("success", "error", "cancelled")


class GeminiTools(ToolTable):
    def edits(self, tool: str, arguments: ToolInput, paths: Sequence[str]) -> list[Edit]:
        from think_tui.clients.diffs import replacement

        old = text_of(arguments.get("old_string"))
        new = text_of(arguments.get("new_string")) or text_of(arguments.get("content"))
        return [Edit(path, replacement(old, new)) for path in paths]


TOOLS = GeminiTools(_SPECS)
