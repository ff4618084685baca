"""Putting other people's text into Markdown so that it cannot reach outside its own place."""

import re

from think_tui.text.display import clean, one_line

_FENCE = re.compile(r"^(\s*)(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#.-]*)")
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)([^\n]{1,2000}?)(?<!`)\1(?!`)")
_LIVE = re.compile(r"[\\`<]|&(?=#?\w+;)|(?<=\])[(:]|~(?=~~)")
_HEADING = re.compile(r"^((?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t]))*[ \t]*)(#|[=-](?=[=-]*[ \t]*$))")
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
_DRAWN_LANGUAGES = ("mermaid", "math", "geojson", "topojson", "stl")


def _escape(text: str) -> str:
    return _LIVE.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), text)


def _prose(line: str) -> str:
    """Keep code spans, lists and emphasis. Disarm HTML, entities, links, images and stray backticks."""
    pieces, done = [], 0
    for span in _CODE_SPAN.finditer(line):
        # Renderers disagree on a span that holds a table's bar or ends a bare URL, so there it is not trusted.
        after_url = re.search(r"(?:://|www\.)\S*$", line[max(0, span.start() - 500) : span.start()])
        if "|" not in span[2] and not after_url:
            pieces += [_escape(line[done : span.start()]), span[0]]
            done = span.end()
    return "".join([*pieces, _escape(line[done:])])


def inline(text: str) -> str:
    """Text for a heading or for the middle of a line."""
    return _prose(one_line(text))


def cell(text: str) -> str:
    return inline(text).replace("|", "\\|")


def item(text: str) -> str:
    """Text that opens a line, such as a list item's."""
    return _HEADING.sub(r"\1\\\2", inline(text))


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


def block(text: str) -> str:
    """Paragraphs, lists and code. Every fence is closed, and nothing becomes a heading."""
    output: list[str] = []
    lines = iter(clean(text).strip("\n").split("\n"))
    for line in lines:
        if not (opening := _FENCE.match(line)):
            output.append(_HEADING.sub(r"\1\\\2", _prose(line)))
            continue
        indent, fence, language = opening.groups()
        code = [rest] if (rest := line[opening.end() :].strip()) else []
        for inner in lines:
            if inner.strip().startswith(fence) and not inner.strip().strip(fence[0]):
                break
            code.append(inner.removeprefix(indent))
        output += ["", fenced("\n".join(code), "text" if language.lower() in _DRAWN_LANGUAGES else language), ""]
    return "\n".join(output).strip("\n")
