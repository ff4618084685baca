"""Joining one agent's calls to their results, through the reader of its own client where we have one."""

from typing import NamedTuple

from think_tui.clients.entries import Call, Entry, Result, Text
from think_tui.clients.records import as_arguments, parsed, string, text_of
from think_tui.clients.registry import trajectory_readers
from think_tui.clients.trajectory import End
from think_tui.ingest.atif import terminal, tools
from think_tui.ingest.atif.documents import text_in
from think_tui.text.json import Json


class _UnansweredCall(NamedTuple):
    """A call that has no result yet. `typed` is set if it sent keys to a terminal."""

    raw: Json
    end: End
    typed: Call | None = None


class CallJoiner:
    """Turns one agent's calls and results into entries. The caller sets their time and agent."""

    def __init__(self, agent_name: str) -> None:
        self._readers = trajectory_readers(agent_name)
        self._waiting: dict[str, _UnansweredCall] = {}
        self._last_typed: Result | None = None

    def of_step(self, calls: list[tuple[str, Json]], results: list[Json]) -> list[Entry]:
        """The entries for one step's calls, each given with its key, and for its results."""
        entries: list[Entry] = []
        asked = []
        for key, raw in calls:
            name = string(raw.get("tool_call_id")) or key
            # OpenHands gives a call again in the step that holds its result.
            if not (results and name not in asked and name in self._waiting and self._waiting[name].raw == raw):
                name = key if name in asked else name
                entries += self._ask(key, name, raw)
            asked.append(name)
        by_call: dict[str | None, list[Json]] = {}
        for result in results:
            source = string(result.get("source_call_id"))
            by_call.setdefault(source if source in self._waiting else None, []).append(result)
        loose = [each for each in by_call.pop(None, []) if not each.get("source_call_id")]
        left = [each for each in asked if each in self._waiting and each not in by_call]
        if len(loose) == len(left):
            by_call |= {name: [result] for name, result in zip(left, loose, strict=True)}
        elif loose and left and not self._waiting[left[-1]].typed:
            # Which of them printed what cannot be told.
            by_call |= {name: loose if len(left) == 1 else [] for name in left}
        elif loose:
            typed = [call for name in left if (call := self._waiting.pop(name).typed)]
            entries += self._screen(typed, text_of([text_in(each.get("content")) for each in loose]))
        for source, given in by_call.items():
            text = "\n".join(text_in(each.get("content")) for each in given)
            entries += self._waiting.pop(source or "").end(text, given[-1].get("extra") if given else None)
        return entries

    def end_silent_calls(self) -> list[Entry]:
        """End the open calls as the agent takes its next step, if it omits the results that are empty."""
        silent = list(self._waiting) if any(each.omits_empty_results for each in self._readers) else []
        return [entry for name in silent for entry in self._waiting.pop(name).end("", None)]

    def _ask(self, key: str, name: str, raw: Json) -> list[Entry]:
        tool, arguments = raw["function_name"], as_arguments(parsed(raw.get("arguments")))
        call = Call(key=key, tool=tool, call_id=name, arguments=arguments)
        if tool == "finish" and (words := string(arguments.get("message"))):
            return [Text(key=key, kind="said", text=words)]
        if tool == "mark_task_complete":
            return [call, Result(key=key)]
        if isinstance(keys := arguments.get("keystrokes"), str):
            call.kind, call.subject = "command" if terminal.is_command(keys) else "other", keys.strip()
            self._waiting[name] = _UnansweredCall(raw, lambda text, _: self._screen([call], text), call)
            return [call] if call.subject else []
        for reader in self._readers:
            if found := reader.call(call):
                entries, end = found
                break
        else:
            tools.describe(call)
            entries, end = [call], lambda text, extra: [tools.ending(call, text, extra)]
        self._waiting[name] = _UnansweredCall(raw, end)
        for entry in entries:
            if isinstance(entry, Call):
                entry.call_id = name
        return entries

    def _screen(self, typed: list[Call], screen: str) -> list[Entry]:
        """Split a terminal's screen into the typed calls' results. Late output goes to the command before them."""
        commands = [each for each in typed if each.kind == "command"]
        late, *shares = terminal.split_screen(screen, [each.subject for each in commands])
        if self._last_typed and late.strip() and typed and not screen.startswith("Current Terminal Screen"):
            self._last_typed.output = f"{self._last_typed.output}\n{late}".lstrip("\n")
        entries: list[Entry] = [Result(key=each.key) for each in typed if each.kind != "command"]
        for call, share in zip(commands, shares, strict=True):
            self._last_typed = Result(key=call.key, output=share)
            entries.append(self._last_typed)
        return entries
