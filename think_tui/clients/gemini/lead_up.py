"""The message behind a pending call of Gemini CLI's. Its hooks give no call id, and its log repeats a message."""

from collections.abc import Iterator, Sequence

from think_tui.clients.hooks import ClientCall, LeadUp
from think_tui.clients.log_tail import Record, Response, last_records, look_back, once_written, up_to_call
from think_tui.clients.records import objects, string, text_of
from think_tui.config.home import as_path

_WAIT_SECONDS = 0.1
_MOST_SUBAGENTS = 8


def find(log: str, conversation: str, call: ClientCall) -> LeadUp:
    def look() -> LeadUp | None:
        # A subagent's hooks look like its parent's.
        return _in_last_message(log, call) or next(filter(None, in_subagents()), None)

    def in_subagents() -> Iterator[LeadUp | None]:
        logs = sorted((as_path(log).parent / conversation).glob("*.jsonl"), key=lambda each: -each.stat().st_mtime)
        return (_in_last_message(str(each), call) for each in logs[:_MOST_SUBAGENTS])

    return once_written(look, _WAIT_SECONDS)


def _in_last_message(log: str, call: ClientCall) -> LeadUp | None:
    return look_back(last_records(log, b'"gemini"'), lambda records: _up_to_pending(records, call))


def _up_to_pending(records: list[Record], call: ClientCall) -> Sequence[Response]:
    messages = {text_of(each.get("id")): each for each in records if each.get("type") == "gemini"}
    responses, pending = [], None
    for key, message in messages.items():
        response, pending = Response(key), None
        for thought in objects(message.get("thoughts")):
            response.texts += (text_of(thought.get("subject")), text_of(thought.get("description")))
        response.texts.append(text_of(message.get("content")))
        for place, each in enumerate(objects(message.get("toolCalls"))):
            call_id = string(each.get("id")) or f"{key}/{place}"
            response.add_tool_call(call_id, text_of(each.get("name")), each.get("args"))
            if each.get("name") == call.tool and each.get("status") not in ("success", "error", "cancelled"):
                pending = call_id
        responses.append(response)
    return up_to_call(pending, responses)
