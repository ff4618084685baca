"""The keys that a conversation's story adds to its JSON export."""

from think_tui.checks.git_output import GitReport
from think_tui.costs import parts
from think_tui.session.activity import Tokens, ToolCall
from think_tui.session.facts import Bisected, CallStopped, FilesSeen
from think_tui.session.points import before_call
from think_tui.session.projection import Session
from think_tui.session.records import Remark, Thought
from think_tui.session.spending import Spender
from think_tui.session.turns import Step
from think_tui.text.json import Json


def session_keys(session: Session) -> Json:
    story, fork = session.story, session.fork
    keys = {
        "gitBranch": story.git_branch,
        "worktrees": story.worktrees,
        "plan": [each._asdict() for each in story.plan],
        "parent": fork
        and _without_none(
            {"session": fork.session, "at": fork.point, "conversation": fork.conversation, "record": fork.record}
            | {"until": fork.until}
        ),
    }
    cost = parts.of_session(session).json_keys() if session.conversation else {}
    spent = token_keys(story.tokens) | _request_keys(session, None) | cost
    return spent | {key: value for key, value in keys.items() if value}


def work_keys(session: Session) -> Json:
    """Return a conversation's verdict, net changes and commits. An import works them out again from the calls."""
    if not session.conversation:
        return {}
    work = session.story.work
    checks = [
        {"kind": each.kind, "command": each.command, "state": each.state, "action": each.call}
        for each in work.verdict.checks
    ]
    changes = [
        {"path": each.path, "status": each.status, "added": each.added, "removed": each.removed}
        | _without_none({"from": each.source, "certain": None if each.is_certain else False})
        for each in session.changes()
    ]
    return {
        "verdict": {"state": work.verdict.state, "stale": work.verdict.is_stale, "checks": checks},
        "changes": changes,
        "commits": [commit._asdict() | {"action": call} for commit, call in work.changes.commits],
    }


def token_keys(tokens: Tokens | None) -> Json:
    """Return the key `tokens`, or nothing if there is no count."""
    return {} if tokens is None else {"tokens": tokens.json_keys()}


def keys_of(session: Session, remark: Remark) -> Json:
    """Return what a remark's entry holds beyond the remark's own fields."""
    story = session.story
    if step := story.steps.get(remark.id):
        when = {"at": before_call(session, step).name, "time": step.call.at}
        details = {} if step.call_id is None else _without_none(_step(session, step))
        return when | details | spending_keys(session, step.call)
    if rewound := story.rewinds.get(remark.id):
        covered = {"thoughts": list(rewound.thoughts), "actions": list(rewound.calls)}
        return {"rewound": {"at": rewound.point, "files": rewound.files} | covered}
    stop = story.stops.get(remark.id)
    return {"stopped": _stop(stop)} if stop else {}


def spending_keys(session: Session, record: Thought | ToolCall) -> Json:
    """Return a row's tokens. A row that a fork has inherited says so instead, as they count in its parent."""
    if session.is_inherited(record):
        return {"inherited": True}
    return token_keys(record.tokens) | _request_keys(session, record)


def _request_keys(session: Session, spender: Spender | None) -> Json:
    """Return a row's tokens by request, from which an import works out the same cost."""
    requests = [
        _without_none({"model": each.model or None, "context": each.context or None}) | token_keys(each.tokens)
        for each in session.story.spending.on([spender])
    ]
    return {"requests": requests} if requests else {}


def _without_none(keys: Json) -> Json:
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
    return _without_none(keys)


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
        "directory": step.directory,
        "output": output or None,
        "outputCut": step.is_cut or None,
        "hiddenFailure": step.hidden_failure,
        "git": git_keys(step.git),
        "check": step.check or ("unknown" if step.is_known_check else None),
        "try": step.try_outcome,
        "undoes": step.undoes.call.id if step.undoes else None,
        "snapshot": step.seen and _seen(step.seen),
        "rewound": step.is_put_back or None,
        "bisected": step.bisected and _bisected(step.bisected),
    }


def _seen(seen: FilesSeen) -> Json:
    files = [
        {"path": each.path, "status": each.status, "added": each.added, "removed": each.removed}
        | _without_none({"from": each.source, "rivals": list(each.rivals) or None, "shared": each.is_shared or None})
        | {"old": each.old, "new": each.new, "at": each.at, "hasDiff": each.has_diff}
        for each in seen.files
    ]
    more = {"unseen": list(seen.unseen) or None, "checkedOut": seen.checked_out or None}
    return {"start": seen.start, "end": seen.end, "files": files} | _without_none(more)


def _bisected(found: Bisected) -> Json:
    return {"command": found.command, "broke": found.broke, "runs": found.runs, "rivals": list(found.rivals)}


def git_keys(report: GitReport) -> Json | None:
    if not any(report):
        return None
    files = [
        {"path": each.path, "stage": each.stage, "status": each.status, "from": each.source}
        | {"added": each.added, "removed": each.removed, "fromFolder": each.is_from_folder or None}
        for each in report.files
    ]
    commits = [each._asdict() for each in report.commits]
    return {"files": list(map(_without_none, files)), "commits": commits, "whole": report.is_whole}
