"""One thought, call or remark in the terms of ATIF. What ATIF has no field for goes under `extra.think_tui`."""

from datetime import UTC, datetime
from typing import Literal

from think_tui.export.json_story import git_keys
from think_tui.session.activity import Notice
from think_tui.session.captions import caption, describe, stop_sentence
from think_tui.session.facts import CallStopped
from think_tui.session.projection import Session
from think_tui.session.receipts import effect_of, stopped_calls
from think_tui.session.records import Audit, DeadEnd, Extension, Note, Question, Thought
from think_tui.session.turns import Step
from think_tui.text.display import shorten
from think_tui.text.json import Json

_ARGUMENT_NAMES = {"read": "path", "edit": "path", "search": "pattern"}
_DELIVERY = {
    "delivered": "delivered to the agent",
    "queued": "not delivered to the agent",
    "private": "private and never sent to the agent",
}
_EXCERPT = 120


def known(**keys: object) -> Json:
    """The keys whose values are not None, False or empty. A zero stays, as it may be an exit code."""
    return {key: value for key, value in keys.items() if value is not False and value not in (None, "", (), [], {})}


def ours(**keys: object) -> Json:
    return {"think_tui": known(**keys)}


def stamp(at: float | None) -> str | None:
    return datetime.fromtimestamp(at, UTC).isoformat().replace("+00:00", "Z") if at else None


def new_step(source: Literal["user", "agent", "system"], at: float, message: str, /, **keys: object) -> Json:
    """A step whose `step_id` is 0 until it is added to a trajectory."""
    return {"step_id": 0, **known(timestamp=stamp(at)), "source": source, "message": message, "extra": ours(**keys)}


def observe(step: Json, result: Json) -> Json:
    step.setdefault("observation", {"results": []})["results"].append(result)
    return step


def thought_step(session: Session, thought: Thought) -> Json:
    dead_end, is_native = session.dead.get(thought.id), thought.kind == "native"
    step = new_step(
        "user" if thought.kind == "prompt" else "agent",
        thought.at,
        "" if is_native else thought.text,
        kind=thought.kind,
        number=thought.number,
        record=thought.record,
        branch=thought.branch,
        confidence=thought.confidence,
        stage=thought.stage,
        tags=thought.tags,
        label=thought.label,
        goal=thought.goal,
        sub_steps=thought.sub_steps,
        alternatives=thought.alternatives,
        axioms=thought.axioms,
        assumptions=thought.assumptions,
        custom=thought.custom,
        repeats=thought.repeats > 1 and thought.repeats,
        final=thought.final,
        winning=thought.id in session.winning,
        dead_end=dead_end and {"source": dead_end.source, "reason": dead_end.reason},
    )
    if step["source"] == "agent":
        step |= known(model_name=thought.model)
    return step | ({"reasoning_content": thought.text} if is_native else {})


def tool_call(session: Session, step: Step, call_id: str, mark: str | None) -> Json:
    call, stop = step.call, stopped_calls(session).get(step.call.id)
    name = "command" if step.is_shell else _ARGUMENT_NAMES.get(step.kind, "subject")
    extra = ours(
        kind=step.kind,
        shell=step.is_shell,
        subject=step.subject,
        state=call.state,
        at=stamp(call.at),
        seconds=step.seconds,
        exit_code=step.exit_code,
        refusal=step.refusal,
        stopped=stop and _stop(session, stop),
        backgrounded=step.is_backgrounded,
        directory=step.directory,
        output_cut=step.is_cut or None,
        hidden_failure=step.hidden_failure,
        git=git_keys(step.git),
        check=step.check,
        undone=step.undone_by is not None,
        files=[each._asdict() for each in step.files],
        diffs=[{"path": path, "hunks": hunks} for path, hunks in session.evidence(step).diffs],
        link=call.link,
        record=call.record,
        model=call.model,
        call_id=step.call_id != call_id and step.call_id,
        mark=mark,
    )
    arguments = known(**{name: step.subject})
    return {"tool_call_id": call_id, "function_name": call.tool, "arguments": arguments, "extra": extra}


def result_of(session: Session, step: Step, call_id: str) -> Json | None:
    """A call's result, or None while it runs. It has no `content` if the output was not stored."""
    if stop := stopped_calls(session).get(step.call.id):
        content = stop_sentence(stop)
    elif step.call.state == "running":
        return None
    elif step.call.state == "refused":
        content = f"It did not run. {step.refusal or step.call.result}".strip()
    else:
        content = session.evidence(step).output or step.call.result
    return known(source_call_id=call_id, content=content)


def _stop(session: Session, stop: CallStopped) -> Json:
    """The fields of a stopped call. A veto's id is left out if it belongs to another session."""
    note = stop.note if stop.note_session in (None, session.id) else None
    return known(cause=stop.cause, tool=stop.tool, subject=stop.subject, reason=stop.reason, note=note)


def note_step(session: Session, note: Note, on_step: int | None, host: Session) -> Json:
    """A note as a system step. Its message repeats the fields, since backends drop `extra`."""
    thought, question = session.thoughts.get(note.on or 0), session.remarks.get(note.question or 0)
    if isinstance(question, Question):
        about = f' to the question "{shorten(question.text, _EXCERPT)}"'
    elif thought:
        about = f' on step {on_step} ({caption(thought)}: "{shorten(thought.text, _EXCERPT)}")'
    else:
        about = " on the session"
    step = new_step(
        "system",
        note.at,
        f"{note.kind.capitalize()} from the user{about}, {_DELIVERY[note.state]}:\n\n{note.text}",
        kind=note.kind,
        id=note.id,
        state=note.state,
        text=note.text,
        on_step=on_step,
        delivered_at=stamp(note.delivered_at),
    )
    stopped, ran = effect_of(session, note, host)
    receipt = [
        "Delivered." if note.state == "delivered" else "Not delivered.",
        *(f"Stopped: {each.subject or each.tool}" for each in stopped),
        *(f"Already ran: {shorten(each.subject or each.call.tool, 200)}" for each in ran),
    ]
    # Phoenix makes a span only of a step that has an observation.
    return observe(step, {"content": "\n".join(receipt)})


def notice_step(session: Session, notice: Notice, first_step: int | None) -> Json:
    if stop := session.story.stops.get(notice.id):
        step = new_step("system", notice.at, notice.text, kind="stop", stopped=_stop(session, stop))
        return observe(step, {"content": stop_sentence(stop)})
    # A rewind of the files takes back no turn, which is all that the marker can say.
    marker = None if notice.marker == "rewind" and not notice.first else notice.marker
    step = new_step(
        "system", notice.at, notice.text, kind="marker" if marker else "notice", marker=marker, first_step=first_step
    )
    if marker == "compaction":
        step["extra"]["context_management"] = {"type": "compaction", "boundary": "replace"}
    return observe(step, {"content": notice.text}) if marker else step


def remark_step(remark: Extension | Audit | Question | DeadEnd, on_step: int | None) -> Json:
    """The step for a model's remark on its own thoughts."""
    told = describe(remark)
    message = "\n".join([f"{told.label}: {told.text}", *(f"- {each.text}" for each in told.findings)])
    kind = "dead_end" if isinstance(remark, DeadEnd) else type(remark).__name__.lower()
    return new_step("agent", remark.at, message, kind=kind, on_step=on_step)
