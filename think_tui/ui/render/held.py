"""A held call's row, and the words for a conversation that has no rows."""

import time

from rich.segment import Segment

from think_tui.session.projection import Session
from think_tui.store.held_calls import HeldCall, HoldCause
from think_tui.text.display import shorten
from think_tui.ui.bindings import Bindings
from think_tui.ui.render.lines import Line, duration, wrap
from think_tui.ui.render.styles import Styles

_CAUSES: dict[HoldCause, str] = {"pause": "paused", "breakpoint": "breakpoint", "review": "review", "behind": "in line"}


def held_glyph(styles: Styles) -> Segment:
    return Segment("‖", styles.doubt)


def held_tag(call: HeldCall, styles: Styles) -> Segment:
    return Segment(f"held {duration(time.time() - call.since)}, {_CAUSES[call.cause]}", styles.doubt)


def bare_conversation(session: Session, reads_logs: bool, keymap: Bindings, styles: Styles, width: int) -> list[Line]:
    known = f"This {shorten(session.client, 30)} conversation is known by its hook, so you can steer it."
    how = f"Its log is not being read: {keymap.label('follow_transcripts')} follows it."
    text = f"{known} {'Nothing has been read from its log yet.' if reads_logs else how}"
    return [*([Segment(f" {piece}", styles.muted)] for piece in wrap(text, width - 2, width - 2, 6)), []]
