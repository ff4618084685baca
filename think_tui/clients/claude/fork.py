"""Forking a conversation of Claude Code's."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator

from think_tui.clients.forking import Forker, ForkStart, LogCopy, RecordPart, UnknownShape, with_dashes, write_log
from think_tui.clients.records import nested, objects, string
from think_tui.errors import ThinkError
from think_tui.text.json import Json

# The client ends a longer name in a hash.
_LONGEST_FOLDER_NAME = 200
# As a whole prompt, one of these would run that command of the client's instead.
_COMMANDS = re.compile(
    r"accept-program|agents|attach|auth|auto-mode|config|doctor|gateway|import|install|logs|mcp|plugins?|purge|respawn"
    r"|rm|setup-token|stop|kill|ultrareview|update|upgrade"
)


class ClaudeForker(Forker):
    copies_a_blank = False

    def part(self, record: Json) -> RecordPart:
        kind = record.get("type")
        if kind in ("user", "assistant") and "parentUuid" not in record:
            raise UnknownShape("a message does not name the one before it")
        if "parentUuid" not in record or record.get("isSidechain"):
            return RecordPart()
        blocks = objects(nested(record, "message", "content"))
        if kind == "assistant":
            asks = [each.get("id") for each in blocks if each.get("type") == "tool_use"]
            return RecordPart("model", string(nested(record, "message", "id")), asks)
        if answers := [each.get("tool_use_id") for each in blocks if each.get("type") == "tool_result"]:
            return RecordPart("result", answers=answers)
        is_typed = kind == "user" and not (record.get("isMeta") or record.get("isCompactSummary"))
        return RecordPart(
            "prompt" if is_typed or nested(record, "attachment", "type") == "queued_command" else "closing"
        )

    def install(self, records: Iterable[Json], copy: LogCopy) -> Callable[[], object]:
        if len(name := with_dashes(unicodedata.normalize("NFC", copy.directory))) > _LONGEST_FOLDER_NAME:
            raise ThinkError(
                f"Claude Code would not find the fork in a path of over {_LONGEST_FOLDER_NAME} characters."
            )
        return write_log(self.reader.folder / "projects" / name / f"{copy.new}.jsonl", _chain(records, copy))

    def arguments(self, copy: LogCopy, start: ForkStart) -> list[str]:
        text = f"{start.text} " if _COMMANDS.fullmatch(start.text) else start.text
        # The prompt comes first, as a flag that takes a list would swallow it.
        words = [*[text] * bool(text), "--session-id" if start.is_blank else "--resume", copy.new]
        return [*words, *["-p"] * start.is_headless, *start.arguments]


def _chain(records: Iterable[Json], copy: LogCopy) -> Iterator[Json]:
    for record in (each for each in records if "parentUuid" in each):
        place = {"cwd": copy.moved(record.get("cwd")) or copy.directory}
        yield record | {"sessionId": copy.new} | place | ({} if copy.keeps_its_branch else {"gitBranch": "HEAD"})
