"""The parts of a conversation's story that the detail pane, the answer and the changes all draw."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from think_tui.session.activity import FileChange, PlanItem
from think_tui.session.blocks import TONE_GLYPHS
from think_tui.session.changes import Change, total_in_words
from think_tui.session.outcome import fate_of
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.session.turns import Step, Struggle
from think_tui.session.verdict import VerdictLine
from think_tui.text.display import counted, one_line, opening_prose, shorten
from think_tui.text.paths import relative_command, relative_text
from think_tui.ui.render.lines import StyledLine, cut_left, duration, spread, width_of, wrap
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.styles import Styles

NO_DIFF = "No diff of this edit is stored."
_VOICES = {"prompt": "›", "native": "≈", "said": "«"}


def long_duration(seconds: float) -> str:
    return duration(seconds) if seconds < 3600 else f"{seconds // 3600:.0f}h {seconds % 3600 // 60:02.0f}m"


def plus_minus(files: Sequence[FileChange], styles: Styles) -> StyledLine:
    added, removed = sum(each.added for each in files), sum(each.removed for each in files)
    return [
        Segment(f"+{added:,}", styles.good if added else styles.muted),
        Segment(f" −{removed:,}", styles.bad if removed else styles.muted),
    ]


def net_counts(change: Change, styles: Styles) -> StyledLine:
    """A file's status where that is no plain edit, and the line counts that are known."""
    word = {"added": "new", "modified": "" if change.added or change.removed else "changed"}.get(change.status)
    pieces = [
        Segment(change.status if word is None else word, styles.muted),
        Segment(f"+{change.added:,}" if change.added else "", styles.good),
        Segment(f"−{change.removed:,}" if change.removed else "", styles.bad),
    ]
    return [each for piece in pieces if piece.text for each in (Segment(" "), piece)][1:]


def file_line(
    change: FileChange | Change, styles: Styles, width: int, end: StyledLine | None = None, glyph: str = ""
) -> StyledLine:
    if end is None:
        end = net_counts(change, styles) if isinstance(change, Change) else plus_minus([change], styles)
    folder, slash, name = cut_left(one_line(change.path), width - width_of(end) - len(glyph) - 1).rpartition("/")
    return spread([Segment(glyph + folder + slash, styles.muted), Segment(name, styles.text)], end, width)


def said(thought: Thought, most: int) -> str:
    return shorten(opening_prose(thought.text), most)


def voice(thought: Thought) -> str:
    return f"{thought.number} {_VOICES.get(thought.kind, '∙')}"


def check_mark(step: Step, styles: Styles) -> Segment:
    if step.check == "passed":
        return Segment("✓ ", styles.good)
    return Segment("✗ ", styles.bad) if step.check == "failed" else Segment("? ", styles.doubt)


def struggle_mark(struggle: Struggle, styles: Styles) -> tuple[str, Style]:
    return TONE_GLYPHS[struggle.tone], styles.tone(struggle.tone)


def step_line(step: Step, styles: Styles, width: int) -> list[StyledLine]:
    """A call in one line, or an edit in one for each file."""
    state = step.call.state
    if step.kind == "edit" and step.files:
        fates = ((change, fate_of(step, change.path)) for change in step.files)
        return [
            file_line(change, styles, width, None if fate == "made" else [Segment(fate, styles.bad)], "± ")
            for change, fate in fates
        ]
    is_bad = state in ("failed", "refused")
    mark = Segment("✗ ", styles.bad) if is_bad else Segment("$ " if step.is_shell else "⚙ ", styles.muted)
    tag = f"try {step.try_number}" if step.try_number else "" if state == "done" else state
    if step.check and state != "refused":
        mark, tag = check_mark(step, styles), tag if step.try_number else step.check
    room = width - len(tag) - 3
    if step.is_shell:
        words = shorten(step.subject, 400)
    else:
        tool = one_line(step.call.tool)
        subject = (
            cut_left(one_line(step.subject), room - len(tool) - 1)
            if step.kind == "read"
            else shorten(step.subject, 400)
        )
        words = f"{tool} {subject}"
    return [spread([mark, Segment(words, styles.text)], [Segment(tag, styles.muted)] if tag else [], width)]


