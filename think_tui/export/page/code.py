"""Code and diffs as highlighted HTML."""

from collections.abc import Iterator
from itertools import groupby

from think_tui.export.page.markup import Html, join, tag
from think_tui.text.display import clean
from think_tui.text.highlighting import TokenLine, highlighted, highlighted_diff
from think_tui.text.hunks import Hunk, parse_hunks

# A page may have tens of thousands of these, so their names are short.
_ELEMENTS = {"comment": "i", "keyword": "b", "literal": "q", "builtin": "u", "name": "dfn"}
_LINES = {"+": "ins", "-": "del", " ": "span", "": "small"}
# It must stay in one piece, to be counted.
_STAND_IN = "[secret]"


def code_block(code: str, language: str = "") -> Html:
    lines = clean(code).strip("\n").split("\n")
    tokens = dict(enumerate(highlighted(language, lines) if language else ()))
    return tag("pre", Html("\n".join(_line(text, tokens.get(at)) for at, text in enumerate(lines))))


def diff(path: str, hunks: str) -> Html:
    """Return a file's diff. Each line keeps its sign, so that it needs no colour."""
    return join(tag("pre.diff", _rows(path, hunk)) for hunk in parse_hunks(hunks))


def _rows(path: str, hunk: Hunk) -> Iterator[Html]:
    if first := next((row.number for row in hunk if row.number is not None), None):
        yield tag("small", f"line {first:,}")
    tokens = highlighted_diff(path, [row.sign for row in hunk], [row.text for row in hunk])
    for sign, rows in groupby(enumerate(hunk), lambda each: each[1].sign):
        lines = (sign + _line(row.text, tokens.get(at)) for at, row in rows)
        yield tag(_LINES[sign], Html("\n".join(lines)))


def _line(text: str, tokens: TokenLine | None) -> Html:
    if not tokens or _STAND_IN in text:
        return join(text)
    runs = ((kind, "".join(part for _, part in run)) for kind, run in groupby(tokens, lambda each: each[0]))
    return join(tag(_ELEMENTS[kind], part) if kind else part for kind, part in runs)
