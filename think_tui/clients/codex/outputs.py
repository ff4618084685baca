"""What a tool gave back, less the framing that Codex puts round it."""

import json
import re
from dataclasses import dataclass
from typing import Any

from think_tui.clients.records import nested, parsed, string, text_of, whole_number
from think_tui.session.facts import DID_NOT_RUN
from think_tui.text.json import Json

_HEAD = re.compile(
    r"(?:Command: (?s:.*?)\n(?=Chunk ID:|Wall time))?"
    r"(?P<facts>(?:(?:Chunk ID:|Wall time|Process (?:exited|running) with|Exit code:|Original token count:"
    r"|Total output lines:|Script (?:completed|failed|terminated|running))[^\n]{0,80}\n){1,8})Output:\n?"
)
_EXIT_CODE = re.compile(r"(?:exited with code|Exit code:) (-?\d{1,10})")
_RUNNING = re.compile(r"running with (?:session|cell) ID (\S+)")
_SECONDS = re.compile(r"Wall time:? (\d{1,9}(?:\.\d+)?)")
_FAILED = re.compile(
    r"failed|err(?:or)?\b|unsupported|aborted|\w+ (?:verification |call )?(?:failed|error)|[\w ]{1,20} blocked by"
    r"|(?:\w+ ){0,2}rejected\b|user cancelled|command aborted",
    re.IGNORECASE,
)
# "rejected by user approval settings" is the sandbox speaking.
_REFUSED = re.compile(
    r'(?:^|Rejected\(\\?")(?:(?:exec command |patch )?rejected by user(?! approval)|user rejected MCP tool call)'
    r'(?:[:.] *(.*?)(?=\\?"\)|\Z))?',
    re.DOTALL,
)
# The call is named again after the hook's reason.
_BLOCKED = re.compile(r"([^\n]{0,60} blocked by PreToolUse hook: .*?)\. (?:Command|Tool): ", re.DOTALL)
_CHUNK_FIELD = re.compile(r'"(exit_code|session_id)": ?"?(-?\d{1,10})')
_PRINTED = re.compile(r"^\W{0,3}(exit|session)(?:[_ ]?(?:code|id))?\W{1,3}?(-?\d{1,10})\W{0,3}\Z", re.I | re.MULTILINE)


@dataclass(slots=True)
class ToolOutcome:
    """How a call or a script stands. `running` is the id under which it is polled, if it has not ended."""

    output: str = ""
    exit_code: int | None = None
    failed: bool = False
    refusal: str | None = None
    running: str | None = None
    seconds: float | None = None


def seconds_in(value: Any) -> float | None:
    if isinstance(value, dict):
        whole = whole_number(value.get("secs"))
        return None if whole is None else seconds_in(whole + (whole_number(value.get("nanos")) or 0) / 1e9)
    return float(value) if type(value) in (int, float) and 0 <= value < 1e9 else None


def of_error(text: str) -> ToolOutcome:
    if blocked := _BLOCKED.match(text):
        return ToolOutcome(blocked[1], failed=True)
    if refused := _REFUSED.search(text):
        return ToolOutcome(text, refusal=(refused[1] or "").strip())
    return ToolOutcome(text, failed=True)


def is_stopped_by_us(printed: ToolOutcome) -> bool:
    """Whether the output is our hook's refusal, which a script may catch and print before it completes."""
    framing, found, _ = printed.output[:200].partition(f" blocked by PreToolUse hook: {DID_NOT_RUN}")
    return bool(found) and "\n" not in framing and printed.exit_code is None


def of_text(text: str) -> ToolOutcome:
    if text.startswith('{"output"') and isinstance(about := nested(whole := parsed(text), "metadata"), dict):
        code, output = whole_number(about.get("exit_code")), string(whole.get("output")) or ""
        return ToolOutcome(output, code, bool(code), seconds=seconds_in(about.get("duration_seconds")))
    outcome = ToolOutcome(text)
    if head := _HEAD.match(text):
        outcome.output = text[head.end() :]
        if found := _SECONDS.search(head["facts"]):
            outcome.seconds = float(found[1])
        if found := _RUNNING.search(head["facts"]):
            outcome.running = found[1]
            return outcome
        if found := _EXIT_CODE.search(head["facts"]):
            outcome.exit_code, outcome.failed = int(found[1]), int(found[1]) != 0
            return outcome
    if _FAILED.match(outcome.output) or outcome.output.startswith("user rejected"):
        return of_error(outcome.output)
    return outcome


def of_mcp(item: Json) -> ToolOutcome:
    result = nested(item, "result", "Ok") or item.get("result")
    if error := string(nested(result, "Err")) or string(nested(item, "error", "message")):
        return of_error(error)
    structured = nested(result, "structuredContent")
    text = json.dumps(structured, ensure_ascii=False) if structured else text_of(nested(result, "content"))
    return ToolOutcome(text, failed=item.get("status") == "failed" or nested(result, "isError") is True)


def is_chunk(text: str) -> bool:
    """Whether a script printed the whole of what `exec_command` or `write_stdin` gave it."""
    return text.startswith("{") and '"wall_time_seconds"' in text[:100]


def chunks_in(printed: str) -> list[str]:
    """The whole results of commands in one thing that a script printed: itself, or some of its lines."""
    if is_chunk(printed):
        return [printed]
    if '"wall_time_seconds"' not in printed:
        return []
    return [line for line in printed.split("\n") if is_chunk(line)]


def of_printed(text: str, prints_status: bool) -> ToolOutcome:
    """What a script printed of a command. Its exit code is known only if the script printed that too."""
    chunk = parsed(text) if is_chunk(text) or (prints_status and text.startswith("{")) else None
    if is_chunk(text) and not isinstance(chunk, dict):
        chunk = {name: int(value) for name, value in _CHUNK_FIELD.findall(text[:200])}
        chunk["output"] = text.partition('"output":')[2].lstrip()[1:].replace("\\n", "\n").replace("\\t", "\t")
    elif not isinstance(chunk, dict) or "output" not in chunk:
        found = _PRINTED.search(text, max(0, len(text) - 40)) if prints_status else None
        if not found:
            return ToolOutcome(text)
        name = "exit_code" if found[1].lower() == "exit" else "session_id"
        chunk = {"output": text[: found.start()], name: int(found[2])}
    code, process = whole_number(chunk.get("exit_code")), whole_number(chunk.get("session_id"))
    return ToolOutcome(
        string(chunk.get("output")) or "",
        code,
        bool(code),
        running=str(process) if code is None and process is not None else None,
        seconds=seconds_in(chunk.get("wall_time_seconds")),
    )


def of_script(output: Any) -> tuple[ToolOutcome, list[str]]:
    """How the script itself stands, and each thing that it printed."""
    parts = [text_of([each]) for each in output] if isinstance(output, list) else [text_of(output)]
    head = _HEAD.match(parts[0]) if parts else None
    if not head or not head[0].startswith("Script"):
        return of_error("\n".join(parts)), []
    printed = ([rest] if (rest := parts[0][head.end() :]) else []) + parts[1:]
    if found := _RUNNING.search(head[0]):
        return ToolOutcome(running=found[1]), printed
    if not head[0].startswith("Script completed"):
        has_error = printed and printed[-1].startswith("Script error:")
        error = printed.pop().removeprefix("Script error:").strip() if has_error else head[0].partition("\n")[0]
        return of_error(error), printed
    seconds = _SECONDS.search(head[0])
    return ToolOutcome(seconds=float(seconds[1]) if seconds else None), printed
