"""A model's Markdown, rendered so that nothing in it is dropped, decoded or made into a link."""

from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.syntax import Syntax
from rich.text import Text

from think_tui.text.display import clean
from think_tui.ui.render.styles import Styles

_MOST_TOKENS = 2500
_DEEPEST = 12
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["entity", "link", "image", "autolink", "reference", "escape", "lheading"])
)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self.text.plain, "bold")


class _CodeBlock(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        ground = console.get_style("code.ground").bgcolor
        code = str(self.text).rstrip()
        yield Syntax(
            code,
            self.lexer_name,
            theme=self.theme,
            word_wrap=True,
            padding=(0, 1),
            background_color=ground.name if ground else "default",
        )


class _LiteralMarkdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": _Heading,
        "fence": _CodeBlock,
        "code_block": _CodeBlock,
    }


def prose(text: str, styles: Styles) -> RenderableType:
    safe = clean(text).expandtabs(4)
    tokens = _PARSER.parse(safe)
    if not 0 < len(tokens) <= _MOST_TOKENS or max(token.level for token in tokens) > _DEEPEST:
        return Text(safe)
    for token in tokens:
        for child in token.children or ():
            # Models end lines where they mean them to end, and __init__ is a name, not emphasis.
            if child.type == "softbreak":
                child.type = "hardbreak"
            elif child.markup == "__":
                child.type, child.tag, child.nesting, child.content = "text", "", 0, "__"
    rendered = _LiteralMarkdown(
        "", "ansi_dark" if styles.is_ansi else "github-dark" if styles.is_dark else "default", hyperlinks=False
    )
    rendered.parsed = tokens
    return rendered
