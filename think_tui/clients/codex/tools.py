"""Codex's tools."""

import posixpath
import re
from collections.abc import Sequence
from typing import Any

from think_tui.clients.records import command_line, objects, string
from think_tui.clients.tools import Edit, ToolInput, ToolSpec, ToolTable, ToolUse, patch_use, shell_of_a_server

_SHELL = ToolSpec("command", ("cmd", "command"), directory="workdir")
# Tools come and go with each version, so any that is no shell and no patch is searched for these arguments.
_USUAL = ("pattern", "query", "path", "file_path", "dir_path", "url", "uri", "task_name", "message", "explanation")
_OTHER = ToolSpec("other", _USUAL)
_SPECS = {
    # Its hooks name every shell tool `Bash`.
    "Bash": _SHELL,
    "exec_command": _SHELL,
    "shell": _SHELL,
    "shell_command": _SHELL,
    "local_shell_call": _SHELL,
    "container.exec": _SHELL,
    "unified_exec": _SHELL,
    # Its hooks give the patch as `command`.
    "apply_patch": ToolSpec("edit", ("input", "patch", "command")),
    # A script of JavaScript that calls the other tools.
    "exec": ToolSpec("other", ("input",)),
    "update_plan": ToolSpec("plan", _USUAL),
    "request_user_input": ToolSpec("other", _USUAL, is_dialog=True),
    "view_image": ToolSpec("read", _USUAL),
    "read_file": ToolSpec("read", _USUAL),
    "list_dir": ToolSpec("read", _USUAL),
    "read_mcp_resource": ToolSpec("read", _USUAL),
    "grep_files": ToolSpec("search", _USUAL),
    "web_search_call": ToolSpec("search", _USUAL),
    "web__run": ToolSpec("search", _USUAL),
    "tool_search_call": ToolSpec("search", _USUAL),
    "spawn_agent": ToolSpec("agent", _USUAL),
    "wait_agent": ToolSpec("agent", _USUAL),
    "close_agent": ToolSpec("agent", _USUAL),
    "resume_agent": ToolSpec("agent", _USUAL),
    "interrupt_agent": ToolSpec("agent", _USUAL),
    "send_input": ToolSpec("agent", _USUAL),
    "send_message": ToolSpec("agent", _USUAL),
    "followup_task": ToolSpec("agent", _USUAL),
    "list_agents": ToolSpec("agent", _USUAL),
}
# Not compiled here, since few runs of the hook need them.
_PATCH_IN_COMMAND = r"\bapply_?patch\b[^\n]{0,40}\n?\*\*\* Begin Patch"
_ONLY_CD = r"\s*(?:cd ([^\n&;]+)&&\s*)?"


class CodexTools(ToolTable):
    """`directory` is where the agent works. A patch's paths are relative to it."""

    def __init__(self, directory: str = "") -> None:
        super().__init__(_SPECS)
        self._directory = directory

    def spec(self, tool: str, arguments: ToolInput) -> ToolSpec:
        if tool in _SPECS:
            return _SPECS[tool]
        if tool.startswith("request_user_input"):
            return _SPECS["request_user_input"]
        # A built-in tool may come under a namespace. An MCP server's tool of the same name is another tool.
        namesake = _SPECS.get(tool.rpartition("__")[2], _OTHER)
        is_built_in = not tool.startswith("mcp__") and namesake.subject == _USUAL
        return namesake if is_built_in else shell_of_a_server(tool, arguments) or _OTHER

    def describe(self, tool: str, arguments: ToolInput) -> ToolUse:
        spec = self.spec(tool, arguments)
        if spec.kind == "command":
            return self._describe_command(tool, arguments)
        if spec.kind == "edit":
            return patch_use(self.edits(tool, arguments, ()))
        texts = [arguments.get(name) for name in spec.subject]
        texts += [each.get("q") for each in objects(arguments.get("search_query"))]
        texts += [each.get("question") for each in objects(arguments.get("questions"))]
        return ToolUse(spec.kind, next(filter(string, texts), None) or "", is_dialog=spec.is_dialog)

    def edits(self, tool: str, arguments: ToolInput, paths: Sequence[str]) -> list[Edit]:
        from think_tui.clients.patches import in_patch

        spec = self.spec(tool, arguments)
        given = _first_value(arguments, spec)
        if spec.kind == "edit":
            return in_patch(string(given) or "", self._directory)
        command = command_line(given)
        directory = posixpath.join(self._directory, _directory_of(arguments) or "")
        before = _text_before_patch(command)
        if before and before[1]:
            directory = posixpath.join(directory, before[1].strip("'\" "))
        is_given_whole = isinstance(given, list) and given[0] in ("apply_patch", "applypatch")
        return in_patch(str(given[-1]) if is_given_whole else command, directory)

    def _describe_command(self, tool: str, arguments: ToolInput) -> ToolUse:
        """A command that only applies a patch counts as an edit, since Codex then applies it without a shell."""
        command = command_line(_first_value(arguments, _SHELL))
        use = ToolUse("command", command, command or None, _directory_of(arguments))
        if "*** Begin Patch" not in command or not re.search(_PATCH_IN_COMMAND, command):
            return use
        patch = patch_use(self.edits(tool, arguments, ()))
        words_after = command.partition("\n*** End Patch")[2].split()
        if _text_before_patch(command) and len(words_after) <= 1:
            return patch._replace(command=use.command, directory=use.directory)
        return use._replace(paths=patch.paths, patched=patch.patched)


def _first_value(arguments: ToolInput, spec: ToolSpec) -> Any:
    return next(filter(None, map(arguments.get, spec.subject)), None)


def _directory_of(arguments: ToolInput) -> str | None:
    return string(arguments.get(_SHELL.directory or ""))


def _text_before_patch(command: str) -> re.Match[str] | None:
    """A match if nothing but a `cd` comes before the command's `apply_patch`. Its group is that folder."""
    patch = re.search(_PATCH_IN_COMMAND, command)
    return re.fullmatch(_ONLY_CD, command[: patch.start()]) if patch else None


TOOLS = CodexTools()
