"""The keys that a conversation's story adds to its JSON export."""

from think_tui.session.facts import CallStopped
from think_tui.session.projection import Session
from think_tui.session.records import Remark
from think_tui.session.turns import Step
from think_tui.text.json import Json


def session_keys(session: Session) -> Json:
    story = session.story
    plan = [each._asdict() for each in story.plan]
    keys = {"tokens": story.tokens and story.tokens._asdict(), "gitBranch": story.git_branch, "plan": plan}
    return {key: value for key, value in keys.items() if value}


def keys_of(session: Session, remark: Remark) -> Json:
    story = session.story
    if (step := story.steps.get(remark.id)) and step.call_id is not None:
        keys = _step(session, step)
    elif stop := story.stops.get(remark.id):
        keys = {"stopped": _stop(stop)}
    else:
        keys = {"marker": story.markers.get(remark.id), "first": story.rewinds.get(remark.id)}
    return {key: value for key, value in keys.items() if value is not None}


def _stop(stop: CallStopped) -> Json:
    keys = {
        "cause": stop.cause,
        "tool": stop.tool,
        "call": stop.call_id,
        "subject": stop.subject,
        "reason": stop.reason,
        "note": stop.note,
        "noteSession": stop.note_session,
        "breakpoint": stop.breakpoint,
    }
    return {key: value for key, value in keys.items() if value is not None}


def _step(session: Session, step: Step) -> Json:
    diffs, output = session.evidence(step)
    return {
        "call": step.call_id,
        "kind": step.kind,
        "shell": step.is_shell or None,
        "subject": step.subject or None,
        "files": [each._asdict() for each in step.files] or None,
        "diffs": [{"path": path, "hunks": hunks} for path, hunks in diffs] or None,
        "exitCode": step.exit_code,
        "seconds": step.seconds,
        "refusal": step.refusal,
        "backgrounded": step.is_backgrounded or None,
        "output": output or None,
        "check": step.check or ("unknown" if step.is_known_check else None),
        "try": step.try_outcome,
        "undoes": step.undoes.call.id if step.undoes else None,
    }
