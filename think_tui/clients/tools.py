"""The table of one client's tools. Its hook, its log reader and its trajectory reader all describe a call by it."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from think_tui.clients.records import objects, string, text_of

# The hook loads this module at every call, so it imports little.
if TYPE_CHECKING:
    from think_tui.session.activity import CallKind

ToolInput = Mapping[str, Any]


class Edit(NamedTuple):
    """A file's path and its unified diff from the first `@@` on. A hunk whose place is unknown has a bare `@@`."""

    path: str
    hunks: str


class ToolSpec(NamedTuple):
    """One row of a tool table.

    `subject` names the arguments that may hold the call's command, path or pattern. The first that is given counts.
    `directory` names the argument that says where a command runs.
    A tool that `is_dialog` puts a question or a plan to the user.
    """

    kind: "CallKind" = "other"
    subject: tuple[str, ...] = ()
    directory: str | None = None
    is_dialog: bool = False


class ToolUse(NamedTuple):
    """What one call does. `command` and `directory` are set for a shell command. `paths` are the files it edits.

    `patched` holds the edits of a patch, which had to be parsed to learn its paths.
    """

    kind: "CallKind"
    subject: str
    command: str | None = None
    directory: str | None = None
    paths: Sequence[str] = ()
    is_dialog: bool = False
    patched: Sequence[Edit] = ()


_UNKNOWN_TOOL = ToolSpec()
_SHELL_OF_A_SERVER = ToolSpec("command", ("command",), directory="cwd")
# Not compiled here, since few runs of the hook need it.
_NAMES_A_SHELL = r"(?i)[_-](?:bash|shell|terminal|(?:run|exec|execute|start)(?:_shell|_terminal)?_(?:command|process))$"


class ToolTable:
    """A client's tools by name. A subclass says how its edit tools spell a change, and handles any odd tool."""

    def __init__(self, specs: Mapping[str, ToolSpec]) -> None:
        self.specs = specs

    def spec(self, tool: str, arguments: ToolInput) -> ToolSpec:
        return self.specs.get(tool) or shell_of_a_server(tool, arguments) or _UNKNOWN_TOOL

    def describe(self, tool: str, arguments: ToolInput) -> ToolUse:
        spec = self.spec(tool, arguments)
        subject = _first_given(arguments, spec.subject)
        if spec.kind == "command":
            directory = string(arguments.get(spec.directory)) if spec.directory else None
            return ToolUse("command", subject, subject or None, directory)
        if spec.kind == "edit":
            return ToolUse("edit", subject, paths=[subject] if subject else ())
        return ToolUse(spec.kind, subject, is_dialog=spec.is_dialog)

    def edits(self, tool: str, arguments: ToolInput, paths: Sequence[str]) -> list[Edit]:
        """The changes that a call means to make to `paths`, which are those that `describe` gave."""
        return []


def shell_of_a_server(tool: str, arguments: ToolInput) -> ToolSpec | None:
    """The spec of an MCP server's tool, if that runs a shell command."""
    return _SHELL_OF_A_SERVER if string(arguments.get("command")) and re.search(_NAMES_A_SHELL, tool) else None


def patch_use(edits: Sequence[Edit]) -> ToolUse:
    """What a call does that applies a patch of those edits."""
    paths = list(dict.fromkeys(each.path for each in edits))
    return ToolUse("edit", paths[0] if paths else "", paths=paths, patched=edits)


def replacement_hunks(arguments: ToolInput, old: str, new: str) -> str:
    """The hunks of an edit whose arguments `old` and `new` hold the two texts, or that lists such pairs in `edits`."""
    from think_tui.clients.diffs import replacement

    changes: Sequence[ToolInput] = objects(arguments.get("edits")) or [arguments]
    hunks = (replacement(text_of(each.get(old)), text_of(each.get(new))) for each in changes)
    return "\n".join(filter(None, hunks))


def _first_given(arguments: ToolInput, names: Sequence[str]) -> str:
    for name in names:
        value = arguments.get(name)
        if name == "questions":
            value = [each.get("question") for each in objects(value)]
        if text := text_of(value):
            return text
    return ""
