"""What a summary tells of the things that were tried and given up."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from think_tui.export.budget import FlexibleBlock, listing, literal, path_literal, several
from think_tui.export.coverage import Coverage, CoveredSession, TurnPosition
from think_tui.session.captions import describe
from think_tui.session.facts import NO_JUDGEMENT
from think_tui.session.outcome import lifted_evidence, prompt_behind
from think_tui.session.projection import Session
from think_tui.session.receipts import effect_of, stopped_calls, stops_told_by_calls
from think_tui.session.records import DeadEnd, Note, Thought
from think_tui.session.turns import Step
from think_tui.text.paths import relative_command

# What the person stopped comes first.
_RANKS = {"Vetoed": 0, "Refused": 1}
_MOST_ON_TOP = 2


class DroppedIdea(NamedTuple):
    """Something that was tried and given up. `idea` is the model's or the person's text, and `detail` is ours.

    `prompt` is what the person wrote just then, which often holds the reason.
    """

    label: str
    place: TurnPosition
    idea: str = ""
    reason: str = ""
    paths: Sequence[str] = ()
    command: str = ""
    detail: str = ""
    prompt: Thought | None = None


def found_in(coverage: Coverage) -> list[DroppedIdea]:
    found = list(_refusals(coverage))
    for source in coverage.sources:
        found += [*_vetoes(coverage, source), *_dead_ends(coverage, source)]
    return sorted(found, key=lambda each: each.place)


def _rank(entry: DroppedIdea) -> tuple[float, ...]:
    has_no_reason = not (entry.reason or entry.prompt)
    return has_no_reason, _RANKS.get(entry.label, 2), -entry.place.turn, -entry.place.thought


def in_brief(coverage: Coverage, found: Sequence[DroppedIdea]) -> list[str]:
    """A short line for each of the few that matter most: what it was, and why."""
    if not found:
        return []
    lines = []
    for entry in sorted(sorted(found, key=_rank)[:_MOST_ON_TOP], key=lambda each: each.place):
        what = _paths(coverage, entry, 60) or _command(coverage, entry, 60)
        idea = coverage.opening(entry.idea, 80) if entry.idea else ""
        why = _why(coverage, entry, 100)
        told = [f"{entry.label}:", what if what and why else f"{idea} {what}".strip(), why]
        lines.append(" ".join(filter(None, told)))
    lines += [f"_… {len(found) - len(lines):,} more_"] if len(found) > len(lines) else []
    return ["**Dropped:**", "\n".join(f"- {each}" for each in lines)]


def in_full(coverage: Coverage, found: Sequence[DroppedIdea]) -> list[FlexibleBlock]:
    def write(room: int) -> str:
        return listing(found, lambda each, width: _line(coverage, each, width), _more, room, _rank)

    return [FlexibleBlock(write, 4)] if found else []


def _more(rest: Sequence[DroppedIdea]) -> str:
    kinds = Counter(each.label.lower() for each in rest)
    return f"{len(rest):,} more ({', '.join(f'{label}: {count:,}' for label, count in kinds.most_common())})"


def _line(coverage: Coverage, entry: DroppedIdea, width: int) -> str:
    short = min(width * 2 // 3, 200)
    told = [
        f"**{entry.label}**{coverage.at(entry.place.turn)}:",
        entry.idea and coverage.opening(entry.idea, short),
        _paths(coverage, entry, short),
        _command(coverage, entry, short),
        entry.detail,
        _why(coverage, entry, width),
    ]
    return " ".join(filter(None, told))


def _paths(coverage: Coverage, entry: DroppedIdea, room: int) -> str:
    """The files of a dropped edit. One outside the project loses its folders, which tell only of the machine."""

    def shown(path: str) -> str:
        is_outside = coverage.session.directory and re.match(r"[/\\~]|[A-Za-z]:[/\\]", path)
        return "…/" + PurePosixPath(path.replace("\\", "/")).name if is_outside else path

    paths = list(map(shown, dict.fromkeys(entry.paths)))
    return f"Edit of {several(paths, room, path_literal)}." if paths else ""


def _command(coverage: Coverage, entry: DroppedIdea, room: int) -> str:
    return entry.command and f"{literal(relative_command(entry.command, coverage.session.directory), room)}."


def _why(coverage: Coverage, entry: DroppedIdea, room: int) -> str:
    if entry.reason:
        return f"Why: {coverage.phrase(entry.reason, room)}"
    return f"The user then said: {coverage.opening(entry.prompt.text, room)}" if entry.prompt else ""


def _idea(session: Session, thought_id: int | None) -> str:
    thought = session.thoughts.get(thought_id or 0)
    return thought.text if thought and thought.kind != "prompt" else ""


def _vetoes(coverage: Coverage, source: CoveredSession) -> Iterator[DroppedIdea]:
    """What the person vetoed, read from the notes, as the veto of a prompt may have no dead end."""
    session = source.session
    for veto in session.all(Note):
        if veto.kind == "veto" and not veto.rewind and (place := source.places.get(veto.anchor)):
            ran = effect_of(session, veto, coverage.session).ran
            edits = [path for each in ran if each.is_applied_edit and not each.undone_by for path in each.paths]
            detail = "The veto has not been delivered." if veto.state == "queued" else ""
            detail = f"That edit had already been made. {detail}".strip() if edits else detail
            yield DroppedIdea("Vetoed", place, _idea(session, veto.anchor), veto.text, edits, detail=detail)


def _dead_ends(coverage: Coverage, source: CoveredSession) -> Iterator[DroppedIdea]:
    session = source.session
    for end in session.all(DeadEnd):
        step = session.story.steps.get(end.evidence or 0)
        start = end.thoughts[0] if end.thoughts else end.anchor
        place = source.places.get(start) or source.places.get(step.call.anchor if step else end.anchor)
        if not place or isinstance(session.remarks.get(end.note or 0), Note) or (step and end.source == "refusal"):
            continue
        label = describe(end).label
        if step and step.undoes:
            paths = [each for each in step.undoes.paths if each in step.paths]
            later = _idea(session, step.call.anchor) if step.call.anchor != step.undoes.call.anchor else ""
            why = later and f"On taking it out: {coverage.opening(later, 160)}"
            idea = _idea(session, start) if end.thoughts else ""
            yield DroppedIdea(label, place, idea, paths=paths, detail=why, prompt=prompt_behind(session, end))
        elif rewound := session.story.rewinds.get(end.evidence or 0):
            paths = [path for each in session.story.steps.values() if each.is_put_back for path in _changed_by(each)]
            detail = f"The files were put back as they stood at {coverage.phrase(rewound.point, 40)}."
            yield DroppedIdea(label, place, _idea(session, start) if end.thoughts else "", paths=paths, detail=detail)
        elif end.source == "rewind" and end.thoughts:
            yield _rewind(session, end, place)
        else:
            idea = end.ideas[0] if end.source == "hypothesis" and end.ideas else _idea(session, start)
            yield DroppedIdea(label, place, idea, end.reason)


def _changed_by(step: Step) -> Sequence[str]:
    return step.paths if step.has_changed_files else ()


def _rewind(session: Session, end: DeadEnd, place: TurnPosition) -> DroppedIdea:
    turns = dict.fromkeys(map(session.story.turn_of, end.thoughts))
    changes = (session.changes_in(turn) for turn in turns if turn.is_rewound)
    paths = [change.path for each in changes for change in each]
    detail = "The log does not say whether the files were put back." if paths else ""
    idea = session.thoughts[end.thoughts[0]].text
    return DroppedIdea("Rewound", place, idea, paths=paths, detail=detail, prompt=prompt_behind(session, end))


def _refusals(coverage: Coverage) -> Iterator[DroppedIdea]:
    """The refused edits, and the commands refused with a reason. Vetoes are listed apart, and timeouts not at all."""
    session = coverage.session
    stops, lifted = stopped_calls(session), lifted_evidence(session)
    for step in coverage.steps:
        stop = stops.get(step.call.id)
        if step.call.state != "refused" or step.call.id in lifted or (stop and stop.cause in NO_JUDGEMENT):
            continue
        reason, place = stop.reason if stop else step.refusal or "", coverage.places[step.call.anchor]
        if step.kind == "edit":
            idea, prompt = _idea(session, step.call.anchor), prompt_behind(session, step)
            detail = "" if reason or prompt else "No reason was given."
            yield DroppedIdea("Refused", place, idea, reason, step.paths, detail=detail, prompt=prompt)
        elif stop or (reason and step.kind == "command"):
            yield DroppedIdea("Refused", place, reason=reason, command=step.subject or step.call.tool)
    logged = stops_told_by_calls(session)
    for source in coverage.sources:
        for stop in source.session.story.stops.values():
            notice = source.session.remarks.get(stop.id)
            spot = notice and source.places.get(notice.anchor)
            if (
                spot
                and stop.cause in ("person", "breakpoint")
                and not (source.session is session and stop.id in logged)
            ):
                yield DroppedIdea("Refused", spot, reason=stop.reason, command=stop.subject or stop.tool)
