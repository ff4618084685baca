"""A conversation's calls in words, and as Markdown: a line each, or a fold where there is more to see."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from think_tui.checks.output import headline
from think_tui.session.captions import stop_sentence
from think_tui.session.facts import CallStopped, Diffs, Evidence
from think_tui.session.outcome import fate_of
from think_tui.session.projection import Session
from think_tui.session.records import Remark
from think_tui.session.turns import CHECK_GLYPHS, Step, Struggle
from think_tui.text.display import clean, one_line, shorten
from think_tui.text.markdown import Code, fenced, folded, spliced
from think_tui.text.paths import relative_command, relative_diff, relative_text

# Not a dash, or the calls would join a list that ends the message above.
BULLET = "* "
_LONGEST_SUBJECT = 100
_MOST_NAMED = 8


class CallAccount(NamedTuple):
    """The words and `Code` of a call's line, and what a fold under it holds: its whole command, diffs and output."""

    pieces: list[str]
    command: str = ""
    diffs: Diffs = ()
    output: str = ""


def in_runs(session: Session, thought_id: int) -> Iterator[list[Step] | Remark]:
    """Yield the remarks on a thought, with the reads and searches that follow one another as one list."""
    steps = session.story.steps
    for are_lookups, run in groupby(session.remarks_on(thought_id), lambda each: _is_lookup(steps.get(each.id))):
        if are_lookups:
            yield [steps[each.id] for each in run]
        else:
            yield from run


def _is_lookup(step: Step | None) -> bool:
    return step is not None and step.kind in ("read", "search") and step.call.state == "done" and not step.call.link


def lookups(session: Session, steps: Sequence[Step], tags: Sequence[str]) -> str:
    return f"{BULLET}{spliced([*lookup_pieces(session, steps), *_tagged(tags)])}"


def lookup_pieces(session: Session, steps: Sequence[Step]) -> list[str]:
    """The words and `Code` of one line for reads and searches that follow one another."""
    found: dict[str, list[str]] = {"read": [], "searched for": [], "ran": []}
    for step in steps:
        if step.kind == "read" and step.paths:
            found["read"] += step.paths
        else:
            found["searched for" if step.pattern else "ran"].append(step.pattern or _subject(session, step))
    pieces: list[str] = []
    for verb, names in found.items():
        if names:
            pieces += [f"; {verb} " if pieces else f"{verb.capitalize()} ", *_named(session, names)]
    return pieces


def struggle_line(session: Session, struggle: Struggle) -> str:
    return f"{BULLET}**Struggle:** {spliced([relative_text(struggle.name, session.directory)])} · {struggle.outcome}"


def stop_line(session: Session, stop: CallStopped, subject: str = "", tags: Sequence[str] = ()) -> str:
    name = Code(relative_command(subject or stop.subject or stop.tool, session.directory))
    return f"{BULLET}⊘ {spliced([name])} **stopped** {spliced([stop_sentence(stop), *_tagged(tags)])}"


def account_of(session: Session, step: Step, stop: CallStopped | None) -> CallAccount:
    evidence = session.evidence(step) if step.files or step.has_failed else Evidence()
    subject = _subject(session, step)
    if stop and not evidence.diffs:
        return CallAccount(["⊘ ", Code(subject or stop.subject or stop.tool), f" {stop_sentence(stop)}"])
    output = clean(relative_text(evidence.output, session.directory)).strip("\n") if step.has_failed else ""
    ending = [stop_sentence(stop)] if stop else list(_ending(step, output))
    is_cut = not step.files and (len(one_line(subject)) > _LONGEST_SUBJECT or "\n" in subject.strip())
    diffs = [(path, clean(relative_diff(hunks, session.directory))) for path, hunks in evidence.diffs if hunks.strip()]
    pieces = [*_opening(session, step, subject), *_tagged(ending)]
    return CallAccount(pieces, clean(subject) if is_cut else "", diffs, output if output.strip() else "")


def told(session: Session, step: Step, stop: CallStopped | None, tags: Sequence[str]) -> str:
    account = account_of(session, step, stop)
    if stop and not account.diffs:
        return stop_line(session, stop, step.subject, tags)
    inside = [fenced(account.command, "sh" if step.is_shell else "text")] if account.command else []
    for path, hunks in account.diffs:
        inside += [*[spliced([Code(path)])] * (len(step.files) > 1), fenced(hunks, "diff")]
    inside += [fenced(account.output, "text")] if account.output else []
    pieces = [*account.pieces, *_tagged(tags)]
    return folded(pieces, inside) if inside else f"{BULLET}{spliced(pieces)}"


def _subject(session: Session, step: Step) -> str:
    return (relative_command if step.is_shell else relative_text)(step.subject, session.directory)


def _named(session: Session, names: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(relative_text(each, session.directory) for each in names))
    pieces = [piece for name in names[:_MOST_NAMED] for piece in (", ", Code(shorten(name, _LONGEST_SUBJECT)))]
    return pieces[1:] + ([f" and {len(names) - _MOST_NAMED:,} more"] if len(names) > _MOST_NAMED else [])


def _tagged(tags: Sequence[str]) -> list[str]:
    return [f" · {each}" for each in tags if each]


def _opening(session: Session, step: Step, subject: str) -> list[str]:
    if step.call.state == "refused":
        glyph = "⊘ "
    else:
        glyph = f"{CHECK_GLYPHS[step.check]} " if step.check else "✗ " if step.has_failed else ""
    if step.files:
        added, removed = sum(each.added for each in step.files), sum(each.removed for each in step.files)
        verb = "Edited" if step.is_applied_edit else "Edit of"
        return [
            f"{glyph}{verb} ",
            *_named(session, step.paths),
            f" +{added:,}" * bool(added),
            f" −{removed:,}" * bool(removed),
        ]
    name = [Code(shorten(subject, _LONGEST_SUBJECT))] if subject.strip() else []
    if step.is_shell:
        return [glyph or ("Called " if step.call.state == "running" else "Ran "), *name]
    return [glyph or "Called ", shorten(step.call.tool, _LONGEST_SUBJECT), *([" ", *name] if name else [])]


def _ending(step: Step, output: str) -> Iterator[str]:
    if step.call.state == "running":
        yield "no result"
    elif step.call.state == "refused":
        yield f"refused: {why}" if (why := step.refusal or step.call.result) else "refused"
    elif step.check:
        yield "unclear result" if step.check == "unknown" else step.check
    elif step.has_failed:
        yield f"exit {step.exit_code}" if step.exit_code else "failed"
    elif step.kind == "edit":
        yield "undone later" if fate_of(step) == "undone" else "undoes an earlier edit" if step.undoes else ""
    if step.try_number:
        how = ", same failure" if step.try_outcome == "failed" else ""
        yield f"try {step.try_number}{how}"
    if step.check == "failed":
        yield shorten(headline(output), _LONGEST_SUBJECT)
    if step.is_backgrounded:
        yield "in the background"
    if step.call.link:
        yield f"in session {step.call.link}"
