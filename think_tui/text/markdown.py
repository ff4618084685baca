"""Putting other people's text into Markdown so that it cannot reach outside its own place."""

import html
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from think_tui.text.display import clean, one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FENCE = re.compile(r"^(\s*)(`{3,}(?=[^`]*$)|~{3,})(.*)")
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)([^\n]{1,2000}?)(?<!`)\1(?!`)")
_LIVE = re.compile(r"[\\`<]|&(?=#?\w+;)|(?<=\])[(:]|~(?=~~)")
_NESTING = re.compile(r"(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t]))*[ \t]*")
_HEADING = re.compile(rf"^({_NESTING.pattern})(#|[=-](?=[=-]*[ \t]*$))")
_MAY_HAVE_SHAPES = re.compile(r"#|[=-][ \t]*$|    |\t|```|~~~", re.M)
_OPENS_A_PARAGRAPH = re.compile(r"(?:[^\W\d_]|\*\*\w|`[^`])[^|\n]*(?:\n|$)")
_LANGUAGE = re.compile(r"\s*([\w+#.-]*)(.*)", re.S)
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
_DRAWN_LANGUAGES = ("mermaid", "math", "geojson", "topojson", "stl")


def _escape(text: str) -> str:
    return _LIVE.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), text)


def _prose(line: str, trusted: Callable[[str], str | None] = str) -> str:
    """Keep code spans, lists and emphasis. Disarm HTML, entities, links, images and stray backticks.

    `trusted` gives a code span as it is safe to write in this place, if it can be.
    """
    pieces, done = [], 0
    for span in _CODE_SPAN.finditer(line):
        # Renderers disagree on a span that ends a bare URL, so there it is not trusted.
        after_url = re.search(r"(?:://|www\.)\S*$", line[max(0, span.start() - 500) : span.start()])
        if not after_url and (kept := trusted(span[0])):
            pieces += [_escape(line[done : span.start()]), kept]
            done = span.end()
    return "".join([*pieces, _escape(line[done:])])


def inline(text: str) -> str:
    """Text for a heading or for the middle of a line."""
    return _prose(one_line(text))


def cell(text: str) -> str:
    """Text for a table's cell."""
    # Renderers disagree on whether a bar after two backslashes ends a cell.
    return _prose(one_line(text), lambda span: None if "\\|" in span else span).replace("|", "\\|")


def _in_a_row(span: str) -> str | None:
    """Return a code span with its bars escaped, or None if that is unsafe. Cells are split before spans are read."""
    return None if "\\\\|" in span else span.replace("\\|", "|").replace("|", "\\|")


def _table_rows(lines: list[str]) -> set[int]:
    """The lines that some renderer may take for part of a table: from above a row of dashes to a blank line."""
    rows: set[int] = set()
    for at, line in enumerate(lines):
        if ("-" in line and not line.strip(" \t>|:-")) or (at - 1 in rows and line.strip(" \t")):
            rows |= {at - 1, at}
    return rows


def item(text: str) -> str:
    """Text that opens a line, such as a list item's."""
    return _HEADING.sub(r"\1\\\2", inline(text))


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


class _Shape(NamedTuple):
    """A heading, a rule or code, which ends before the line `end`."""

    tag: str
    end: int
    text: str
    info: str


@cache
def block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])


def _shapes(text: str) -> dict[int, _Shape]:
    """Return the text's headings, rules and code blocks, by the line that each starts on."""
    tokens = block_parser().parse(text) if _MAY_HAVE_SHAPES.search(text) else []
    return {
        token.map[0]: _Shape(token.tag, token.map[1], tokens[at + token.nesting].content, token.info)
        for at, token in enumerate(tokens)
        if token.map and token.type in ("heading_open", "hr", "fence", "code_block")
    }


def _lifted(lines: list[str], info: str) -> list[str]:
    language, rest = _LANGUAGE.findall(info)[0]
    text = "\n".join([rest.strip(), *lines] if rest.strip() else lines)
    return ["", fenced(text, "text" if language.lower() in _DRAWN_LANGUAGES else language), ""]


def _heading(line: str, title: str, level: int) -> list[str]:
    nesting = _NESTING.findall(line)[0]
    if level <= 6:
        return [f"{nesting}{'#' * level} {inline(title)}".rstrip()]
    gap = re.sub("[^>]", " ", nesting).rstrip()
    return [gap, f"{nesting}**{inline(title)}**", gap] if title else [gap]


def block(text: str, below: int = 3) -> str:
    """Paragraphs, lists and code. Every fence is closed, and the text's headings rank under one of level `below`.

    The parser only says what was meant. Each line is made safe by itself, so a renderer may disagree with it.
    """
    text = clean(text).strip("\n")
    shapes = _shapes(text)
    levels = sorted({each.tag for each in shapes.values()} - {"hr", "code"})
    output: list[str] = []
    lines, done = enumerate(text.split("\n")), 0
    rows = _table_rows(text.split("\n")) if "|" in text else set()
    for at, line in lines:
        if at < done:
            continue
        if opening := _FENCE.match(line):
            indent, fence, info = opening.groups()
            inside = []
            for _, inner in lines:
                if inner.strip().startswith(fence) and not inner.strip().strip(fence[0]):
                    break
                inside.append(inner.removeprefix(indent))
            output += _lifted(inside, info)
        elif (shape := shapes.get(at)) is None:
            output.append(_HEADING.sub(r"\1\\\2", _prose(line, _in_a_row if at in rows else str)))
        elif shape.tag == "hr":
            # Dashes would make a heading of the line above.
            output.append(line.replace("-", "*"))
        else:
            done = shape.end
            if shape.tag == "code":
                output += _lifted([shape.text], shape.info)
            else:
                output += _heading(line, shape.text, below + 1 + levels.index(shape.tag))
    return "\n".join(output).strip("\n")


def labelled(label: str, text: str) -> str:
    """Return `text` as a block after the Markdown `label`, on the same line if it opens with plain prose."""
    body = block(text)
    return label + (" · " if _OPENS_A_PARAGRAPH.match(body) else "\n\n") + body


def quoted(parts: Sequence[str]) -> str:
    """Join Markdown blocks into one block quote."""
    return "\n".join(f"> {each}" if each else ">" for each in "\n\n".join(parts).split("\n"))


class Code(str):
    """A piece of a line that is shown letter for letter."""

    __slots__ = ()


def code(text: str) -> str:
    """A code span, for anywhere but a table."""
    text = one_line(text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    # GitHub sees no span past 80 backticks.
    if not text or len(ticks) > 80:
        return _escape(text)
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 else f"`{text}`"


def _flat(text: str) -> str:
    return re.sub(r"\s+", " ", clean(text))


def spliced(pieces: Sequence[str]) -> str:
    """Words and `Code`, for the middle of a line."""
    return "".join(code(each) if isinstance(each, Code) else _prose(_flat(each)) for each in pieces)


def folded(summary: Sequence[str], parts: Sequence[str]) -> str:
    """Return a `<details>` of Markdown blocks. GitHub reads no Markdown in its summary, or next to the tags."""
    pieces = ((each, html.escape(_flat(each), quote=False)) for each in summary)
    title = "".join(f"<code>{text}</code>" if isinstance(each, Code) else text for each, text in pieces)
    return "\n\n".join([f"<details>\n<summary>{title}</summary>", *parts, "</details>"])
