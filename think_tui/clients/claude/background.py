"""What Claude Code's log tells later of a command that it sent to the background: its exit code, and its output."""

import re
from typing import Any

from think_tui.clients.entries import Call, Entry, Result
from think_tui.clients.reader import forget, inside, is_a_preview, recall, remember
from think_tui.clients.records import digest, moment, nested, string, text_of
from think_tui.text.json import Json

_TASK_ID = re.compile(r"with ID: (\w{1,40})")
_OUTPUT_FILE = r"\S*[/\\](\w{1,40})\.output"
# Any other command may show only the start of the file, or only the lines that it picks.
_SHOWS_THE_END = re.compile(
    rf"(?:sleep \d+ ?(?:;|&&) )?(?:cat|tail(?: -n)?(?: -?\d+)?) ['\"]?{_OUTPUT_FILE}['\"]?"
    r"(?: 2>\S+)?(?: \| tail[ \dn-]*)?"
)
_EXIT_CODE = re.compile(r"exit code (\d{1,3})\)?$")
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_MOST_TASKS = 32


def note_start(result: Result, details: Any, memory: Json) -> None:
    told = _TASK_ID.search(result.output[:300])
    if task := string(nested(details, "backgroundTaskId")) or (told and told[1]):
        remember(memory, "background", digest(task), result.key, _MOST_TASKS)


def note_call(call: Call, memory: Json) -> None:
    """Remember a call that reads a background command's output."""
    if not memory.get("background"):
        return
    task = string(call.arguments.get("task_id")) or string(call.arguments.get("bash_id"))
    if call.tool == "Read" and "limit" not in call.arguments:
        task = "".join(re.findall(f"^{_OUTPUT_FILE}$", call.subject[-300:]))
    elif call.kind == "command":
        task = shown[1] if (shown := _SHOWS_THE_END.fullmatch(call.subject[:1000])) else None
    elif call.tool not in ("TaskOutput", "BashOutput"):
        return
    if task and (command := recall(memory, "background", digest(task))):
        remember(memory, "background_reads", call.key, command, _MOST_TASKS)


def read_by(result: Result, memory: Json) -> list[Entry]:
    """The news of a background command, if that result is of a call that read its output."""
    if not (command := forget(memory, "background_reads", result.key)) or result.failed:
        return []
    text, news = result.output, _news(command, result.at, result.agent)
    if "<status>" in text[:300]:
        code = inside(text[:1000], "exit_code")
        news.exit_code = int(code) if code.isdecimal() and len(code) < 4 else None
        text = "\n".join(filter(None, (inside(text, tag) for tag in ("output", "stdout", "stderr"))))
    news.output = _LINE_NUMBER.sub("", text) if _LINE_NUMBER.match(text) else text
    news.is_cut = is_a_preview(result.output)
    return [news]


def notified(content: Any, record: Json, memory: Json) -> list[Entry]:
    """The exit code in a task's notification. The log repeats one as it is queued and handed over."""
    if not memory.get("background") or not (text := text_of(content)).startswith("<task-notification>"):
        return []
    command = recall(memory, "background", digest(inside(text, "task-id"))) or inside(text, "tool-use-id")
    code = _EXIT_CODE.search(inside(text, "summary"))
    if not (command and code) or inside(text, "status") == "killed":
        return []
    news = _news(command, moment(record), None)
    news.exit_code = int(code[1])
    return [news]


def _news(command: str, at: float | None, agent: str | None) -> Result:
    return Result(key=command, at=at, agent=agent, is_backgrounded=True, is_later_news=True)
