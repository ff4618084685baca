"""The entries of the list of changes: a file, and a hunk under the thought that made it."""

from collections import Counter
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from think_tui.session.changes import Change, ChangeList
from think_tui.session.outcome import FileHistory, fate_of
from think_tui.session.projection import Session
from think_tui.session.review_order import ReviewedFile
from think_tui.session.turns import Step
from think_tui.text.display import counted, shorten
from think_tui.text.hunks import DiffRow, Hunk, parse_hunks
from think_tui.text.paths import relative_command
from think_tui.ui.render import story_parts as parts
from think_tui.ui.render.diff import digits_of, hunk_lines
from think_tui.ui.render.lines import StyledLine, cut, spread, width_of, wrap
from think_tui.ui.render.styles import Styles

_ROOM_FOR_COUNTS = 56


class EditHunk(NamedTuple):
    """A hunk of an edit. An edit with no stored diff has one empty hunk.

    A hunk of the net diff has `calls`: all that made it, of which `step` is the last. One that no call of the
    conversation made has no `step`, and `maker` says what is known.
    """

    step: Step | None
    path: str
    hunk: Hunk
    digits: int
    opens_edit: bool
    calls: tuple[int, ...] = ()
    maker: str = ""


def pieces_by_another(path: str, diff: str, maker: str) -> list[EditHunk]:
    hunks = parse_hunks(diff)
    return [EditHunk(None, path, hunk, digits_of(hunks), not at, (), maker) for at, hunk in enumerate(hunks or [()])]


def net_pieces_of(session: Session, change: Change, among: ChangeList | None = None) -> list[EditHunk]:
    """The hunks of a file's net diff, and then each call whose change to it the log has no diff of."""
    steps, diff = session.story.steps, (among or session.story.work.changes).net_diff(change.path, session.diffs_of)
    found = [(each.calls, hunk) for each in diff.stretches for text in each.hunks() for hunk in parse_hunks(text)]
    if not diff.is_whole and found:
        found[-1] = found[-1][0], (*found[-1][1], DiffRow("", None, "A long edit was cut when it was stored."))
    found += (((call,), ()) for call in change.calls if call not in diff.calls)
    digits = digits_of(hunk for _, hunk in found)
    return [
        EditHunk(steps[calls[-1]], change.path, hunk, digits, not at or calls != found[at - 1][0], calls)
        for at, (calls, hunk) in enumerate(found or [(change.calls, ())])
    ]


def pieces_of(session: Session, history: FileHistory) -> list[EditHunk]:
    path, pieces = history.change.path, []
    for step in history.edits:
        hunks = [hunk for name, diff in session.evidence(step).diffs if name == path for hunk in parse_hunks(diff)]
        digits = digits_of(hunks)
        for at, hunk in enumerate(hunks or [()]):
            pieces.append(EditHunk(step, path, hunk, digits, not at))
    return pieces


def file_entry(history: FileHistory | ReviewedFile, styles: Styles, width: int) -> list[StyledLine]:
    if isinstance(history, ReviewedFile):
        return [parts.file_line(history.change, styles, width - 1)]
    fates = Counter(fate_of(step, history.change.path) for step in history.edits)
    dropped = ", ".join(f"{count} {fate}" for fate, count in fates.items() if fate != "made")
    if not any(step.call.state == "done" for step in history.edits):
        end = [Segment(dropped, styles.bad)]
    else:
        told = ", ".join(filter(None, (counted(len(history.edits), "edit"), dropped)))
        counts = parts.plus_minus([history.change], styles)
        padding = " " * max(1, 11 - width_of(counts))
        end = [Segment(told + padding, styles.muted), *counts] if width >= _ROOM_FOR_COUNTS else counts
    return [parts.file_line(history.change, styles, width - 1, end)]


def piece_lines(session: Session, piece: EditHunk, styles: Styles, width: int, is_first: bool) -> list[StyledLine]:
    if piece.opens_edit or is_first:
        lines = [*([] if is_first else [[]]), *_heading(session, piece, styles, width)]
    else:
        lines = [[Segment("╌" * width, styles.faint)]]
    code = hunk_lines(piece.path, piece.hunk, styles, width, piece.digits)
    if piece.step is None:
        return [*lines, *(code or [[Segment("There is no text to compare.", styles.muted)]])]
    if not piece.calls and fate_of(piece.step, piece.path) != "made":
        # An edit that was refused or undone is drawn muted, since it is not in the file.
        code = [[Segment(segment.text, styles.muted) for segment in line] for line in code]
    return [*lines, *(code or _without_a_diff(session, piece.step, styles, width))]


def _without_a_diff(session: Session, step: Step, styles: Styles, width: int) -> list[StyledLine]:
    if step.kind == "edit":
        return [[Segment(parts.NO_DIFF, styles.muted)]]
    # Git may be all that names the file. The call is then only the first that could have changed it.
    told = ("No diff is stored. " if step.seen else "The log has no diff. ") + (
        "It was changed by:" if step.has_changed_files else "Git shows it changed after:"
    )
    call = wrap(shorten(relative_command(step.subject, session.directory), 600), width - 2, width - 2, 4)
    lines = [[Segment("  " if at else "$ ", styles.accent), Segment(each, styles.text)] for at, each in enumerate(call)]
    return [*([Segment(each, styles.muted)] for each in wrap(told, width, width, 2)), *lines]


def _heading(session: Session, piece: EditHunk, styles: Styles, width: int) -> list[StyledLine]:
    if piece.step is None:
        return [[Segment(cut(f"Changed {piece.maker}", width), styles.human)]]
    step, fate = piece.step, fate_of(piece.step, piece.path)
    thought = session.thoughts.get(step.call.anchor)
    end = parts.plus_minus([each for each in step.files if each.path == piece.path], styles)
    if piece.calls:
        end = [Segment(f"last of {len(piece.calls)} edits", styles.muted)] * (len(piece.calls) > 1)
    elif fate != "made":
        end = [Segment(f"✗ {fate}", styles.bad + Style(bold=True))]
    elif step.undoes and piece.path in step.undoes.paths:
        end = [Segment("↻ undo ", styles.doubt), *end]
    mark = Segment(f"{parts.voice(thought)} " if thought else "", styles.accent)
    room = width - mark.cell_length
    first, *rest = wrap(parts.said(thought, 400) if thought else "", room - width_of(end) - 1, room, 2)
    lines = [spread([mark, Segment(first, styles.strong)], end, width)]
    indent = Segment(" " * mark.cell_length)
    lines += [[indent, Segment(each, styles.strong)] for each in rest]
    if step.refusal:
        reason = wrap(f"You said: {shorten(step.refusal, 400)}", room, room, 3)
        lines += [[indent, Segment(each, styles.bad)] for each in reason]
    return lines
