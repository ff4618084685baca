"""Joining a call to its result, through scripts, polls and the events that say what really ran."""

import re
from typing import Any

from think_tui.clients import patches
from think_tui.clients.codex import outputs, typed
from think_tui.clients.codex.open_calls import OpenCalls, ends_of
from think_tui.clients.codex.outputs import ToolOutcome
from think_tui.clients.codex.script import MOST_CALLS, ScriptCall, calls_in
from think_tui.clients.codex.tools import CodexTools
from think_tui.clients.entries import Call, Entry, Plan, Result
from think_tui.clients.reader import PLAN_STATES, call_entry, clipped
from think_tui.clients.records import (
    as_arguments,
    command_line,
    digest,
    nested,
    objects,
    parsed,
    string,
    text_of,
    whole_number,
)
from think_tui.session.activity import PlanItem
from think_tui.session.facts import DID_NOT_RUN
from think_tui.text.json import Json

_MOST_SCRIPTS = 16
_MOST_POLLS = 32
_LONGEST_KEPT = 2000


class CallTracker:
    """Reads one record about a call, and keeps the open calls and scripts in the reader's memory.

    A script in memory has the `steps` that its text shows, and counts in `rows` the Call entries given for it.
    Where the log has events that tell what ran, a step is given as a Call only once it is sure to have started.
    Elsewhere the script's text is all that there is, and each step is given at once.
    """

    def __init__(self, memory: Json, at: float | None) -> None:
        self._waiting = OpenCalls(memory, at)
        self._scripts: list[Json] = memory.setdefault("scripts", [])
        self._polls: list[list[str]] = memory.setdefault("polls", [])
        self._has_events = bool(memory.get("has_events"))
        self._tools = CodexTools(memory.get("directory", ""))
        self._at = at
        self._response: str | None = memory.get("response")
        self._entries = self._waiting.entries

    def asked(self, item: Json, call_id: str) -> list[Entry]:
        tool = _tool_name(item)
        given = item.get("arguments") or item.get("input") or item.get("action")
        if tool == "exec" and isinstance(given, str):
            self._start_script(call_id, given)
            return self._entries
        given = given if item.get("type") == "custom_tool_call" else parsed(given)
        if tool == "write_stdin" or (tool == "wait" and nested(given, "cell_id") is not None):
            target = nested(given, "cell_id" if tool == "wait" else "session_id")
            text = typed.typed_text(given) if tool == "write_stdin" else ""
            self._polls[:] = [*self._polls[-_MOST_POLLS:], [call_id, tool, str(target)[:40], *["types"] * bool(text)]]
            return [self._typed(text, call_id, call_id, self._response)] if text else []
        call = self._describe(tool, given, call_id)
        call.response = self._response
        waiting = self._waiting.add(id=call_id)
        self._waiting.begin(call, waiting)
        self._entries += _plan_in(call)
        if tool in ("web_search_call", "image_generation_call"):
            self._waiting.end(waiting, ToolOutcome(failed=item.get("status") == "failed"))
        return self._entries

    def answered(self, item: Json, call_id: str) -> list[Entry]:
        output = item.get("output")
        output = output.get("content") if isinstance(output, dict) else output
        if poll := next((each for each in self._polls if each[0] == call_id), None):
            self._polls.remove(poll)
            if poll[1] == "write_stdin":
                outcome = outputs.of_text(text_of(output))
                if "types" in poll[3:]:
                    # An exit code here is that of the shell, and not of what was typed.
                    has_failed = text_of(output).startswith(typed.FAILED)
                    self._entries.append(Result(key=call_id, at=self._at, output=outcome.output, failed=has_failed))
                self._polled(poll[2], outcome)
            elif script := self._script("cell", poll[2]):
                self._script_answered(script, output)
        elif script := self._script("id", call_id):
            self._script_answered(script, output)
        elif call := self._waiting.find("id", call_id):
            outcome = outputs.of_text(text_of(output))
            is_failure = call.get("is_declined") or nested(item, "output", "success") is False
            outcome.failed |= bool(is_failure) and outcome.refusal is None
            self._waiting.advance(call, outcome)
            if self._has_events:
                # An event will tell how it ended, whether or not it is polled.
                call.pop("text", None)
        return self._entries

    def command_ended(self, item: Json) -> list[Entry]:
        if item.get("source") in ("user_shell", "unified_exec_interaction"):
            return []
        command = command_line(item.get("command"))
        if call := self._subject_of(item, self._describe("exec_command", {"cmd": command}, "")):
            code, output = whole_number(item.get("exit_code")), string(item.get("aggregated_output")) or ""
            # Codex reports -1 for a process that it ended itself, as it does with those that are left when it quits.
            was_left = code == -1 and item.get("source") == "unified_exec_startup" and item.get("status") != "declined"
            failed = not was_left and (bool(code) or item.get("status") == "failed")
            self._ended(call, item, ToolOutcome(output, None if was_left else code, failed), is_backgrounded=was_left)
        return self._entries

    def patch_ended(self, item: Json) -> list[Entry]:
        made = self._describe("apply_patch", None, "")
        made.edits = patches.in_changes(item.get("changes"))
        made.subject = made.edits[0].path if made.edits else ""
        if call := self._subject_of(item, made):
            failed = item.get("success") is False or item.get("status") in ("failed", "declined")
            text = text_of([item.get("stdout"), item.get("stderr")])
            self._ended(call, item, ToolOutcome(text, failed=failed), edits=() if failed else made.edits)
        return self._entries

    def mcp_ended(self, item: Json) -> list[Entry]:
        asked = item["invocation"] if isinstance(item.get("invocation"), dict) else item
        tool = f"mcp__{asked.get('server')}__{asked.get('tool')}"
        if call := self._subject_of(item, self._describe(tool, asked.get("arguments"), "")):
            self._ended(call, item, outputs.of_mcp(item))
        return self._entries

    def turn_ended(self) -> list[Entry]:
        self._waiting.end_turn()
        return self._entries

    def response_of_script_with(self, tool: str, arguments: Json) -> str | None:
        """The response that wrote the newest running script whose text shows that call.

        If none shows it, the oldest running script is taken, so that no call outruns a veto.
        """
        sort, mark = _marks(self._describe(tool, arguments, ""))
        running = [each for each in self._scripts if not (each.get("is_over") or each.get("is_from_earlier_turn"))]
        for script in reversed(running):
            if any((step.get("sort"), step.get("mark")) == (sort, mark) for step in self._steps_of(script)):
                return string(script.get("response"))
        return string(running[0].get("response")) if running else None

    def turn_began(self) -> None:
        for script in self._scripts:
            script["is_from_earlier_turn"] = True

    def _describe(self, tool: str, given: Any, call_id: str) -> Call:
        return call_entry(self._tools, tool, as_arguments(given), call_id, self._at)

    def _typed(self, text: str, key: str, call_id: str, response: str | None) -> Call:
        return Call(
            key=key, at=self._at, response=response, tool=typed.TOOL, call_id=call_id, kind="command", subject=text
        )

    def _give_typed(self, script: Json, printed: list[str | None]) -> None:
        """Give what a script that ended well has typed. No event tells of it."""
        for place, text in script.pop("typed", ()):
            key, output = f"{script['id']}/typed/{place}", outputs.of_printed(printed[place] or "", False).output
            self._entries += [
                self._typed(text, key, script["id"], script.get("response")),
                Result(key=key, at=self._at, output=output),
            ]

    def _script(self, field: str, value: str) -> Json | None:
        return next((each for each in reversed(self._scripts) if each.get(field) == value), None)

    def _give(self, call: Call, script: Json, waiting: Json) -> None:
        """Give a script's step as a Call entry, under the script's next key."""
        call.call_id, call.response = script["id"], script.get("response")
        call.key = f"{script['id']}/{script['rows']}" if script["rows"] else script["id"]
        script["rows"] += 1
        self._waiting.begin(call, waiting)
        self._entries += _plan_in(call)

    def _start_script(self, call_id: str, source: str) -> None:
        script: Json = {"id": call_id, "response": self._response, "rows": 0, "steps": [], "printed": []}
        script["prints_status"] = ".exit_code" in source or ".session_id" in source
        self._scripts.append(script)
        if len(self._scripts) > _MOST_SCRIPTS:
            self._scripts.remove(next((each for each in self._scripts if each.get("is_over")), self._scripts[0]))
        for place, inner in enumerate(calls_in(source) or [ScriptCall("exec", source, True, True, True)]):
            if inner.tool == "write_stdin":
                if inner.is_certain and (text := typed.typed_text(inner.given)):
                    script.setdefault("typed", []).append([place, clipped(text, _LONGEST_KEPT)])
                script["steps"].append(["poll", str(nested(inner.given, "session_id") or "")[:40]])
            else:
                self._add_step(script, f"{call_id}#{place}", inner, source)

    def _add_step(self, script: Json, name: str, inner: ScriptCall, source: str) -> None:
        call = self._describe(inner.tool, inner.given, script["id"])
        is_mcp = inner.tool.startswith("mcp__")
        is_known = inner.is_whole if is_mcp else bool(call.subject) or call.kind not in ("command", "edit")
        is_reported = is_mcp or call.kind == "edit" or (call.kind == "command" and self._has_events)
        sort, mark = _marks(call)
        script["steps"].append(["command" if call.kind == "command" else "other", name])
        waiting = self._waiting.add(id=name, script=script["id"], sort=sort, mark=mark if is_known else None)
        if not is_known and not is_reported:
            self._give(self._describe("exec", source, script["id"]), script, waiting)
        elif is_known and not (is_reported and self._has_events and not (inner.is_certain and inner.is_first)):
            self._give(call, script, waiting)
        elif is_known and inner.is_certain and call.kind == "command" and len(call.subject) <= _LONGEST_KEPT:
            waiting["command"] = call.subject

    def _steps_of(self, script: Json) -> list[Json]:
        return [each for each in self._waiting.calls if each.get("script") == script["id"]]

    def _give_started(self, script: Json, steps: list[Json]) -> None:
        """Give those of the steps whose command was held back until it was sure to have started."""
        for step in steps:
            if (command := step.pop("command", None)) and "row" not in step:
                self._give(self._describe("exec_command", {"cmd": command}, ""), script, step)

    def _subject_of(self, item: Json, made: Call) -> Json | None:
        """The open call that an event is about. A script's call has an id of its own, and is matched by what it did."""
        name = string(item.get("call_id")) or string(item.get("id")) or ""
        if call := self._waiting.find("id", name) or self._waiting.find("process", string(item.get("process_id"))):
            return call
        if not name.startswith("exec-") or not self._scripts:
            return None
        sort, mark = _marks(made)
        live = [each for each in self._scripts if not each.get("is_over")]
        names = [each["id"] for each in live]
        alike = [each for each in self._waiting.calls if each.get("sort") == sort and "process" not in each]
        alike.sort(key=lambda each: each["script"] not in names)
        call = next((each for each in alike if each["mark"] == mark), None)
        if call is None and sort != "command":
            call = next((each for each in alike if each["script"] in names), None)
        if call is None and sort == "command" and not self._has_events:
            return None
        call = call or next((each for each in alike if each["mark"] is None), None)
        script = (call and self._script("id", call["script"])) or (live or self._scripts)[-1]
        call = call or self._waiting.add(id=name, script=script["id"])
        if "row" not in call:
            self._give(made, script, call)
        return call

    def _ended(self, call: Json, item: Json, outcome: ToolOutcome, **more: Any) -> None:
        if item.get("status") == "declined":
            outcome = outputs.of_error(outcome.output)
            if outcome.refusal is None:
                # A reviewer or a policy declines too. The output that follows tells who did.
                call["is_declined"] = True
                return
        outcome.seconds = outputs.seconds_in(item.get("duration"))
        self._waiting.end(call, outcome, **more)
        script = self._script("id", call.get("script", ""))
        if script and outcome.refusal is None and (call.get("sort") == "command" or not outcome.failed):
            self._give_started(script, self._steps_of(script)[:1])

    def _polled(self, process: str, outcome: ToolOutcome) -> None:
        is_poll_at_fault = outcome.failed and outcome.exit_code is None
        if not is_poll_at_fault and (call := self._waiting.find("process", process)):
            self._waiting.advance(call, outcome)

    def _script_answered(self, script: Json, output: Any) -> None:
        state, printed = outputs.of_script(output)
        printed = script["printed"] + printed
        if state.running:
            kept = printed[:MOST_CALLS]
            script["cell"], script["printed"] = state.running, [_shortened(each, 8000 // len(kept)) for each in kept]
            return
        steps = script["steps"]
        script.update(is_over=True, cell=None, printed=[], steps=[])
        has_failed = state.failed or state.refusal is not None
        if not has_failed:
            self._give_started(script, self._steps_of(script))
        process, shares = "", _shared_out(steps, printed, has_failed)
        if not has_failed:
            self._give_typed(script, shares)
        for (role, name), text in zip(steps, shares, strict=True):
            if text is None and has_failed:
                continue
            if role == "other":
                outcome = ToolOutcome(text or "")
            else:
                outcome = outputs.of_printed(text or "", script["prints_status"])
            if role == "poll":
                target = name or process
                if not self._has_events and text is not None:
                    # A poll that prints no status may have found it ended or not, so nothing is claimed.
                    outcome.running = target if outcome.exit_code is None else None
                    self._polled(target, outcome)
            elif call := self._waiting.find("id", name):
                process = outcome.running or process
                if outcome.seconds is None and len(steps) == 1:
                    outcome.seconds = state.seconds
                self._step_answered(call, outcome, role == "command", has_failed)
        if has_failed:
            self._script_failed(script, state)

    def _step_answered(self, call: Json, outcome: ToolOutcome, is_command: bool, has_failed: bool) -> None:
        if call.get("is_declined"):
            if not has_failed:
                self._waiting.end(call, outputs.of_error(outcome.output))
        elif outputs.is_stopped_by_us(outcome):
            self._waiting.end(call, outputs.of_error(outcome.output))
        elif not (is_command and self._has_events):
            self._waiting.advance(call, outcome)
        elif "row" in call and outcome.exit_code is not None:
            self._waiting.end(call, outcome)

    def _script_failed(self, script: Json, state: ToolOutcome) -> None:
        """End the steps of a script that failed.

        The error belongs to the first call that has not ended. Those after it are not known to have run.
        """
        steps = [each for each in self._steps_of(script) if "process" not in each]
        steps.sort(key=lambda each: not each.get("is_declined"))
        self._give_started(script, steps[:1])
        if not steps or "row" not in steps[0]:
            steps.insert(0, self._waiting.add(id=script["id"]))
            tool = "apply_patch" if state.output.startswith(("apply_patch", "patch")) else "exec"
            self._give(self._describe(tool, None, ""), script, steps[0])
        self._waiting.end(steps[0], state)
        unrun = state.output if DID_NOT_RUN in state.output else "The script failed before this call gave a result."
        for step in steps[1:]:
            if not (self._has_events and "row" in step and step.get("sort") == "command"):
                self._waiting.end(step, ToolOutcome(unrun, failed=True))


def _plan_in(call: Call) -> list[Plan]:
    steps = call.arguments.get("plan")
    if call.kind != "plan" or not isinstance(steps, list):
        return []
    named = [step for step in objects(steps) if string(step.get("step"))]
    items = [PlanItem(step["step"], PLAN_STATES.get(str(step.get("status")), "pending")) for step in named]
    return [Plan(key=call.key, at=call.at, items=items)]


def _marks(call: Call) -> tuple[str, str]:
    """The sort of a call, and a hash of what it does. Both are the same in a script's text and in an event."""
    if call.kind == "command":
        return "command", digest(call.subject)
    if call.kind == "edit":
        return "edit", digest(sorted(each.path for each in call.edits))
    return re.sub(r"\W", "_", call.tool[:200]), digest(call.arguments)


def _shortened(printed: str, most: int) -> str:
    if len(printed) > most and outputs.is_chunk(printed):
        return printed[: max(200, printed.rfind("\\n", 0, most))]
    return ends_of(printed, most)


def _shared_out(steps: list[list[str]], printed: list[str], has_failed: bool) -> list[str | None]:
    """What each step printed. Where that cannot be told it gets nothing, rather than another's failure."""
    commands = [place for place, (role, _) in enumerate(steps) if role != "other"]
    chunks = [chunk for each in printed for chunk in outputs.chunks_in(each)]
    texts = [each for each in printed if each != "{}"]
    shares: dict[int, str] = {}
    if chunks and len(chunks) == len(commands):
        shares = dict(zip(commands, chunks, strict=True))
        if len(printed) == len(steps):
            shares = dict(enumerate(printed)) | shares
    elif len(printed) == len(steps) or (has_failed and len(printed) < len(steps)):
        shares = dict(enumerate(printed))
    elif len(steps) == 1 or len(commands) == 1:
        shares = {commands[0] if commands else 0: "\n".join(texts)}
    elif commands and texts and len(texts) % len(commands) == 0:
        each = len(texts) // len(commands)
        shares = {place: "\n".join(texts[n * each : (n + 1) * each]) for n, place in enumerate(commands)}
    return [shares.get(place) for place in range(len(steps))]


def _tool_name(item: dict[str, Any]) -> str:
    """The name of an item's tool, with its namespace."""
    name = string(item.get("name")) or str(item.get("type"))
    space = string(item.get("namespace"))
    if space and space != "functions":
        return f"{space.removesuffix('__')}__{name}"
    # Early versions named an MCP tool SERVER__TOOL.
    return f"mcp__{name}" if "__" in name and not name.startswith(("mcp__", "web__")) else name
