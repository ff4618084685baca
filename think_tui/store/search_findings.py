"""Findings: the rows of a session that a person can search and a model cannot."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from think_tui.session.activity import ToolCall
from think_tui.session.anchored import Anchored
from think_tui.session.projection import Session
from think_tui.session.receipts import stops_told_by_calls
from think_tui.session.records import DeadEnd, Note
from think_tui.session.turns import Step
from think_tui.text.display import relative

# The first release kept no kind of a call, only its tool's name and its main argument.
_KINDS_BY_NAME = {
    "command": re.compile("bash|shell|exec|command", re.IGNORECASE),
    "edit": re.compile("^(?:multi|notebook)?edit|^write(?:_file)?$|patch|^replace$", re.IGNORECASE),
    "read": re.compile("^read(?:_file|_many_files)?$", re.IGNORECASE),
}


class Finding(NamedTuple):
    """`item` is the remark that it comes from, and `row` the one that shows it in the tree.

    `why` is the thought that it hangs on. With a `link`, the agent has since thought in that session.
    The text of an error is its call's headline, and the rest is in the event `output_seq`.
    """

    item: int
    kind: str
    at: float
    row: int
    number: int | None
    why: str
    text: str
    outcome: str = ""
    link: str | None = None
    paths: Sequence[str] = ()
    output_seq: int = 0


def findings_of(session: Session, worktree: str | None) -> Iterator[Finding]:
    dead_ends = session.all(DeadEnd)
    vetoes = {each.note for each in dead_ends}
    for note in session.all(Note):
        if note.id not in vetoes:
            yield _finding(session, note, "note", note.text, "private" if note.state == "private" else "")
    for dead_end in dead_ends:
        row = dead_end.note or (dead_end.evidence if dead_end.source in ("undo", "refusal") else None)
        outcome = "" if dead_end.source == "model" else dead_end.source
        yield _finding(session, dead_end, "dead-end", dead_end.reason, outcome)._replace(row=row or dead_end.id)
    told = stops_told_by_calls(session)
    for stop in session.story.stops.values():
        if stop.id not in told and stop.cause in ("person", "breakpoint") and stop.id in session.remarks:
            yield _finding(session, session.remarks[stop.id], "dead-end", f"{stop.subject}: {stop.reason}", "refusal")
    links: dict[int, str] = {}
    for call in session.all(ToolCall):
        if call.link:
            links[call.anchor] = call.link
        else:
            found = _of_step(session, session.story.steps[call.id], worktree)
            yield from (each._replace(link=links.get(call.anchor)) for each in found if each.text)


def _finding(session: Session, remark: Anchored, kind: str, text: str, outcome: str = "") -> Finding:
    on = session.thoughts.get(remark.anchor)
    number, why = (on.number, on.text) if on else (None, "")
    return Finding(remark.id, kind, remark.at, remark.id, number, why, text, outcome)


def _of_step(session: Session, step: Step, worktree: str | None) -> Iterator[Finding]:
    call, kind, named = step.call, _kind_of(step), step.paths
    if step.call_id is None and kind in ("edit", "read"):
        named = [relative(each, session.directory) for each in call.text.split(", ") if each]
    paths = [_from_worktree(each, session.directory, worktree) for each in named]
    subject = step.subject or call.text
    if paths and kind in ("edit", "read"):
        subject = ", ".join(paths)
    elif subject and kind == "call":
        subject = f"{call.tool} {subject}"
    yield _finding(session, call, kind, subject, _outcome(step))._replace(paths=paths)
    if step.has_failed:
        error = _finding(session, call, "error", call.result or "It failed with no output.")
        yield error._replace(why=subject or call.tool, output_seq=step.output_seq)
    # A refused edit is a dead end of the session's own, unless a veto or a hold that ran out was the cause.
    if step.refusal and step.kind != "edit":
        yield _finding(session, call, "dead-end", step.refusal, "refusal")._replace(why=subject or call.tool)


def _kind_of(step: Step) -> str:
    if step.call_id is None:
        return next((kind for kind, name in _KINDS_BY_NAME.items() if name.search(step.call.tool)), "call")
    if step.kind == "edit":
        return "edit"
    return "command" if step.is_shell else "read" if step.kind == "read" else "call"


def _outcome(step: Step) -> str:
    if step.call.state == "refused":
        return "refused"
    if step.has_failed:
        return "failed"
    if step.call.state == "running":
        return "no result"
    return "undone" if step.undone_by else "rewound" if step.turn.is_rewound else ""


def _from_worktree(path: str, directory: str | None, worktree: str | None) -> str:
    """An agent that was started in a subfolder names its files from there."""
    below = relative(directory or "", worktree)
    if below != (directory or "") and below and not re.match(r"[/\\~]|\w:", path):
        path = f"{below}/{path}"
    return relative(path, worktree).replace("\\", "/")