def draw_more(page: TextPage, hidden: int, hint: str = "") -> None:
    if hidden > 0:
        page.text(f"and {hidden:,} more{hint}", page.styles.muted)


def draw_said(page: TextPage, thoughts: Sequence[Thought], most_lines: int) -> None:
    styles, indent = page.styles, max((len(voice(each)) for each in thoughts), default=0) + 1
    room = page.width - indent
    for thought in thoughts:
        style = styles.human if thought.kind == "prompt" else styles.text
        for at, piece in enumerate(wrap(said(thought, 700), room, room, most_lines)):
            mark = "" if at else f"{voice(thought)} "
            page.lines.append([Segment(mark.rjust(indent), styles.muted), Segment(piece, style)])


def verdict_lines(session: Session, line: VerdictLine, styles: Styles, width: int) -> list[StyledLine]:
    """A sentence of the verdict. Its command and step stand beside it if there is room, and else below."""
    style = styles.tone(line.tone)
    mark, words = Segment(f"{TONE_GLYPHS[line.tone]} ", style), style + Style(bold=line.check is not None)
    first, *rest = wrap(one_line(relative_text(line.text, session.directory)), width - 2, width - 2, 2)
    lines = [[mark, Segment(first, words)], *([Segment("  "), Segment(each, words)] for each in rest)]
    if line.check is None:
        return lines
    step = session.story.steps.get(line.check.call)
    thought = session.thoughts.get(step.call.anchor) if step else None
    place = [Segment(f"step {thought.number}", styles.muted)] if thought else []
    command = Segment(f"  {shorten(relative_command(line.check.command, session.directory), 400)}", styles.muted)
    if width_of([*lines[-1], command, *place]) < width:
        return [*lines[:-1], spread([*lines[-1], command], place, width)]
    return [*lines, spread([command], place, width)]


def draw_files(page: TextPage, files: Sequence[Change], most: int, key: str) -> None:
    if files:
        page.heading(total_in_words(files) + (f" ({key} shows the diff)" if key else ""))
        largest = sorted(files, key=lambda each: -(each.added or 0) - (each.removed or 0))
        page.lines += [file_line(change, page.styles, page.width) for change in largest[:most]]
        draw_more(page, len(files) - most)


def struggle_line(struggle: Struggle, styles: Styles, width: int, cost: str = "") -> StyledLine:
    mark, style = struggle_mark(struggle, styles)
    # A struggle ends with its turn, and a later turn may have mended it.
    outcome = "left failing" if mark == "✗" and not struggle.has_moved_on else struggle.outcome
    name = [Segment(f"{mark} ", style), Segment(one_line(struggle.name), styles.text)]
    return spread(name, [Segment(f"{cost} " if cost else "", styles.muted), Segment(outcome, style)], width)


def draw_struggles(page: TextPage, struggles: Sequence[Struggle], most: int) -> None:
    if struggles:
        page.heading(counted(len(struggles), "struggle"))
    for struggle in sorted(struggles, key=lambda each: (each.is_fixed, -each.tries))[:most]:
        page.lines.append(struggle_line(struggle, page.styles, page.width))
    draw_more(page, len(struggles) - most)


def draw_plan(page: TextPage, plan: Sequence[PlanItem]) -> None:
    styles = page.styles
    marks = {"done": Text("✓", styles.good), "active": Text("▸", styles.accent), "pending": Text("○", styles.muted)}
    if plan:
        page.heading(f"Plan, {sum(each.state == 'done' for each in plan)} of {len(plan)} done")
        page.pairs((marks[each.state], Text(shorten(each.text, 300))) for each in plan)
