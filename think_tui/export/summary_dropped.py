"""What a summary tells of the things that were tried and given up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from think_tui.export.budget import FlexibleBlock, listing, literal, path_literal, several
from think_tui.export.coverage import Coverage, CoveredSession, TurnPosition
from think_tui.export.summary_work import shown_path
from think_tui.session.captions import describe
from think_tui.session.outcome import lifted_evidence
from think_tui.session.projection import Session
from think_tui.session.receipts import effect_of, stopped_calls, stops_told_by_calls
from think_tui.session.records import DeadEnd, Note
from think_tui.session.turns import Step
from think_tui.text.paths import relative_command

# What the person stopped comes first, and a failed try, which may yet have led to the fix, last.
_RANKS = {"Vetoed": 0, "Refused": 1, "Failed try": 3}


class DroppedIdea(NamedTuple):
    """Something that was tried and given up. `idea` is the model's or the person's text, and `detail` is ours."""

    label: str
    place: TurnPosition
    idea: str = ""
    reason: str = ""
    paths: Sequence[str] = ()
    command: str = ""
    still_failed: str = ""
    detail: str = ""


def parts(coverage: Coverage) -> list[str | FlexibleBlock]:
    found = [*_refusals(coverage), *_failed_tries(coverage)]
    for source in coverage.sources:
        found += [*_vetoes(coverage, source), *_dead_ends(coverage, source)]
    found.sort(key=lambda each: each.place)

    def rank(entry: DroppedIdea) -> tuple[float, ...]:
        return _RANKS.get(entry.label, 2), -entry.place.turn, -entry.place.thought

    def write(room: int) -> str:
        return listing(found, lambda each, width: _line(coverage, each, width), _more, room, rank)

    return [FlexibleBlock(write, 4)] if found else []


def _more(rest: Sequence[DroppedIdea]) -> str:
    kinds = Counter(each.label.lower() for each in rest)
    return f"{len(rest):,} more ({', '.join(f'{label}: {count:,}' for label, count in kinds.most_common())})"


def _line(coverage: Coverage, entry: DroppedIdea, width: int) -> str:
    short = min(width * 2 // 3, 200)
    paths = [shown_path(coverage, each) for each in dict.fromkeys(entry.paths)]
    told = [
        f"**{entry.label}**{coverage.at(entry.place.turn)}:",
        entry.idea and coverage.opening(entry.idea, short),
        paths and f"Edit of {several(paths, short, path_literal)}.",
        entry.command and f"{literal(relative_command(entry.command, coverage.session.directory), short)}.",
        entry.still_failed
        and f"{literal(relative_command(entry.still_failed, coverage.session.directory), short)} failed as before.",
        entry.detail,
        entry.reason and f"Why: {coverage.phrase(entry.reason, width)}",
    ]
    return " ".join(each for each in told if each)


def _idea(session: Session, thought_id: int | None) -> str:
    thought = session.thoughts.get(thought_id or 0)
    return thought.text if thought and thought.kind != "prompt" else ""


def _vetoes(coverage: Coverage, source: CoveredSession) -> Iterator[DroppedIdea]:
    """What the person vetoed, read from the notes, as the veto of a prompt may have no dead end."""
    session = source.session
    for veto in session.all(Note):
        if veto.kind == "veto" and (place := source.places.get(veto.anchor)):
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
            yield DroppedIdea(label, place, _idea(session, start) if end.thoughts else "", paths=paths, detail=why)
        elif end.source == "rewind" and end.thoughts:
            yield _rewind(session, end, place)
        else:
            idea = end.ideas[0] if end.source == "hypothesis" and end.ideas else _idea(session, start)
            yield DroppedIdea(label, place, idea, end.reason)


def _rewind(session: Session, end: DeadEnd, place: TurnPosition) -> DroppedIdea:
    turns = dict.fromkeys(map(session.story.turn_of, end.thoughts))
    paths = [change.path for turn in turns if turn.is_rewound for change in turn.files]
    detail = "The log does not say whether the files were put back." if paths else ""
    return DroppedIdea("Rewound", place, session.thoughts[end.thoughts[0]].text, paths=paths, detail=detail)


def _refusals(coverage: Coverage) -> Iterator[DroppedIdea]:
    """The refused edits, and the commands refused with a reason. Vetoes are listed apart, and timeouts not at all."""
    session = coverage.session
    stops, lifted = stopped_calls(session), lifted_evidence(session)
    for step in coverage.steps:
        stop = stops.get(step.call.id)
        if step.call.state != "refused" or step.call.id in lifted or (stop and stop.cause in ("veto", "timeout")):
            continue
        reason, place = stop.reason if stop else step.refusal or "", coverage.places[step.call.anchor]
        if step.kind == "edit":
            detail = "" if reason else "No reason was given."
            yield DroppedIdea("Refused", place, _idea(session, step.call.anchor), reason, step.paths, detail=detail)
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


def _failed_tries(coverage: Coverage) -> Iterator[DroppedIdea]:
    for turn in coverage.turns.values():
        edits: list[Step] = []
        edits_before: dict[str, int] = {}
        for step in turn.steps:
            if step.is_applied_edit:
                edits.append(step)
            elif step.check in ("passed", "failed"):
                start, edits_before[step.check_key] = edits_before.get(step.check_key, 0), len(edits)
                if step.try_outcome == "failed" and (tried := edits[start:]):
                    yield _failed_try(coverage, step, tried)


def _failed_try(coverage: Coverage, check: Step, edits: Sequence[Step]) -> DroppedIdea:
    struggle = check.struggle
    return DroppedIdea(
        "Failed try",
        coverage.places[check.call.anchor],
        _idea(coverage.session, edits[0].call.anchor),
        paths=[path for each in edits for path in each.paths],
        still_failed=check.failing[0] if len(check.failing) == 1 else check.check_key,
        detail=f"It passed on try {struggle.tries}." if struggle and struggle.is_fixed else "",
    )
