"""A theme's colours as the styles that rows are painted with."""

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from think_tui.session.blocks import Tone


class Styles:
    def __init__(self, theme: Theme) -> None:
        self.is_dark = theme.dark
        self.is_ansi = theme.ansi
        ground = Color.parse(theme.background or ("#121212" if theme.dark else "#efefef"))
        ink = Color.parse(theme.foreground or ("#e0e0e0" if theme.dark else "#202020"))

        def colour(name: str | None) -> Style:
            return Style(color=Color.parse(name or theme.primary).rich_color)

        def faded(share: float) -> Style:
            return Style(dim=True) if theme.ansi else Style(color=ink.blend(ground, share).rich_color)

        def tint(share: float, name: str | None = None) -> Style:
            return Style(bgcolor=ground.blend(Color.parse(name or theme.primary), share).rich_color)

        self.text = Style(color=ink.rich_color)
        self.strong = self.text + Style(bold=True)
        self.muted, self.faint = faded(0.38), faded(0.7)
        self.accent, self.card, self.human = colour(theme.primary), colour(theme.secondary), colour(theme.accent)
        self.good, self.doubt, self.bad = colour(theme.success), colour(theme.warning), colour(theme.error)
        self.cursor = Style(bold=True) if theme.ansi else tint(0.18 if theme.dark else 0.13)
        self.code = Style() if theme.ansi else tint(0.07)
        self.added = Style() if theme.ansi else tint(0.13, theme.success)
        self.removed = Style() if theme.ansi else tint(0.13, theme.error)

    def tone(self, tone: Tone) -> Style:
        return {"good": self.good, "bad": self.bad, "doubt": self.doubt, "plain": self.text}[tone]

    def confidence(self, value: float) -> Style:
        return self.good if value >= 7 else self.doubt if value >= 5 else self.bad

    @staticmethod
    def chip(style: Style) -> Style:
        return style + Style(reverse=True, bold=True)
