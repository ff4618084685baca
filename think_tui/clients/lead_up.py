"""What led up to a pending call, worked out from the entries that the client's log reader finds in the log's tail."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from think_tui.clients.entries import Call, Entry, Text
from think_tui.clients.hooks import HookDialect, HookEvent, LeadUp, storable
from think_tui.clients.reader import LogReader
from think_tui.text.json import Json, strings_in

_THINKING_TOOL = re.compile(r"(?:^|[_/.-])(?:sequential[_-]?thinking|think|process_thought)$", re.IGNORECASE)


@dataclass
class _ModelResponse:
    """What the model put out in answer to one request. A log may repeat an entry, so `texts` goes by key."""

    agent: str | None
    texts: dict[str, list[str]] = field(default_factory=dict)
    has_thinking_call: bool = False
    has_other_call: bool = False

    @property
    def only_thinks(self) -> bool:
        return self.has_thinking_call and not self.has_other_call


def lead_up_in(records: list[Json], hooks: HookDialect, event: HookEvent) -> LeadUp:
    """The text of the response that made the event's call, and of those just before it that only think."""
    reader = hooks.log_reader()
    if reader is None:
        return LeadUp()
    memory: Json = {}
    entries = _entries_in(records, reader, memory)
    of_the_model = [each for each in entries if isinstance(each, Text | Call) and each.response]
    pending = hooks.response_behind(event, of_the_model, memory)
    if pending is None:
        return LeadUp()
    responses = _responses(of_the_model, hooks)
    # A script may have given no entry yet.
    last = responses.setdefault(pending, _ModelResponse(None))
    earlier = list(responses.values())[: list(responses).index(pending)]
    earlier = [each for each in earlier if each.agent == last.agent]
    leading = [last]
    while earlier and earlier[-1].only_thinks:
        leading.insert(0, earlier.pop())
    texts = (text for response in leading for texts in response.texts.values() for text in texts)
    return LeadUp(storable(pending), storable("\n\n".join(text for text in texts if text.strip())))


def _entries_in(records: list[Json], reader: LogReader, memory: Json) -> list[Entry]:
    entries: list[Entry] = []
    for record in records:
        with suppress(RecursionError):
            entries += reader.entries(record, memory) or ()
    return entries


def _responses(entries: list[Text | Call], hooks: HookDialect) -> dict[str | None, _ModelResponse]:
    """The responses by id, oldest first."""
    responses: dict[str | None, _ModelResponse] = {}
    for entry in entries:
        response = responses.setdefault(entry.response, _ModelResponse(entry.agent))
        if isinstance(entry, Text):
            response.texts[f"{entry.kind}/{entry.key}"] = [entry.text]
        elif _is_thinking(entry, hooks):
            response.has_thinking_call = True
            response.texts[f"call/{entry.key}"] = list(strings_in(entry.arguments))
        else:
            response.has_other_call = True
    return responses


def _is_thinking(call: Call, hooks: HookDialect) -> bool:
    """Whether the call goes to a thinking server, ours or another."""
    holds_a_thought = call.tool.startswith("mcp") and "thought" in call.arguments
    return holds_a_thought or hooks.is_our_tool(call.tool) or _THINKING_TOOL.search(call.tool) is not None
