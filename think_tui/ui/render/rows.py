"""The rows of the tree."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from think_tui.session.captions import remark_label
from think_tui.session.records import (
    Audit,
    Branch,
    DeadEnd,
    Extension,
    Note,
    Nudge,
    Question,
    Remark,
    Thought,
    ToolCall,
)
from think_tui.session.winning_path import standing
from think_tui.text.display import counted, lead_and_rest, one_line, shorten
from think_tui.ui.render.lines import Line, cut, shaded, spread, width_of, wrap
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.outline import Outline, Row

_GUIDE = "│  "
_ROOM_FOR_METER = 56
_preview = lru_cache(maxsize=512)(lead_and_rest)


class _Content(NamedTuple):
    """`lead` is set in `style`, and `rest` follows it muted."""

    glyph: Line
    lead: str
    style: Style
    rest: str = ""
    tag: str = ""
    tag_style: Style | None = None


def meter(confidence: int, look: Styles, with_bar: bool = True) -> Line:
    filled, style = (confidence + 1) // 2, look.confidence(confidence)
    bar = [Segment(" " + "▰" * filled, style), Segment("▱" * (5 - filled), look.faint)]
    return [*(bar if with_bar else ()), Segment(f"{confidence:>3}", style)]


def note_state(note: Note, obstacle: str | None, look: Styles) -> tuple[str, Style]:
    if note.state == "delivered":
        return "✓ delivered" + (f" with {note.delivered_with}" if note.delivered_with else ""), look.good
    if note.state == "private":
        return "private", look.muted
    return (f"◦ queued, {obstacle}", look.bad) if obstacle else ("◦ queued", look.doubt)


class RowPainter:
    def __init__(self, outline: Outline, look: Styles, width: int, obstacle: Callable[[Note], str | None]) -> None:
        self._outline = outline
        self._session = outline.session
        self._look = look
        self._width = width
        self._obstacle = obstacle
        self._digits = max(2, len(str(self._session.highest_number)))

    def paint(self, row: Row, most_lines: int, is_cursor: bool = False) -> list[Line]:
        look, item = self._look, row.item
        thought = item if isinstance(item, Thought) else None
        content = self._content(item)
        is_winning = thought is not None and thought.id in self._session.winning
        guides = Segment(" " + _GUIDE * row.depth, look.faint)
        start = [
            Segment("❯" if is_cursor else " ", look.accent),
            Segment("»" if is_winning else " ", look.good),
            Segment(f"{thought.number if thought else '':>{self._digits + 1}}", look.text if is_cursor else look.muted),
            guides,
            *content.glyph,
            Segment(" "),
        ]
        indent = width_of(start)
        room = self._width - indent - 1
        end = (
            [Segment(" " + cut(one_line(content.tag), room // 2), content.tag_style or look.muted)]
            if content.tag
            else []
        )
        end += meter(thought.confidence, look, self._width >= _ROOM_FOR_METER) if thought and thought.confidence else []
        end.append(Segment(" "))
        has_gutter = not isinstance(item, Branch)
        continuation = [Segment(" " * (self._digits + 3)), guides, Segment("│" if has_gutter else " ", look.faint)]
        continuation.append(Segment(" " * (indent - width_of(continuation))))
        text = f"{content.lead} {content.rest}".rstrip()
        lines, lead_left = [], len(content.lead)
        most = most_lines if thought else min(most_lines, 1 if isinstance(item, ToolCall | Branch) else 2)
        for at, piece in enumerate(wrap(text, room - width_of(end), room, most)):
            split, lead_left = max(0, lead_left), lead_left - len(piece)
            words = [Segment(piece[:split], content.style), Segment(piece[split:], look.muted)]
            lines.append(spread([*(continuation if at else start), *words], [] if at else end, self._width))
        return [shaded(line, look.cursor) for line in lines] if is_cursor else lines

    def _content(self, item: Thought | Remark | Branch) -> _Content:
        if isinstance(item, Thought):
            return self._thought(item)
        return self._branch(item) if isinstance(item, Branch) else self._remark(item)

    def _thought(self, thought: Thought) -> _Content:
        look, session = self._look, self._session
        lead, rest = _preview(thought.text[:1000])
        newer = session.thoughts.get(session.revised_by.get(thought.id, 0))
        older = session.thoughts.get(thought.revises or 0)
        glyph, colour, style = "∙", look.accent, look.text
        if thought.kind == "card":
            glyph, colour, lead, rest = "▪", look.card, f"{thought.tool}: {one_line(thought.text)}", ""
        elif thought.kind == "prompt":
            glyph, colour, style = "›", look.human, look.human + Style(bold=True)
        elif thought.kind != "thought":
            glyph, colour = ("≈", look.card) if thought.kind == "native" else ("«", look.muted)
        elif thought.final:
            glyph, colour, style = "◉", look.good, look.strong
        elif older:
            glyph, colour = "↻", look.doubt
        if thought.id in session.dead:
            glyph, colour = "✗", look.bad
        if newer or thought.id in session.dead:
            style = look.muted
        tags = [
            newer and f"old, see {newer.number}",
            older and f"{'updates' if thought.kind == 'card' else 'revises'} {older.number}",
            thought.repeats > 1 and f"sent {thought.repeats} times",
            self._folded_calls(thought) or thought.stage or (thought.final and "answer") or thought.label,
        ]
        tag = ", ".join(shorten(each, 22) for each in tags if isinstance(each, str) and each)
        return _Content([Segment(glyph, colour)], lead, style, rest, tag)

    def _folded_calls(self, thought: Thought) -> str:
        calls = self._session.on(thought.id, ToolCall) if self._session.conversation else []
        return f"▸ {counted(len(calls), 'call')}" if calls and self._outline.is_folded(thought) else ""

    def _branch(self, branch: Branch) -> _Content:
        look, state = self._look, standing(self._session, branch)
        mark, colour = {"dead end": ("✗ ", look.bad), "chosen": ("✓ ", look.good)}.get(state, ("", look.accent))
        is_folded = self._outline.is_folded(branch)
        dead_end, fork = self._session.dead.get(branch.thoughts[-1]), self._session.thoughts.get(branch.fork or 0)
        aside = shorten(dead_end.reason, 200) if dead_end and is_folded else f"from {fork.number}" if fork else ""
        glyph = [Segment("├─", look.faint), Segment("▸" if is_folded else "▾", colour)]
        tag = f"{state}, {counted(len(branch.thoughts), 'step')}"
        if is_folded and (nested := self._outline.nested_thoughts[branch]):
            tag += f" + {nested:,} nested"
        return _Content(glyph, mark + shorten(branch.name or "", 200), colour + Style(bold=True), aside, tag)

    def _remark(self, remark: Remark) -> _Content:
        look = self._look
        label, text = remark_label(remark)
        label, glyph, style, tag, tag_style = label.lower(), "·", look.muted, "", None
        match remark:
            case Note():
                glyph, style = "✎", look.human
                tag, tag_style = note_state(remark, (self._obstacle(remark) or "").partition(":")[0], look)
            case Nudge():
                label, glyph, style = "coach", "!", look.bad if remark.rule == "loop" else look.doubt
            case DeadEnd():
                glyph, style = "✗", look.bad
            case Extension():
                label, glyph = remark.type.replace("_", " "), "?" if remark.type == "critique" else "+"
                style = look.doubt if remark.is_open_critique else look.muted
                state = ("open" if remark.is_open_critique else "resolved") if remark.type == "critique" else None
                tag = ", ".join(filter(None, (remark.impact, state)))
            case Audit():
                glyph, style = ("✓", look.good) if remark.passed else ("✗", look.doubt)
                text = remark.blockers[0] if remark.blockers else text
            case Question():
                label, glyph, text, tag = "asks you", "?", remark.text, remark.state
                style = look.doubt + Style(bold=True) if remark.state == "open" else look.muted
            case ToolCall(link=str()):
                label, glyph, style, text, tag = "thinks in session", "→", look.accent, remark.link or "", "link"
            case ToolCall():
                glyph, style = ("✗", look.bad) if remark.state == "failed" else ("⚙", look.muted)
                label, tag, tag_style = remark.tool, "" if remark.state == "done" else remark.state, style
        said = shorten(text, 400) if isinstance(remark, ToolCall | Note) else " ".join(_preview(text[:1000])).strip()
        gutter = [Segment("│ ", look.faint), Segment(glyph, style)]
        return _Content(gutter, f"{one_line(label)}: {said}", style, "", tag, tag_style)
