"""A model's Markdown as HTML. Its own HTML, links and images stay text."""

from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from think_tui.export.page.code import code_block
from think_tui.export.page.markup import Html, join, tag
from think_tui.text.display import clean

_MOST_CHARS = 30_000
# At 20 levels the parser drops the rest of the text.
_DEEPEST = 18
_KEPT_TAGS = frozenset(
    ("p", "ul", "ol", "li", "blockquote", "table", "thead", "tbody", "tr", "th", "td", "em", "strong", "s")
)


def prose(text: str) -> Html:
    if len(text) > _MOST_CHARS:
        return verbatim(text)
    tokens = _parser().parse(clean(text))
    is_too_deep = any(each.level >= _DEEPEST for each in tokens)
    return verbatim(text) if is_too_deep else Html("".join(_pieces(tokens)))


def verbatim(text: str) -> Html:
    return tag("p.verbatim", text.strip("\n"))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # Without these rules, a link or an image is shown as it was typed.
    return parser.disable(["link", "image", "autolink", "reference"])


def _pieces(tokens: Sequence[Token]) -> Iterator[str]:
    """Yield each token's markup. No attribute comes from the text, but for the number at which a list starts."""
    for token in tokens:
        if token.type == "inline":
            yield from _pieces(token.children or ())
        elif token.type in ("fence", "code_block"):
            yield code_block(token.content, token.info.strip().partition(" ")[0])
        elif token.type == "code_inline":
            yield tag("code", token.content)
        elif token.type in ("softbreak", "hardbreak", "hr"):
            yield f"<{token.tag}>"
        elif token.type.startswith("heading"):
            # A real heading would rank with the page's own.
            yield '<p class="heading">' if token.nesting > 0 else "</p>"
        elif token.tag not in _KEPT_TAGS:
            yield join(token.content)
        elif start := token.attrs.get("start"):
            yield f'<ol start="{int(start)}">'
        elif not token.hidden:
            yield f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>"
