"""Themes, and the filters for terminals without colour or Unicode."""

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import BUILTIN_THEMES, Theme

from think_tui.errors import ThinkError

THEMES = {
    "dark": Theme(
        "dark",
        primary="#7fb0f7",
        secondary="#6fd0d4",
        accent="#cba6f7",
        success="#86d3a0",
        warning="#ecc274",
        error="#f28b8f",
        foreground="#dce1ea",
        background="#13161d",
        surface="#1b2029",
        panel="#262d3b",
    ),
    "light": Theme(
        "light",
        primary="#1d5fc4",
        secondary="#0a7379",
        accent="#7c3fc9",
        success="#1a7540",
        warning="#925c00",
        error="#c22c37",
        foreground="#1f2530",
        background="#fbfbf9",
        surface="#efefec",
        panel="#dfe5ee",
        dark=False,
    ),
} | BUILTIN_THEMES
WITHOUT_COLOUR = "ansi-dark"

_ASCII = {
    "-": "─━┄╌–—−·▁▂",
    "|": "│┃┆╎▏▕▌▎▍",
    "+": "╭╮╰╯┌┐└┘├┤┬┴┼┏┓┗┛✓▸",
    ">": "❯›»►▶→",
    "<": "«‹◄◀←↶",
    "v": "▾▼↓",
    "^": "▲↑",
    "*": "∙•●★◆",
    "@": "◉",
    "o": "◦○",
    "x": "✗",
    "~": "↻…≈",
    "#": "▰▪█▇▆■▋▊▉",
    "=": "▃▄▅‖≡",
    ":": "┊",
    "%": "±",
    "/": "⊘",
    ".": "▱░",
    '"': "✎“”",
    "$": "⚙",
    "!": "⚠",
}
_TO_ASCII = str.maketrans({glyph: plain for plain, glyphs in _ASCII.items() for glyph in glyphs})


def theme_named(name: str) -> Theme:
    if name not in THEMES:
        raise ThinkError(f"config.toml: ui.theme must be one of {', '.join(THEMES)}, not {name[:40]!r}")
    return THEMES[name]


class AsciiGlyphs(LineFilter):
    """Every glyph is one cell wide, so swapping it on the way out moves nothing."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text.translate(_TO_ASCII), style, control) for text, style, control in segments]
