"""A page of text for a pane: built from parts, and rendered to lines at any width."""

import io
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import dropwhile, takewhile
from typing import NamedTuple, TypeVar

from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from think_tui.text.display import clean, one_line
from think_tui.ui.render.lines import StyledLine, cut
from think_tui.ui.render.styles import Styles

_MOST_MARKDOWN_CHARS = 30_000
_MAY_BE_MARKDOWN = re.compile(r"[`*_#|>~]|^[^\S\n]*+(?:[-+]|\d+[.)])\s", re.MULTILINE)
T = TypeVar("T")


class PageFull(Exception):
    """Ends the drawing of a page that has all the lines that were asked for."""


class _DrawnPart(NamedTuple):
    lines: list[StyledLine]
    room: int | None
    is_cut: bool


class TextPage:
    """Styled lines of one width, which are drawn in order.

    With `most_lines`, drawing stops at about that many and sets `is_cut`. Parts that are unchanged since the page
    `before` are reused.
    """

    def __init__(
        self, styles: Styles, width: int, most_lines: int | None = None, before: "TextPage | None" = None
    ) -> None:
        self.styles = styles
        self.width = max(4, width)
        self.lines: list[StyledLine] = []
        self.is_cut = False
        self._room = most_lines
        self._parts: dict[Hashable, _DrawnPart] = {}
        self._earlier_parts = before._parts if before and (before.styles, before.width) == (styles, self.width) else {}

    @cached_property
    def _console(self) -> Console:
        styles = self.styles
        markdown = {
            "markdown.code": styles.card,
            "markdown.code_block": Style(),
            "markdown.block_quote": styles.muted,
            "markdown.item.bullet": styles.accent,
            "markdown.item.number": styles.accent,
            "markdown.hr": styles.faint,
            "markdown.table.border": styles.faint,
            "markdown.table.header": styles.strong,
            "code.ground": styles.code,
        }
        return Console(
            file=io.StringIO(),
            width=self.width,
            theme=Theme(markdown),
            markup=False,
            emoji=False,
            highlight=False,
            legacy_windows=False,
        )

    def start_of(self, text: str) -> str:
        """As much of a text as there is room for. The next thing added ends the page, if that was not all."""
        if self._room is None:
            return text
        room = max(1, self._room)
        kept = "\n".join(text[: room * self.width].split("\n")[:room])
        self._room -= max(len(kept) // self.width, kept.count("\n") + 1)
        self.is_cut |= len(kept) < len(text) or self._room < 0
        return kept

    def until_cut(self, entries: Iterable[T]) -> Iterator[T]:
        return takewhile(lambda _: not self.is_cut, entries)

    def part(self, key: Hashable, draw: Callable[[], None]) -> None:
        """Draw something costly, or reuse it from the page before. `key` holds all that it depends on."""
        key, start = (key, self._room, self._needs_gap), len(self.lines)
        if known := self._earlier_parts.get(key):
            self._room, self.is_cut = known.room, known.is_cut
            self.lines += known.lines
        else:
            with suppress(PageFull):
                draw()
        self._parts[key] = _DrawnPart(self.lines[start:], self._room, self.is_cut)
        self.end_if_cut()

    def end_if_cut(self) -> None:
        if self.is_cut:
            raise PageFull

    def add(self, part: RenderableType) -> None:
        self.lines += self._console.render_lines(part, pad=False)
        self.end_if_cut()

    @property
    def _needs_gap(self) -> bool:
        return bool(self.lines) and any(segment.text.strip() for segment in self.lines[-1])

    def gap(self) -> None:
        if self._needs_gap:
            self.lines.append([])

    def text(self, text: str, style: Style | None = None) -> None:
        self.part(("text", text, style), lambda: self.add(Text(clean(self.start_of(text)).expandtabs(4), style or "")))

    def prose(self, text: str) -> None:
        self.part(("prose", text), lambda: self._prose(text))

    def _prose(self, text: str) -> None:
        if len(text) <= _MOST_MARKDOWN_CHARS and _MAY_BE_MARKDOWN.search(text):
            # Imported on first use: the Markdown parser and the highlighter would delay the first paint.
            from think_tui.ui.render.prose import prose

            lines = self._console.render_lines(prose(self.start_of(text), self.styles), pad=False)
            self.lines += dropwhile(lambda line: not line, lines)
        else:
            self.text(text.strip())

    def heading(self, label: str, style: Style | None = None) -> None:
        self.gap()
        title = Segment(cut(one_line(label), self.width - 2) + " ", (style or self.styles.accent) + Style(bold=True))
        self.lines.append([title, Segment("─" * max(0, self.width - title.cell_length), self.styles.faint)])

    def pairs(self, rows: Iterable[Sequence[Text]]) -> None:
        """Draw rows that each have a mark or a name on the left, and text that wraps on the right."""
        grid = Table.grid(padding=(0, 1))
        grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        for row in rows:
            grid.add_row(*row)
        self.add(grid)
