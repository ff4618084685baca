"""A page of text for a pane: built from parts, and rendered to lines at any width."""

import io
import re
from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from think_tui.text.display import clean, one_line
from think_tui.ui.render.lines import Line, cut
from think_tui.ui.render.styles import Styles

_MAY_BE_MARKDOWN = re.compile(r"[`*_#|>~]|^\s*(?:[-+]|\d+[.)])\s", re.MULTILINE)


class Page:
    def __init__(self, look: Styles, width: int) -> None:
        self.look = look
        self.width = max(4, width)
        self.lines: list[Line] = []
        styles = {
            "markdown.code": look.card,
            "markdown.code_block": Style(),
            "markdown.block_quote": look.muted,
            "markdown.item.bullet": look.accent,
            "markdown.item.number": look.accent,
            "markdown.hr": look.faint,
            "markdown.table.border": look.faint,
            "markdown.table.header": look.strong,
            "code.ground": look.code,
        }
        self._console = Console(
            file=io.StringIO(),
            width=self.width,
            theme=Theme(styles),
            markup=False,
            emoji=False,
            highlight=False,
            legacy_windows=False,
        )

    def add(self, part: RenderableType) -> None:
        self.lines += self._console.render_lines(part, pad=False)

    def gap(self) -> None:
        if self.lines and any(segment.text.strip() for segment in self.lines[-1]):
            self.lines.append([])

    def text(self, text: str, style: Style | None = None) -> None:
        self.add(Text(clean(text).expandtabs(4), style or ""))

    def prose(self, text: str) -> None:
        if not _MAY_BE_MARKDOWN.search(text):
            self.text(text.strip())
            return
        # Imported on first use: the Markdown parser and the highlighter would delay the first paint.
        from think_tui.ui.render.prose import prose

        start = len(self.lines)
        self.add(prose(text, self.look))
        while len(self.lines) > start and not self.lines[start]:
            del self.lines[start]

    def heading(self, label: str, style: Style | None = None) -> None:
        self.gap()
        title = Segment(cut(one_line(label), self.width - 2) + " ", (style or self.look.accent) + Style(bold=True))
        self.lines.append([title, Segment("─" * max(0, self.width - title.cell_length), self.look.faint)])

    def pairs(self, rows: Iterable[Sequence[Text]]) -> None:
        """A mark or a name on the left, and text that wraps on the right."""
        grid = Table.grid(padding=(0, 1))
        grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        for row in rows:
            grid.add_row(*row)
        self.add(grid)
