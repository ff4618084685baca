"""Code as lines of tokens, in the few kinds that the screen and the page colour."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

# Each piece of a line with its kind: comment, keyword, literal, builtin, name, or none.
TokenLine = list[tuple[str, str]]

_LEXERS = {"yml": "yaml", "mjs": "js", "cjs": "js", "mts": "ts", "h": "c", "hpp": "cpp", "cc": "cpp", "pyi": "py"}
_UNHIGHLIGHTED = ("md", "txt", "rst")
# Lexers are regular expressions, and some crawl on a minified line.
_LONGEST_LINE = 500
_KINDS: dict[tuple[str, ...], str] = {
    ("Comment",): "comment",
    ("Keyword",): "keyword",
    ("Keyword", "Type"): "builtin",
    ("Operator", "Word"): "keyword",
    ("Literal",): "literal",
    ("Literal", "Number"): "builtin",
    ("Name", "Builtin"): "builtin",
    **{("Name", kind): "name" for kind in ("Function", "Class", "Decorator", "Tag")},
}


def highlighted(name: str, code: Sequence[str]) -> list[TokenLine]:
    """Return the lines' tokens, or nothing if they cannot be told. `name` is a file's path, or a language."""
    if any(len(text) > _LONGEST_LINE for text in code):
        return []
    if (lex := _lexer(name.rpartition("/")[2].rpartition(".")[2].lower())) is None:
        return []
    lines: list[TokenLine] = [[]]
    for token, text in lex("\n".join(code) + "\n"):
        kind = _KINDS.get(token[:2]) or _KINDS.get(token[:1], "")
        for at, part in enumerate(text.split("\n")):
            lines += [[]] if at else []
            lines[-1] += [(kind, part)] if part else []
    return lines[: len(code)]


def highlighted_diff(path: str, signs: Sequence[str], code: Sequence[str]) -> dict[int, TokenLine]:
    """Return the tokens of a hunk's lines, by their places."""
    found: dict[int, TokenLine] = {}
    # Each side is lexed as the text that it was, so that a removed quote does not colour what is added.
    for side in ("-", "+") if "-" in signs else ("+",):
        places = [at for at, sign in enumerate(signs) if sign in (side, " ")]
        found.update(zip(places, highlighted(path, [code[at] for at in places]), strict=False))
    return found


@lru_cache(maxsize=64)
def _lexer(ending: str) -> Callable[[str], Iterable[tuple[tuple[str, ...], str]]] | None:
    # Imported on first use: the highlighter would delay the first paint.
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return (
            None
            if ending in _UNHIGHLIGHTED
            else get_lexer_by_name(_LEXERS.get(ending, ending), stripnl=False).get_tokens
        )
    except ClassNotFound:
        return None
