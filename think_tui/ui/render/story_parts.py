"""The parts of a conversation's story that the detail pane, the summary and the changes all draw."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from think_tui.session.activity import FileChange, PlanItem
from think_tui.session.blocks import Toned
from think_tui.session.outcome import LastRun, fate_of
from think_tui.session.records import Thought
from think_tui.session.turns import Step, Struggle
from think_tui.text.display import counted, lead_and_rest, one_line, shorten
from think_tui.ui.render.lines import StyledLine, cut, cut_left, duration, spread, width_of, wrap
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.styles import TONE_GLYPHS, Styles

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


def file_line(
    change: FileChange, styles: Styles, width: int, end: StyledLine | None = None, glyph: str = ""
) -> StyledLine:
    end = plus_minus([change], styles) if end is None else end
    folder, slash, name = cut_left(one_line(change.path), width - width_of(end) - len(glyph) - 1).rpartition("/")
    return spread([Segment(glyph + folder + slash, styles.muted), Segment(name, styles.text)], end, width)


def said(thought: Thought, most: int) -> str:
    return shorten(" ".join(lead_and_rest(thought.text)), most)


def voice(thought: Thought) -> str:
    return f"{thought.number} {_VOICES.get(thought.kind, '∙')}"


def check_mark(step: Step, styles: Styles) -> Segment:
    if step.check == "passed":
        return Segment("✓ ", styles.good)
    return Segment("✗ ", styles.bad) if step.check == "failed" else Segment("? ", styles.doubt)


def struggle_mark(struggle: Struggle, styles: Styles) -> tuple[str, Style]:
    return (
        ("✓", styles.good) if struggle.is_fixed else ("?", styles.doubt) if struggle.is_outdated else ("✗", styles.bad)
    )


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


def draw_verdict(page: TextPage, verdict: Sequence[Toned]) -> None:
    tone = page.styles.tone
    page.pairs(
        (Text(TONE_GLYPHS[each.tone], tone(each.tone)), Text(each.text, tone(each.tone) + Style(bold=not at)))
        for at, each in enumerate(verdict)
    )


def draw_files(page: TextPage, files: Sequence[FileChange], most: int, key: str) -> None:
    if files:
        total = "".join(segment.text for segment in plus_minus(files, page.styles))
        page.heading(f"{counted(len(files), 'file')} {total}" + (f" ({key} shows the changes)" if key else ""))
        largest = sorted(files, key=lambda each: -each.added - each.removed)
        page.lines += [file_line(change, page.styles, page.width) for change in largest[:most]]
        draw_more(page, len(files) - most)


def draw_checks(page: TextPage, checks: Sequence[LastRun], most: int) -> None:
    """Draw at most that many checks: the newest, then those that failed, so that passes are left out first."""
    styles = page.styles
    if checks:
        page.heading("Checks, as last run")
    for step, runs, edits in [*checks[:1], *sorted(checks[1:], key=lambda each: each.step.check != "failed")][:most]:
        tag = f"{counted(edits, 'edit')} ago" if edits else counted(runs, "run") if runs > 1 else ""
        command = Segment(shorten(step.check_key or step.subject, 400), styles.text)
        page.lines.append(spread([check_mark(step, styles), command], [Segment(tag, styles.muted)], page.width))
        if step.check == "failed" and step.failing:
            page.lines.append([Segment("  " + cut(one_line(", ".join(step.failing)), page.width - 2), styles.muted)])
    draw_more(page, len(checks) - most)


def draw_struggles(page: TextPage, struggles: Sequence[Struggle], most: int) -> None:
    styles = page.styles
    if struggles:
        page.heading(counted(len(struggles), "struggle"))
    for struggle in sorted(struggles, key=lambda each: (each.is_fixed, -each.tries))[:most]:
        mark, style = struggle_mark(struggle, styles)
        # A struggle ends with its turn, and a later turn may have mended it.
        outcome = struggle.outcome if struggle.is_fixed or struggle.is_outdated else "left failing"
        name = [Segment(f"{mark} ", style), Segment(one_line(struggle.name), styles.text)]
        page.lines.append(spread(name, [Segment(outcome, style)], page.width))
    draw_more(page, len(struggles) - most)


def draw_plan(page: TextPage, plan: Sequence[PlanItem]) -> None:
    styles = page.styles
    marks = {"done": Text("✓", styles.good), "active": Text("▸", styles.accent), "pending": Text("○", styles.muted)}
    if plan:
        page.heading(f"Plan, {sum(each.state == 'done' for each in plan)} of {len(plan)} done")
        page.pairs((marks[each.state], Text(shorten(each.text, 300))) for each in plan)
