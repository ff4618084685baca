"""The response behind a pending call of Claude Code's. Its log has a record for each block of a response."""

from think_tui.clients.hooks import LeadUp
from think_tui.clients.log_tail import Record, Response, last_records, look_back, once_written, up_to_call
from think_tui.clients.records import nested, objects, text_of
from think_tui.config.home import as_path

# It writes its log a moment after the hook has started.
_WAIT_SECONDS = 0.5


def find(log: str, agent: str | None, call_id: str) -> LeadUp:
    def look() -> LeadUp | None:
        records = last_records(_own_log(log, agent), b'"assistant"', once_it_has=call_id)
        return look_back(records, lambda some: up_to_call(call_id, _responses(some)))

    return once_written(look, _WAIT_SECONDS)


def _own_log(log: str, agent: str | None) -> str:
    """A subagent's hooks name its parent's log."""
    if not agent:
        return log
    folder = as_path(log).with_suffix("")
    logs = (folder / "subagents").rglob("agent-*.jsonl")
    return str(next((each for each in logs if each.stem == f"agent-{agent}"), folder))


def _responses(records: list[Record]) -> list[Response]:
    responses: dict[str, Response] = {}
    for record in records:
        if record.get("type") != "assistant":
            continue
        key = text_of(nested(record, "message", "id"))
        response = responses.setdefault(key, Response(key))
        for block in objects(nested(record, "message", "content")):
            if block.get("type") == "tool_use":
                response.add_tool_call(text_of(block.get("id")), text_of(block.get("name")), block.get("input"))
            else:
                response.texts.append(text_of(block.get("thinking") or block.get("text")))
    return list(responses.values())
