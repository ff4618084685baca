"""The words for what steering did: a held call, a note's state, and the calls that a veto stopped or missed."""

import time
from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style

from think_tui.session.facts import CallStopped
from think_tui.session.receipts import VetoEffect
from think_tui.session.records import Note
from think_tui.session.turns import Step
from think_tui.store.held_calls import HeldCall, HoldCause
from think_tui.text.display import counted, shorten
from think_tui.ui.render.lines import StyledLine, cut, duration
from think_tui.ui.render.steps import subject_of
from think_tui.ui.render.styles import Styles

_CAUSES: dict[HoldCause, str] = {"pause": "paused", "breakpoint": "breakpoint", "review": "review", "behind": "in line"}


def held_glyph(styles: Styles) -> Segment:
    return Segment("‖", styles.doubt)


def held_tag(call: HeldCall, styles: Styles) -> Segment:
    return Segment(f"held {duration(time.time() - call.since)}, {_CAUSES[call.cause]}", styles.doubt)


def note_state(note: Note, obstacle: str | None, styles: Styles, effect: VetoEffect) -> tuple[str, Style]:
    if note.state == "private":
        return "private", styles.muted
    if note.state != "delivered":
        return (f"◦ queued, {obstacle}", styles.bad) if obstacle else ("◦ queued", styles.doubt)
    if effect.stopped:
        return f"stopped {counted(len(effect.stopped), 'call')}", styles.doubt if effect.ran else styles.human
    if effect.ran:
        return "stopped nothing", styles.bad
    delivered = "delivered" + (f" with {note.delivered_with}" if note.delivered_with else "")
    # A veto that was only heard is no success: the agent may have acted where we cannot see.
    return (delivered, styles.muted) if note.kind == "veto" else (f"✓ {delivered}", styles.good)


def subject_line(subject: str, directory: str | None) -> str:
    """A call's subject from its hook, in one line, with paths relative to the project."""
    return shorten(subject.replace(f"{directory}/", "") if directory and directory != "/" else subject, 400)


def already_ran(steps: Sequence[Step], directory: str | None, room: int) -> str:
    first = steps[0]
    verb = "already began" if first.call.state == "running" else "already ran"
    start, more = f"{verb}: {'edit ' * (first.kind == 'edit' and not first.is_shell)}", _more(len(steps))
    return start + subject_of(first, directory, max(8, room - len(start) - len(more))) + more


def effect_lines(effect: VetoEffect, directory: str | None, styles: Styles, room: int) -> list[StyledLine]:
    lines = []
    if effect.stopped:
        more = _more(len(effect.stopped))
        text = cut(f"stopped: {stopped_subject(effect.stopped[0], directory)}", room - len(more))
        lines.append([Segment(text + more, styles.human)])
    if effect.ran:
        lines.append([Segment(already_ran(effect.ran, directory, room), styles.bad)])
    return lines


def stopped_subject(stop: CallStopped, directory: str | None) -> str:
    return subject_line(stop.subject or stop.tool, directory)


def _more(count: int) -> str:
    return f" and {count - 1:,} more" if count > 1 else ""
