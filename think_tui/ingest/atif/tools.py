"""A call's kind, subject and result for any agent, going by the tool names and output formats that agents share."""

import re
import shlex
from contextlib import suppress
from typing import Any

from think_tui.clients import patches
from think_tui.clients.diffs import creation, replacement
from think_tui.clients.entries import Call, Result
from think_tui.clients.records import command_line, nested, objects, parsed, string, text_of, whole_number
from think_tui.clients.tools import Edit
from think_tui.clients.trajectory import is_flagged
from think_tui.session.activity import CallKind
from think_tui.text.json import Json

_PATH = ("path", "file_path", "filePath", "absolute_path", "target_file", "filename", "file")
# For each kind, the tools' names in lower case with no punctuation, and the arguments that the row may show.
_KINDS: dict[CallKind, tuple[str, tuple[str, ...]]] = {
    "command": (
        "(?:run|execute|exec)?(?:bash|shell|terminal|powershell)(?:command|cmd|toolcall)?|(?:run|execute|exec)command"
        "|exec|run|sweagentaction",
        ("command", "cmd", "CommandLine", "raw_action"),
    ),
    "read": ("(?:read|view|open)(?:file|toolcall)?|(?:web)?fetch(?:url)?", (*_PATH, "url")),
    "search": (
        "(?:grep|glob|ls|rg)(?:search|toolcall)?|list(?:dir|directory|files)?|(?:web|code|file)?search(?:files|web)?",
        ("pattern", "query", "regex", *_PATH),
    ),
    "edit": (
        "(?:edit|write|create|multiedit|writeto|replacein)(?:file|toolcall)?|(?:apply)?patch|searchreplace"
        "|strreplace(?:editor|file|basededittool)?|(?:file|text)editor",
        _PATH,
    ),
    "plan": ("todo(?:write|read)|tasktracker|updateplan", ()),
    "agent": ("task|agent|subagent|delegate.*|spawnagent", ("description", "task", "prompt")),
}
_OLD = ("old_str", "old_string", "oldString", "oldText", "old_text")
_NEW = ("new_str", "new_string", "newString", "newText", "new_text", "content")
_CODES = ("exit_code", "exitCode", "returncode", "return_code")
_TAGGED = re.compile(r"\s*(?:<exception>.{0,2000}?</exception>\s*)?<returncode>(-?\d{1,10})</returncode>\s*", re.DOTALL)
_TRAILER = re.compile(
    r"^(?:\[(?:The command completed|Command finished) with exit code |\[exit_code\] |<exited with exit code )"
    r"(-?\d{1,10})[.\]>]*$",
    re.MULTILINE,
)
_TRAILER_CHARS = 600
_ERROR = re.compile(r"\s*(?:(?:Error|ERROR)\b[^\n:]{0,40}:|<tool_use_error>|No replacement was performed)")


def describe(call: Call) -> None:
    name = re.sub("[^a-z]", "", call.tool.rpartition("__")[2].rpartition(".")[2][:100].lower())
    kind = next((kind for kind, (names, _) in _KINDS.items() if re.fullmatch(names, name)), None)
    if kind is None:
        return
    arguments = call.arguments
    call.subject = next(filter(None, (command_line(arguments.get(each)) for each in _KINDS[kind][1])), "")
    if call.subject.startswith("str_replace_editor ") and kind == "command":
        kind, arguments = "edit", _editor_arguments(call.subject)
        call.subject = arguments.get("path", call.subject)
    if kind == "edit" and arguments.get("command") == "view":
        kind = "read"
    elif kind == "edit":
        call.edits = _edits(call.subject, arguments)
        call.subject = call.subject or next((each.path for each in call.edits), "")
    is_typed_in = str(arguments.get("is_input")).lower() == "true"
    if (call.subject or call.edits or kind in ("plan", "agent")) and not is_typed_in:
        call.kind = kind


def ending(call: Call, text: str, extra: Any) -> Result:
    result = Result(key=call.key, output=text)
    if call.kind == "command":
        _take_off_framing(result)
        result.exit_code = _first_code(extra) if result.exit_code is None else result.exit_code
        # OpenHands gives -1 for a command that is still running.
        if result.exit_code == -1 and "[The command has no new output" in text[-_TRAILER_CHARS:]:
            result.exit_code, result.is_backgrounded = None, True
    else:
        result.failed = _ERROR.match(text) is not None
    result.failed |= is_flagged(extra)
    return result


def _take_off_framing(result: Result) -> None:
    text = result.output
    whole = parsed(text) if text.startswith("{") else None
    if tagged := _TAGGED.match(text):
        result.exit_code = int(tagged[1])
        result.output = text[tagged.end() :].rstrip().removeprefix("<output>").removesuffix("</output>").strip("\n")
    elif (code := _first_code(whole)) is not None:
        streams = ("output", "output_head", "output_tail", "stdout", "stderr")
        result.exit_code, result.output = code, text_of([nested(whole, each) for each in streams])
    elif trailers := list(_TRAILER.finditer(text, max(0, len(text) - _TRAILER_CHARS))):
        result.exit_code, result.output = int(trailers[-1][1]), text[: trailers[0].start()].rstrip()


def _first_code(fields: Any) -> int | None:
    return next((code for name in _CODES if (code := whole_number(nested(fields, name))) is not None), None)


def _first_text(fields: Json, names: tuple[str, ...]) -> str:
    return next(filter(None, (string(fields.get(name)) for name in names)), "")


def _edits(path: str, arguments: Json) -> list[Edit]:
    if patched := patches.in_patch(_first_text(arguments, ("patch", "patchText", "input")), ""):
        return patched
    if not path:
        return []
    if "file_text" in arguments and not _first_text(arguments, _OLD):
        return [Edit(path, creation(text_of(arguments["file_text"])))]
    changes = objects(arguments.get("edits")) or [arguments]
    hunks = (replacement(_first_text(each, _OLD), _first_text(each, (*_NEW, "insert_text"))) for each in changes)
    return [Edit(path, "\n".join(filter(None, hunks)))]


def _editor_arguments(command: str) -> Json:
    """The arguments of `str_replace_editor`, which SWE-agent runs as a shell command."""
    with suppress(ValueError):
        _, verb, path, *rest = shlex.split(command[:100_000])
        options = {name.removeprefix("--"): value for name, value in zip(rest[::2], rest[1::2], strict=False)}
        return options | {"command": verb, "path": path}
    return {}
