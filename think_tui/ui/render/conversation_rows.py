"""The rows of a conversation's tree."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from think_tui.agents.activity import Activity
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.blocks import TONE_GLYPHS
from think_tui.session.captions import stop_tag
from think_tui.session.projection import Session
from think_tui.session.receipts import stopped_calls
from think_tui.session.records import Branch, DeadEnd, Note, Remark, Thought
from think_tui.session.turns import Step, Struggle, Turn
from think_tui.store.session_list import Listing
from think_tui.text.display import counted, one_line, shorten
from think_tui.ui.render import steps
from think_tui.ui.render.lines import StyledLine, cut, cut_line, fitted, rough_duration, shaded, spread, width_of
from think_tui.ui.render.rows import RowContent, RowRenderer
from think_tui.ui.render.steering import held_glyph, held_tag
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.conversation_outline import ConversationOutline
from think_tui.ui.state.costs import Costs
from think_tui.ui.state.earlier_errors import FindEarlier
from think_tui.ui.state.held import ShownHeldCall
from think_tui.ui.state.items import ForkLink, Lookups
from think_tui.ui.state.outline import Row, RowKey

_MARKERS = {"interruption": "■", "compaction": "┄", "rewind": "↶"}
_ROOM_FOR_TRIES = 76
_UNDER = Segment("  ")


@lru_cache(maxsize=128)
def _headline(output: str) -> str:
    # Imported late: the checks' rules are read from a file, which the first paint seldom needs.
    from think_tui.checks.output import headline

    return one_line(headline(output))


def _still_fails(struggle: Struggle) -> bool:
    return struggle.tone == "bad"


class ConversationRenderer(RowRenderer):
    """Draws a conversation's rows. `waiting` is the tag for the newest turn's calls that have no result yet."""

    def __init__(
        self,
        outline: ConversationOutline,
        styles: Styles,
        width: int,
        obstacle: Callable[[Session, Note], str | None],
        news: Collection[RowKey],
        waiting: str,
        held: Sequence[ShownHeldCall] = (),
        activity_of: Callable[[Listing], Activity] = lambda listing: Activity("idle", 0),
        costs: Costs | None = None,
        earlier: FindEarlier = lambda session, step: None,
    ) -> None:
        super().__init__(outline, styles, width, obstacle, held, outline.session)
        self._conversation = outline
        self._story = outline.session.story
        self._costs, self._earlier = costs or Costs(), earlier
        self._news = news
        self._waiting = waiting
        self._activity_of = activity_of

    def paint(self, row: Row, most_lines: int, is_cursor: bool = False) -> list[StyledLine]:
        item = row.item
        if isinstance(item, ToolCall):
            lines = self._step(row, self._story.steps[item.id], most_lines, is_cursor)
        elif isinstance(item, Lookups):
            lines = [self._lookups(row, item, is_cursor)]
        else:
            is_shut = self._is_head(row) and self._outline.is_folded(item)
            is_brief = is_shut or isinstance(item, DeadEnd)
            return super().paint(row, max(1, most_lines - is_brief), is_cursor)
        return [shaded(line, self._styles.cursor) for line in lines] if is_cursor else lines

    def gap(self, hidden: int) -> StyledLine:
        """The dashed line between the rows pinned at the top and those below, with how many rows it hides."""
        label = Segment(f" {counted(hidden, 'more row')} ", self._styles.muted)
        rule = Segment("┄" * self._width, self._styles.faint)
        line = [Segment(" " * (self._digits + 4)), Segment("┄┄", self._styles.faint), label]
        return [*line, Segment(rule.text[width_of(line) + 1 :], rule.style)]

    def _is_head(self, row: Row) -> bool:
        return row.item is self._conversation.turn_at(row).prompt

    def _depth(self, row: Row) -> int:
        return row.depth + (self._conversation.turn_at(row).is_rewound and not self._is_head(row))

    def _margin(self, row: Row) -> Segment:
        if self._is_head(row) and self._conversation.can_fold(row.item):
            return Segment("▸" if self._outline.is_folded(row.item) else "▾", self._styles.human)
        return Segment("▎", self._styles.accent) if row.key in self._news else super()._margin(row)

    def _has_gutter(self, row: Row) -> bool:
        return False

    def _content(self, row: Row) -> RowContent:
        item = row.item
        if isinstance(item, Struggle):
            return self._struggle(item)
        if isinstance(item, ForkLink):
            from think_tui.ui.render.forks import link_content

            activity = self._activity_of(item.listing)
            return link_content(item, activity, self._session.directory, self._styles, self._width)
        if isinstance(item, DeadEnd) and (rewound := self._story.rewinds.get(item.evidence or 0)):
            arrow = Segment("▸" if self._outline.is_folded(item) else "▾", self._styles.bad)
            return RowContent(
                [Segment("├─", self._styles.faint), arrow], f"rewound to {shorten(rewound.point, 20)}", self._styles.bad
            )
        content = super()._content(row)
        if isinstance(item, Remark):
            content = content._replace(glyph=[_UNDER, *content.glyph[1:]])
        if row.session:
            return content
        if isinstance(item, Notice) and (kind := item.marker):
            style = self._styles.muted if kind == "compaction" else self._styles.human
            return RowContent([_UNDER, Segment(_MARKERS[kind], style)], shorten(item.text, 200), style)
        if isinstance(item, Branch) and content.tag.startswith("open, "):
            # A log never says that a subagent has ended, so its branch is not called open.
            return content._replace(tag=content.tag.removeprefix("open, "))
        if not isinstance(item, Thought):
            return content
        if self._is_head(row):
            return self._head(self._conversation.turn_at(row), item, content, self._hidden_marks(row))
        if item.id in self._story.corrections and item.id not in self._session.dead:
            content = content._replace(glyph=[Segment("↻", self._styles.doubt)])
        if self._conversation.can_fold(item) and self._outline.is_folded(item):
            content = content._replace(tag="▸")
        return content

    def _head(self, turn: Turn, prompt: Thought, content: RowContent, hidden: StyledLine) -> RowContent:
        styles, facts = self._styles, self._conversation.facts(turn)
        is_folded = self._outline.is_folded(prompt)
        rows = self._conversation.rows_of(turn) if self._news and is_folded else ()
        new = sum(row.key in self._news for row in rows)
        struggles = [each for each in turn.struggles if len(each.checks) > 1]
        struggled = styles.doubt if not any(map(_still_fails, struggles)) else styles.bad
        room = max(12, (self._width - 6) * 47 // 100 - width_of(hidden))
        files = steps.files_changed(facts.files, styles)
        if files and width_of(files) + 2 + 14 * bool(struggles) > room:
            files = [Segment(counted(len(facts.files), "file"), styles.muted)]
        parts: list[tuple[int, StyledLine]] = [
            (9, [Segment("rewound", styles.bad)] * turn.is_rewound),
            (9, [Segment("inherited", styles.muted)] * turn.is_inherited),
            (8, [Segment(f"{new:,} new", styles.accent)] * bool(new)),
            (3, [Segment(counted(facts.steps, "step"), styles.muted)] * bool(facts.steps)),
            (2, [Segment(rough_duration(facts.seconds), styles.muted)] * (facts.seconds >= 1)),
            (6, files),
            (5, [Segment(counted(len(struggles), "struggle"), struggled)] * bool(struggles)),
        ]
        tone = facts.verdict.tone if facts.verdict else "plain"
        check = [Segment(" "), Segment(TONE_GLYPHS[tone], styles.tone(tone))] if tone != "plain" else []
        end = [*fitted(parts, room - len(check), Segment(" · ", styles.faint)), *check]
        glyph = [Segment("├─", styles.faint), *content.glyph] if turn.is_rewound else content.glyph
        style = styles.human if is_folded and prompt.id not in self._session.dead else content.style
        return content._replace(glyph=glyph, style=style, end=end)

    def _struggle(self, struggle: Struggle) -> RowContent:
        styles = self._styles
        mark, colour = ("✓", styles.good) if struggle.is_fixed else ("?", styles.muted)
        mark, colour, name = ("✗", styles.bad, styles.bad) if _still_fails(struggle) else (mark, colour, styles.doubt)
        glyph = [Segment("├─", styles.faint), Segment("▸" if self._outline.is_folded(struggle) else "▾", name)]
        tag = f"{mark} {struggle.outcome}"
        if _still_fails(struggle) and struggle.tries and not struggle.has_moved_on and self._width >= _ROOM_FOR_TRIES:
            tag = f"{mark} still failing after {counted(struggle.tries, 'try', 'tries')}"
        cost = self._costs.of_struggle(self._session, struggle).figure if self._width >= _ROOM_FOR_TRIES else ""
        end = [*[Segment(f"{cost} ", styles.muted)] * bool(cost), Segment(tag, colour)]
        return RowContent(glyph, shorten(struggle.name, 200), name + Style(bold=True), end=end)

    def _lookups(self, row: Row, lookups: Lookups, is_cursor: bool) -> StyledLine:
        styles = self._styles
        start = [*self._start(row, is_cursor), _UNDER, Segment("┊ ", styles.muted)]
        has_more = len(lookups.steps) > 1 or not self._outline.is_folded(lookups)
        end = [Segment("▸ " if self._outline.is_folded(lookups) else "▾ ", styles.muted)] * has_more
        end = [*hidden, Segment(" "), *end] if (hidden := self._hidden_marks(row)) else end
        room = self._width - width_of(start) - width_of(end) - 1
        text = steps.lookups_text(lookups.steps, self._session.directory, room)
        return spread([*start, Segment(text, styles.muted)], end, self._width)

    def _step(self, row: Row, step: Step, most_lines: int, is_cursor: bool) -> list[StyledLine]:
        styles = self._styles
        look = self._look(step)
        is_listed = bool(row.within) and isinstance(row.within[-1], Lookups)
        glyph = [Segment("┊   ", styles.faint)] if is_listed else [look.glyph, Segment(" ")]
        start = [*self._start(row, is_cursor), _UNDER, *glyph]
        room = self._width - width_of(start) - 1
        least = cell_len(steps.subject_of(step, self._session.directory, room // 2))
        end = [*cut_line(look.tag, room - least - 1), Segment(" ")]
        subject = steps.subject_of(step, self._session.directory, room - width_of(end))
        lines = [spread([*start, Segment(subject, look.style)], end, self._width)]
        if most_lines > 1 and (why := self._why(step)):
            below = [*self._start(row, False, with_mark=False), Segment("    "), Segment(cut(why, room), styles.muted)]
            lines.append(spread(below, [], self._width))
        return lines

    def _look(self, step: Step) -> steps.StepLook:
        styles = self._styles
        if held := next((each for each in self._held if each.logged is step.call), None):
            return steps.StepLook(held_glyph(styles), styles.text, [held_tag(held.call, styles)])
        if stop := stopped_calls(self._session).get(step.call.id):
            return steps.StepLook(Segment("⊘", styles.human), styles.muted, [Segment(stop_tag(stop), styles.human)])
        look = steps.look_of(step, self._waiting if step.turn is self._story.turns[-1] else "no result", styles)
        seen = [Segment("seen before", styles.doubt), Segment("  ")] if self._earlier(self._session, step) else []
        return look._replace(tag=[*seen, *look.tag])

    def _why(self, step: Step) -> str:
        return _headline(self._session.evidence(step).output) if step.check == "failed" else ""
