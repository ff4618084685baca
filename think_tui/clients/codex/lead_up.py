"""The response behind a pending call of Codex's. A call made by a script is not logged until it has ended."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from think_tui.clients.codex.names import name_of
from think_tui.clients.hooks import ClientCall, LeadUp
from think_tui.clients.log_tail import (
    Record,
    Response,
    is_thinking_call,
    last_records,
    lead_up_of,
    once_written,
    strings_in,
    up_to_call,
)
from think_tui.clients.records import nested, text_of
from think_tui.config.home import as_path

_WAIT_SECONDS = 0.2
_YIELDED = re.compile(r"Script running with cell ID (\S+)")
_TOOL_IN_SCRIPT = re.compile(r"\btools\.(\w+)")
# What differs between a command and the literal that spells it in a script.
_SPELLING = re.compile(r"\\+[nt]?|\W")


def find(log: str, agent: str | None, call: ClientCall, is_from_script: bool) -> LeadUp:
    def look() -> LeadUp | None:
        tail = _Tail(_own_log(log, agent))
        return lead_up_of(up_to_call(tail.script_of(call) if is_from_script else call.id, tail.responses))

    return once_written(look, _WAIT_SECONDS)


def _own_log(log: str, agent: str | None) -> str:
    if not agent or (path := as_path(log)).stem.endswith(agent):
        return log
    return str(next((each for each in path.parent.glob("*.jsonl") if each.stem.endswith(agent)), path.parent))


def _last_turn(log: str) -> Iterator[Record]:
    """Newest first. A script may still be running from anywhere in it."""
    has_call = False
    for record in last_records(log, b'"response_item"', b'"McpToolCall"'):
        yield record
        if has_call and nested(record, "payload", "role") == "user":
            return
        has_call = has_call or bool(nested(record, "payload", "call_id"))


class _Tail:
    def __init__(self, log: str) -> None:
        self.responses = [Response()]
        # The scripts that may still be running, by call id, and the script of each cell and of each wait for one.
        self._scripts: dict[str, str] = {}
        self._cells: dict[str, str] = {}
        self._waits: dict[str, str] = {}
        for record in reversed([*_last_turn(log)]):
            if record.get("type") == "response_item" and isinstance(item := record.get("payload"), dict):
                self._add(item)
            elif self._scripts and isinstance(item := nested(record, "payload", "item"), dict):
                self._add_call_of_script(item)

    def script_of(self, call: ClientCall) -> str | None:
        """The newest running script that spells the call out. Else the oldest, so that none outruns a veto."""
        wanted = _SPELLING.sub("", call.command or max(strings_in(call.arguments), key=len, default=call.tool))
        spelling = (key for key, source in reversed(self._scripts.items()) if wanted in _SPELLING.sub("", source))
        return next(spelling, next(iter(self._scripts), None))

    def _add(self, item: Record) -> None:
        kind, call_id, response = text_of(item.get("type")), text_of(item.get("call_id")), self.responses[-1]
        if kind.endswith("_output"):
            self._end(call_id, text_of(item.get("output")))
            if response.calls:
                self.responses.append(Response())
        elif kind == "reasoning" or item.get("role") == "assistant":
            response.texts += (text_of(item.get("summary")), text_of(item.get("content")))
        elif item.get("role") == "user":
            self.responses += (Response(), Response())
            self._scripts.clear()
        elif call_id:
            response.id = response.id or call_id
            self._begin(call_id, name_of(item), item, response)

    def _begin(self, call_id: str, tool: str, item: Record, response: Response) -> None:
        if tool == "exec":
            self._scripts[call_id] = source = text_of(item.get("input"))
            tools = _TOOL_IN_SCRIPT.findall(source)
            response.add_call(call_id, bool(tools) and all(map(is_thinking_call, tools)))
            return
        arguments = item.get("arguments")
        with suppress(TypeError, ValueError, RecursionError):
            arguments = json.loads(item.get("arguments", ""))
        response.add_tool_call(call_id, tool, arguments)
        if tool == "wait" and (script := self._cells.get(str(nested(arguments, "cell_id")))):
            self._waits[call_id] = script

    def _end(self, call_id: str, output: str) -> None:
        script = self._waits.get(call_id, call_id)
        if yielded := _YIELDED.match(output):
            self._cells[yielded[1]] = script
        else:
            self._scripts.pop(script, None)

    def _add_call_of_script(self, item: Record) -> None:
        if is_thinking_call(f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments")):
            self.responses[-1].texts += strings_in(item.get("arguments"))
