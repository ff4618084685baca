"""Codex: `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from think_tui.clients.records import Entry, Origin, as_arguments, digest, moment, nested, objects, string, text_of
from think_tui.session.records import Json
from think_tui.text.limits import parse_json

# An event_msg repeats what a response_item says.
_BOOKKEEPING = ("session_meta", "event_msg", "turn_context", "world_state", "compacted")
_NOT_TYPED = re.compile(r"\s*(?:<(?:environment_context|user_instructions|turn_aborted|skill|subagent)|# AGENTS\.md)")
_EXIT_CODE = re.compile(r'(?:^Process exited with code|^Exit code:|(?<!\\)"exit_code":) ?(-?\d+)', re.MULTILINE)
_FAILED = re.compile(
    r"(?:Wall time.*\nOutput:\n)?(?:failed|error|unsupported|aborted|\w+ (?:verification )?failed)", re.I
)


class CodexReader:
    client = "codex"

    def folders(self, home: Path, environment: Mapping[str, str], project: Path) -> Iterable[Path]:
        return [Path(environment.get("CODEX_HOME") or home / ".codex") / "sessions"]

    def origin(self, record: Json) -> Origin | None:
        if record.get("type") != "session_meta" or not (thread := string(nested(record, "payload", "id"))):
            return None
        meta = record["payload"]
        parent = string(nested(meta, "source", "subagent", "thread_spawn", "parent_thread_id"))
        root = (string(meta.get("session_id")) or parent) if parent else None
        return Origin(
            (parent if root == thread else root) or thread, string(meta.get("cwd")), thread if parent else None
        )

    def entries(self, record: Json) -> list[Entry] | None:
        item = record.get("payload")
        if record.get("type") != "response_item" or not isinstance(item, dict):
            return [] if record.get("type") in _BOOKKEEPING else None
        key, at = digest([record.get("timestamp"), item]), moment(record)
        call = string(item.get("call_id")) or key
        match item.get("type"):
            case "reasoning":
                parts = objects(item.get("summary")) or objects(item.get("content"))
                key = string(item.get("id")) or key
                return [Entry("native", f"{key}/{place}", text_of([part]), at) for place, part in enumerate(parts)]
            case "message" if item.get("role") == "assistant":
                return [Entry("said", key, text_of(item.get("content")), at)]
            case "message":
                return [Entry("prompt", key, text, at)] if (text := _typed(item)) else []
            case "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call":
                given = item.get("arguments") or item.get("input") or item.get("action")
                with suppress(ValueError):
                    given = parse_json(given) if isinstance(given, str) else given
                name = "__".join(
                    filter(None, (string(item.get("namespace")), string(item.get("name")) or item["type"]))
                )
                return [Entry("call", call, name, at, arguments=as_arguments(given))]
            case "function_call_output" | "custom_tool_call_output":
                text = text_of(item.get("output")) or text_of(nested(item, "output", "content"))
                code = _EXIT_CODE.search(text)
                failed = code[1] != "0" if code else _FAILED.match(text) is not None
                return [Entry("result", call, text, at, failed=failed)]
        return None


def _typed(message: Json) -> str:
    """What the user typed, less what the client sends in the user's name."""
    kinds = nested(message, "internal_chat_message_metadata_passthrough", "content_item_kinds")
    if message.get("role") != "user" or (isinstance(kinds, list) and not any("user." in str(each) for each in kinds)):
        return ""
    return text_of([part for part in objects(message.get("content")) if not _NOT_TYPED.match(text_of([part]))])
