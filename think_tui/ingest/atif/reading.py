"""A run's steps as entries, in the order in which to store them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from think_tui.clients.entries import About, Call, Fork, Marker, Moved, Result, Text, Usage
from think_tui.clients.records import digest, moment, nested, objects, string, text_of
from think_tui.clients.registry import trajectory_readers
from think_tui.ingest.atif import extras, terminal
from think_tui.ingest.atif.calls import CallJoiner
from think_tui.ingest.atif.documents import TOKENS, results_of, text_in
from think_tui.ingest.atif.entries import AnyEntry, NoticeEntry, TotalUsage
from think_tui.ingest.atif.runs import AgentTrajectories, Run, runs_in
from think_tui.text.display import shorten
from think_tui.text.json import Json

_HANDOVER = "Performed context summarization"
# What Harbor puts in a step that had no words.
_FILLERS = ("", "(tool use)", "(no content)")


class RunEntries:
    """A run's `entries`, and `links`: a chain of hashes, one for each thing that the main agent said or did.

    The links are the entries' keys. A file that has grown has the same links and more; another run's links diverge.
    """

    def __init__(self, run: Run, undated: float | None = None) -> None:
        first = run.main.parts[0]
        self.entries: list[AnyEntry] = list(extras.about(first))
        self.names: Counter[str] = Counter()
        self.has_step_tokens = False
        # A step with no time takes that of the step before, else the run's first time, else `undated`.
        times = (moment(step) for part in run.main.parts for step in part["steps"])
        seed = [first.get("session_id"), first.get("trajectory_id"), agent_name(first)]
        self.links = _AgentReader(self, run.main, None, seed, next(filter(None, times), undated)).read()
        # `final_metrics` counts only if no step has `metrics`.
        if not self.has_step_tokens:
            self.entries += _usage(run.main.parts[-1].get("final_metrics"), "total_", "total", TotalUsage)


def agent_name(trajectory: Json) -> str:
    return text_of(nested(trajectory, "agent", "name")).strip()


def directory_of(trajectory: Json) -> str | None:
    extra = nested(trajectory, "agent", "extra")
    of_steps = (nested(step, "extra", "cwd") for step in trajectory["steps"])
    named = next(filter(string, (extras.ours(trajectory).get("directory"), nested(extra, "cwd"), *of_steps)), None)
    # Our export writes the home folder as `~`. Left so, it would count as a folder inside whoever reads it.
    return os.path.expanduser(named) if named and re.match(r"~(?:[/\\]|$)", named) else named


def output_in(path: Path, key: str) -> str | None:
    results = (entry for run in runs_in(path) for entry in RunEntries(run).entries if isinstance(entry, Result))
    return next((each.output for each in results if each.key == key), None)


def _usage(metrics: Any, prefix: str, key: str, kind: type[Usage] = Usage) -> list[Usage]:
    given, written, cached = (int(nested(metrics, prefix + name) or 0) for name in TOKENS)
    return (
        [kind(key=key, input=given, output=written, cached=cached, is_total=bool(prefix))] if given or written else []
    )


class _AgentReader:
    def __init__(
        self, reading: RunEntries, line: AgentTrajectories, agent: str | None, seed: Any, at: float | None
    ) -> None:
        self._reading, self._line, self._agent, self._at = reading, line, agent, at
        self._name = agent_name(line.parts[0]).lower()
        self._links = [digest(seed)]
        self._calls: dict[str | None, CallJoiner] = {}
        self._exported = extras.ExportedSteps(agent if extras.ours(line.parts[0]).get("kind") == "thinking" else None)
        self._said: set[str] = set()
        self._has_acted = self._is_compacted = False

    def read(self) -> list[str]:
        for number, part in enumerate(self._line.parts):
            if number and not self._is_compacted:
                self._add([Marker(key=self._link("continued"), kind="compaction")], self._agent)
            for step in self._worth_showing(part["steps"], is_continuation=number > 0):
                self._at = moment(step) or self._at
                is_aside = self._agent is None and nested(step, "extra", "is_sidechain") is True
                agent = (string(nested(step, "extra", "agent_id")) or "subagent") if is_aside else self._agent
                entries = self._exported_step(step) if "kind" in extras.ours(step) else self._step(step, agent)
                model = string(step.get("model_name")) or string(nested(part, "agent", "model_name"))
                self._add(entries, agent, model if step["source"] == "agent" else None)
                self._read_subagents(id(step))
        self._read_subagents(None)
        self._add(self._exported.dead_ends(), self._agent)
        return self._links

    def _worth_showing(self, steps: list[Json], is_continuation: bool) -> Iterator[Json]:
        """Yield the steps, less copied context that the conversation already has. A subagent keeps its task."""
        start = next((place for place, step in enumerate(steps) if not step.get("is_copied_context")), len(steps))
        if is_continuation:
            # Not every file marks its copies.
            while start < len(steps) and steps[start]["source"] != "agent" and _words(steps[start]) in self._said:
                start += 1
        elif self._agent is None:
            yield from steps[:start]
        elif next((step["source"] for step in steps[start:] if step["source"] != "system"), None) != "user":
            yield from [step for step in steps[:start] if step["source"] == "user"][-1:]
        yield from (step for step in steps[start:] if not step.get("is_copied_context"))

    def _read_subagents(self, step: int | None) -> None:
        for line in self._line.called.get(step, ()):
            first = line.parts[0]
            about = extras.ours(first)
            name = "thinking" if about.get("kind") == "thinking" else string(about.get("agent")) or agent_name(first)
            self._reading.names[name := shorten(name, 80) or "subagent"] += 1
            if (count := self._reading.names[name]) > 1:
                name = f"{name} #{count}"
            _AgentReader(self._reading, line, name, name, self._at).read()

    def _add(self, entries: Iterable[AnyEntry], agent: str | None, model: str | None = None) -> None:
        for entry in entries:
            if not isinstance(entry, About | Fork | Moved):
                entry.at, entry.agent, entry.model = entry.at or self._at, agent, entry.model or model
            self._reading.entries.append(entry)
            if isinstance(entry, Marker | Call | Text):
                self._is_compacted = isinstance(entry, Marker)

    def _link(self, *content: Any) -> str:
        self._links.append(digest([self._links[-1], *content]))
        return self._links[-1]

    def _text(self, step: Json, kind: Any, text: str) -> list[Text]:
        if text.strip() in _FILLERS:
            return []
        return [Text(key=self._link(moment(step), kind, text), kind=kind, text=text)]

    def _call_key(self, step: Json, raw: Json) -> str:
        return self._link(moment(step), raw.get("tool_call_id"), raw["function_name"], raw.get("arguments"))

    def _step(self, step: Json, agent: str | None) -> Iterator[AnyEntry]:
        message, results = text_in(step.get("message")), results_of(step)
        calls = objects(step.get("tool_calls"))
        if agent not in self._calls:
            self._calls[agent] = CallJoiner(self._name)
        joiner = self._calls[agent]
        self._said.add(_words(step))
        if step["source"] == "user":
            yield from self._prompt(step, message)
        elif step["source"] == "system":
            yield from self._system(step, message)
        else:
            self._has_acted, reasoning = True, text_of(step.get("reasoning_content"))
            yield from joiner.end_silent_calls() if calls or not results else ()
            if results and not calls:
                message, calls = terminal.split_message(message, self._name)
            yield from self._text(step, "native", reasoning if reasoning.strip() != message.strip() else "")
            yield from self._text(step, "said", message)
        keyed = [(self._call_key(step, raw), raw) for raw in calls]
        # Results tell runs apart only where steps have no times, as a result may be added after later steps.
        if results and moment(step) is None:
            self._link([text_in(each.get("content")) for each in results])
        delegating = {string(each.get("source_call_id")) for each in results if each.get("subagent_trajectory_ref")}
        for entry in joiner.of_step(keyed, results):
            if isinstance(entry, Call) and entry.kind == "other" and entry.call_id in delegating:
                entry.kind, entry.subject = "agent", text_of(list(entry.arguments.values())[:1])
            yield entry
        if not step.get("is_copied_context") and (usage := _usage(step.get("metrics"), "", self._unlinked_key(step))):
            self._reading.has_step_tokens = True
            yield from usage

    def _unlinked_key(self, step: Json, *content: Any) -> str:
        """A key for the step that adds no link to the chain, and so does not tell one run from another."""
        return digest([self._links[-1], step.get("step_id"), *content])

    def _prompt(self, step: Json, message: str) -> Iterable[AnyEntry]:
        key = digest([self._links[-1], moment(step), message])
        for reader in trajectory_readers(self._name):
            if (entries := reader.prompt(key, message)) is not None:
                self._links.append(key)
                return entries
        return self._text(step, "prompt", terminal.task_in(message))

    def _system(self, step: Json, message: str) -> Iterator[AnyEntry]:
        """Yield a system step as a compaction or a notice. Instructions before the agent's first step are skipped."""
        if nested(step, "extra", "context_management", "type") == "compaction" or message.startswith(_HANDOVER):
            yield Marker(key=self._link(moment(step), message), kind="compaction")
        elif self._has_acted and message.strip():
            yield NoticeEntry(key=self._link(moment(step), message), text=f"System: {message.strip()}")

    def _exported_step(self, step: Json) -> Iterator[AnyEntry]:
        kind, message = extras.ours(step)["kind"], text_in(step.get("message"))
        if kind in extras.REMARKS:
            yield from self._exported.remark(step, digest([self._agent, moment(step), message, self._links[-1]]))
            return
        if kind in extras.THOUGHTS:
            yield from self._exported.thought(step, self._link(moment(step), kind, message))
        else:
            texts = self._text(step, "native", text_of(step.get("reasoning_content")))
            texts += self._text(step, "prompt" if step["source"] == "user" else "said", message)
            for text in texts:
                text.record = string(extras.ours(step).get("record"))
            yield from texts
            yield from self._exported.thought(step, texts[0].key) if texts else ()
        results = extras.results_by_call(step)
        for raw in filter(extras.ours, objects(step.get("tool_calls"))):
            yield from extras.call(raw, self._call_key(step, raw), results.get(string(raw.get("tool_call_id"))))


def _words(step: Json) -> str:
    return digest([step["source"], step.get("message")])
