"""Claude Code: `~/.claude/projects/<directory>/<id>.jsonl`, with subagents in `<id>/subagents/`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from think_tui.clients.records import Entry, Origin, as_arguments, digest, moment, nested, objects, string, text_of
from think_tui.session.records import Json

_BOOKKEEPING = re.compile(
    "attachment|summary|system|progress|queue-operation|file-history.*|api-request.*|tools-used|last-prompt|cost-state"
    "|atis-latch|.*-title|permission-mode|agent-name"
)
_NOT_TYPED = re.compile(r"\s*<(?:bash-|local-command-|command-|system-reminder|task-notification)")
_LONGEST_FOLDER_NAME = 200


class ClaudeReader:
    client = "claude-code"

    def folders(self, home: Path, environment: Mapping[str, str], project: Path) -> Iterable[Path]:
        root = Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude") / "projects"
        name = re.sub(r"[^A-Za-z0-9]", "-", str(project))
        return root.glob(name[:_LONGEST_FOLDER_NAME] + "*") if len(name) > _LONGEST_FOLDER_NAME else [root / name]

    def origin(self, record: Json) -> Origin | None:
        if record.get("type") in ("user", "assistant") and "message" in record and string(record.get("sessionId")):
            return Origin(record["sessionId"], string(record.get("cwd")))
        return None

    def entries(self, record: Json) -> list[Entry] | None:
        role = record.get("type")
        if role not in ("user", "assistant"):
            return [] if _BOOKKEEPING.fullmatch(str(role)) else None
        if record.get("isMeta") or record.get("isCompactSummary"):
            return []
        content = nested(record, "message", "content")
        uuid, at = string(record.get("uuid")) or digest(record), moment(record)
        agent = (string(record.get("agentId")) or "subagent") if record.get("isSidechain") else None
        found = []
        for place, block in enumerate([{"type": "text", "text": content}] if string(content) else objects(content)):
            key = f"{uuid}/{place}"
            match block.get("type"):
                case "thinking":
                    found.append(Entry("native", key, text_of(block.get("thinking")), at, agent))
                case "text" if role == "assistant":
                    found.append(Entry("said", key, text_of(block.get("text")), at, agent))
                case "text" if not _NOT_TYPED.match(text := text_of(block.get("text"))):
                    found.append(Entry("prompt", key, text, at, agent))
                case "tool_use":
                    arguments = as_arguments(block.get("input"))
                    found.append(
                        Entry("call", str(block.get("id", key)), text_of(block.get("name")), at, agent, arguments)
                    )
                case "tool_result":
                    text, failed = text_of(block.get("content")), block.get("is_error") is True
                    found.append(Entry("result", str(block.get("tool_use_id")), text, at, agent, failed=failed))
        return found
