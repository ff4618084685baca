"""Marks, on a row and in the list of notes and marks."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style

from think_tui.session.annotations import Annotation
from think_tui.session.marks import MARK_GLYPHS, MARK_KINDS, Mark, MarkKind
from think_tui.text.display import shorten
from think_tui.ui.render.lines import StyledLine, cut, day_or_time, spread
from think_tui.ui.render.styles import Styles


def mark_glyph(kind: MarkKind, styles: Styles) -> Segment:
    colour = {"bookmark": styles.doubt, "good": styles.good, "bad": styles.bad}[kind]
    return Segment(MARK_GLYPHS[kind], colour + Style(bold=True))


def hidden_marks(kinds: Sequence[MarkKind], styles: Styles) -> StyledLine:
    """The tag for the marks inside a folded row: a glyph for each kind, and their number if there are more."""
    glyphs = [mark_glyph(each, styles) for each in MARK_KINDS if each in kinds]
    count = f" {len(kinds):,}" if len(kinds) > len(glyphs) else ""
    return [Segment("[", styles.muted), *glyphs, Segment(f"{count}]", styles.muted)]


def annotation_entry(annotation: Annotation, where: str, styles: Styles, now: float, width: int) -> list[StyledLine]:
    """The lines of a note or a mark in their list. `where` is its session's title, if the list has several."""
    what, label = annotation.what, annotation.label
    if isinstance(what, Mark):
        glyph, text, about = mark_glyph(what.kind, styles), annotation.excerpt, [what.kind, label]
    else:
        state = "imported" if what.imported and what.state == "queued" else what.state
        glyph, text = Segment("✎", styles.human), shorten(what.text, 400)
        about = [f"{what.kind}, {state}", label and (label if where else f"{label}: {annotation.excerpt}")]
    first = [glyph, Segment(f" {text}", styles.text if isinstance(what, Mark) else styles.human)]
    second = [Segment("  " + " · ".join(filter(None, about)), styles.muted)]
    place = [Segment(cut(where, width * 2 // 5) + " ", styles.accent)] if where else []
    return [
        spread(first, [Segment(f" {day_or_time(what.at, now)} ", styles.muted)], width),
        spread(second, place, width),
    ]
