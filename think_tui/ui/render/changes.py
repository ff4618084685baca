"""The entries of the list of changes: a file, and a hunk under the thought that made it."""

from collections import Counter
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from think_tui.session.outcome import FileHistory, fate_of
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.text.display import counted, shorten
from think_tui.ui.render import story_parts as parts
from think_tui.ui.render.diff import Hunk, digits_of, hunk_lines, parse_hunks
from think_tui.ui.render.lines import StyledLine, spread, width_of, wrap
from think_tui.ui.render.styles import Styles

_ROOM_FOR_COUNTS = 56


class EditHunk(NamedTuple):
    """A hunk of an edit. An edit with no stored diff has one empty hunk."""

    step: Step
    path: str
    hunk: Hunk
    digits: int
    opens_edit: bool


def pieces_of(session: Session, history: FileHistory) -> list[EditHunk]:
    path, pieces = history.change.path, []
    for step in history.edits:
        hunks = [hunk for name, diff in session.evidence(step).diffs if name == path for hunk in parse_hunks(diff)]
        digits = digits_of(hunks)
        for at, hunk in enumerate(hunks or [()]):
            pieces.append(EditHunk(step, path, hunk, digits, not at))
    return pieces


def file_entry(history: FileHistory, styles: Styles, width: int) -> list[StyledLine]:
    fates = Counter(fate_of(step, history.change.path) for step in history.edits)
    dropped = ", ".join(f"{count} {fate}" for fate, count in fates.items() if fate != "made")
    if not any(step.is_applied_edit for step in history.edits):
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
    if fate_of(piece.step, piece.path) != "made":
        # An edit that was refused or undone is drawn muted, since it is not in the file.
        code = [[Segment(segment.text, styles.muted) for segment in line] for line in code]
    return [*lines, *(code or [[Segment(parts.NO_DIFF, styles.muted)]])]


def _heading(session: Session, piece: EditHunk, styles: Styles, width: int) -> list[StyledLine]:
    step, fate = piece.step, fate_of(piece.step, piece.path)
    thought = session.thoughts.get(step.call.anchor)
    end = parts.plus_minus([each for each in step.files if each.path == piece.path], styles)
    if fate != "made":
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
