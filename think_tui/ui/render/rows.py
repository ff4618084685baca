"""The rows of the tree."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from think_tui.session.activity import Notice
from think_tui.session.captions import Mood, describe, stop_tag
from think_tui.session.projection import Session
from think_tui.session.receipts import VetoEffect, effect_of
from think_tui.session.records import Branch, Note, Remark, Thought
from think_tui.session.winning_path import standing
from think_tui.text.display import counted, lead_and_rest, one_line, shorten
from think_tui.ui.render.lines import StyledLine, cut, shaded, spread, width_of, wrap
from think_tui.ui.render.marks import hidden_marks, mark_glyph
from think_tui.ui.render.steering import effect_lines, held_glyph, held_tag, note_state, stopped_subject, subject_line
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.conversation_outline import AnyOutline
from think_tui.ui.state.held import ShownHeldCall
from think_tui.ui.state.marks import MarkedRows
from think_tui.ui.state.outline import Outline, Row

_GUIDE = "│  "
_ROOM_FOR_METER = 56
_preview = lru_cache(maxsize=512)(lead_and_rest)


class RowContent(NamedTuple):
    """What a row says, before it is fitted.

    `lead` is set in `style`, `rest` follows muted, and `end` is a styled tag.
    """

    glyph: StyledLine
    lead: str
    style: Style
    rest: str = ""
    tag: str = ""
    tag_style: Style | None = None
    end: Sequence[Segment] = ()


def meter(confidence: int, styles: Styles, with_bar: bool = True) -> StyledLine:
    filled, style = (confidence + 1) // 2, styles.confidence(confidence)
    bar = [Segment(" " + "▰" * filled, style), Segment("▱" * (5 - filled), styles.faint)]
    return [*(bar if with_bar else ()), Segment(f"{confidence:>3}", style)]


def mood_style(mood: Mood, styles: Styles) -> Style:
    match mood:
        case "muted":
            return styles.muted
        case "accent":
            return styles.accent
        case "human":
            return styles.human
        case "urgent":
            return styles.doubt + Style(bold=True)
        case _:
            return styles.tone(mood)


class RowRenderer:
    """Draws a thinking session's rows. `host` is the conversation that has its agent's calls, if there is one."""

    def __init__(
        self,
        outline: AnyOutline,
        styles: Styles,
        width: int,
        obstacle: Callable[[Session, Note], str | None],
        held: Sequence[ShownHeldCall] = (),
        host: Session | None = None,
    ) -> None:
        self._held = held
        self._host = host
        self._outline = outline
        self._session = outline.session
        self._styles = styles
        self._width = width
        self._obstacle = obstacle
        self._marks = MarkedRows(outline)
        self._digits = max(2, len(str(self._session.highest_number)))

    def paint(self, row: Row, most_lines: int, is_cursor: bool = False) -> list[StyledLine]:
        styles, item = self._styles, row.item
        thought = item if isinstance(item, Thought) else None
        content = self._content(row)
        *margin, guides = self._start(row, is_cursor)
        start = [*margin, guides, *content.glyph, Segment(" ")]
        indent = width_of(start)
        room = self._width - indent - 1
        end = (
            [Segment(" " + cut(one_line(content.tag), room // 2), content.tag_style or styles.muted)]
            if content.tag
            else []
        )
        end += [Segment(" "), *content.end] if content.end else []
        end = [Segment(" "), *hidden, *end] if (hidden := self._hidden_marks(row)) else end
        end += (
            meter(thought.confidence, styles, self._width >= _ROOM_FOR_METER) if thought and thought.confidence else []
        )
        end.append(Segment(" "))
        has_gutter = self._has_gutter(row)
        continuation = [Segment(" " * (self._digits + 3)), guides, Segment("│" if has_gutter else " ", styles.faint)]
        continuation.append(Segment(" " * (indent - width_of(continuation))))
        text = f"{content.lead} {content.rest}".rstrip()
        lines, lead_left = [], len(content.lead)
        most = most_lines if thought else min(most_lines, 2 if isinstance(item, Remark) else 1)
        for at, piece in enumerate(wrap(text, room - width_of(end), room, most)):
            split, lead_left = max(0, lead_left), lead_left - len(piece)
            words = [Segment(piece[:split], content.style), Segment(piece[split:], styles.muted)]
            lines.append(spread([*(continuation if at else start), *words], [] if at else end, self._width))
        if isinstance(item, Note):
            directory = (self._host or self._session).directory
            told = effect_lines(self._effect(row.session or self._session, item), directory, styles, room)
            lines += [spread([*continuation, *each], [], self._width) for each in told]
        return [shaded(line, styles.cursor) for line in lines] if is_cursor else lines

    def held_row(self, held: ShownHeldCall, is_cursor: bool) -> StyledLine:
        """The line for a held call that has no row on screen."""
        styles, call = self._styles, held.call
        cursor = Segment(("❯" if is_cursor else "").ljust(self._digits + 6), styles.accent)
        subject = subject_line(call.subject or call.tool, self._session.directory)
        text = "about to end its turn" if call.kind == "turn_end" else subject
        start = [cursor, held_glyph(styles), Segment(f" {text}", styles.text)]
        line = spread(start, [held_tag(call, styles), Segment(" ")], self._width)
        return shaded(line, styles.cursor) if is_cursor else line

    def _effect(self, session: Session, note: Note) -> VetoEffect:
        effect, waiting = effect_of(session, note, self._host), {each.logged for each in self._held}
        return effect._replace(ran=[each for each in effect.ran if each.call not in waiting])

    def _start(self, row: Row, is_cursor: bool, with_mark: bool = True) -> StyledLine:
        """The cursor, the margin, the mark, the number and the guides."""
        styles, number = self._styles, row.item.number if isinstance(row.item, Thought) else ""
        marked = self._marks.on.get(row.item) if with_mark else None
        mark = [mark_glyph(marked[1].kind, styles)] if marked else []
        return [
            Segment("❯" if is_cursor else " ", styles.accent),
            self._margin(row),
            *mark,
            Segment(f"{number:>{self._digits + 1 - len(mark)}}", styles.text if is_cursor else styles.muted),
            Segment(" " + _GUIDE * self._depth(row), styles.faint),
        ]

    def _hidden_marks(self, row: Row) -> StyledLine:
        kinds = self._marks.inside.get(row.item)
        return hidden_marks(kinds, self._styles) if kinds and self._outline.is_folded(row.item) else []

    def _margin(self, row: Row) -> Segment:
        is_winning = isinstance(row.item, Thought) and row.item.id in (row.session or self._session).winning
        return Segment("»" if is_winning else " ", self._styles.good)

    def _depth(self, row: Row) -> int:
        return row.depth

    def _has_gutter(self, row: Row) -> bool:
        return not isinstance(row.item, Branch)

    def _content(self, row: Row) -> RowContent:
        item, session = row.item, row.session or self._session
        if isinstance(item, Thought):
            return self._thought(session, item)
        if isinstance(item, Branch):
            return self._branch(session, item)
        assert isinstance(item, Remark)
        return self._remark(session, item)

    def _thought(self, session: Session, thought: Thought) -> RowContent:
        styles = self._styles
        lead, rest = _preview(thought.text[:1000])
        newer = session.thoughts.get(session.revised_by.get(thought.id, 0))
        older = session.thoughts.get(thought.revises or 0)
        glyph, colour, style = "∙", styles.accent, styles.text
        if thought.kind == "card":
            glyph, colour, lead, rest = "▪", styles.card, f"{thought.tool}: {one_line(thought.text)}", ""
        elif thought.kind == "prompt":
            glyph, colour, style = "›", styles.human, styles.human + Style(bold=True)
        elif thought.kind != "thought":
            glyph, colour = ("≈", styles.card) if thought.kind == "native" else ("«", styles.muted)
        elif thought.final:
            glyph, colour, style = "◉", styles.good, styles.strong
        elif older:
            glyph, colour = "↻", styles.doubt
        if thought.id in session.dead:
            glyph, colour = "✗", styles.bad
        if newer or thought.id in session.dead:
            style = styles.muted
        tags = [
            newer and f"old, see {newer.number}",
            older and f"{'updates' if thought.kind == 'card' else 'revises'} {older.number}",
            thought.repeats > 1 and f"sent {thought.repeats} times",
            thought.stage or (thought.final and "answer") or thought.label,
        ]
        tag = ", ".join(shorten(each, 22) for each in tags if isinstance(each, str) and each)
        return RowContent([Segment(glyph, colour)], lead, style, rest, tag)

    def _branch(self, session: Session, branch: Branch) -> RowContent:
        styles, state = self._styles, standing(session, branch)
        mark, colour = {"dead end": ("✗ ", styles.bad), "chosen": ("✓ ", styles.good)}.get(state, ("", styles.accent))
        is_folded = self._outline.is_folded(branch)
        dead_end, fork = session.dead.get(branch.thoughts[-1]), session.thoughts.get(branch.fork or 0)
        aside = shorten(dead_end.reason, 200) if dead_end and is_folded else f"from {fork.number}" if fork else ""
        glyph = [Segment("├─", styles.faint), Segment("▸" if is_folded else "▾", colour)]
        tag = f"{state}, {counted(len(branch.thoughts), 'step')}"
        if is_folded and isinstance(self._outline, Outline) and (nested := self._outline.nested_thoughts[branch]):
            tag += f" + {nested:,} nested"
        return RowContent(glyph, mark + shorten(branch.name or "", 200), colour + Style(bold=True), aside, tag)

    def _remark(self, session: Session, remark: Remark) -> RowContent:
        styles, told = self._styles, describe(remark)
        if isinstance(remark, Notice) and (stop := session.story.stops.get(remark.id)):
            glyph = [Segment("│ ", styles.faint), Segment("⊘", styles.human)]
            return RowContent(
                glyph, stopped_subject(stop, session.directory), styles.muted, "", stop_tag(stop), styles.human
            )
        label, text = told.brief or (told.label.lower(), told.text)
        style, tag, tag_style = mood_style(told.mood, styles), told.tag, None
        if isinstance(remark, Note):
            obstacle = (self._obstacle(session, remark) or "").partition(":")[0]
            tag, tag_style = note_state(remark, obstacle, styles, self._effect(session, remark))
        elif told.mood == "bad":
            tag_style = style
        said = shorten(text, 400) if told.is_verbatim else " ".join(_preview(text[:1000])).strip()
        gutter = [Segment("│ ", styles.faint), Segment(told.glyph, style)]
        return RowContent(gutter, f"{one_line(label)}: {said}", style, "", tag, tag_style)
