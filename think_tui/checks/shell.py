"""Splitting a shell command into simple commands, in one pass. Nothing is expanded, and nothing is refused."""

import re
from collections.abc import Iterator

# Each closing mark is optional, so that an unclosed one runs to the end and no text is tried twice.
_INLINE_HEREDOC = r"""\$\(cat\ ++<<-?\ ?['"]?\w++['"]?\n(?:[^\n]*+\n)*?(?:\w++\n[ \t]*+\)|[^\n]*+\Z)"""
_NO_PARENTHESIS = r"""[^()'"]++|'[^'\n]*+'|"[^"\n]*+"|['"]"""
_SUBSTITUTION = rf"[$<>]\((?:{_NO_PARENTHESIS}|\((?:{_NO_PARENTHESIS}|\([^()]*+\)?)*+\)?)*+\)?"
# In these, a backslash can hide a quote, and a space or a `#` ends nothing.
_C_STRING = r"\$'(?:[^'\\]++|\\.?)*+'?"
_PARAMETER = r"\$\{[^}\n]*+\}?"
_TOKEN = re.compile(
    rf"""[^\S\n]*+(?:(?P<blank>\\\n|\#[^\n]*+)
    |(?P<redirect>\d{{0,2}}(?:<<<|<<-?|>>|>&|<&|>(?!\()\|?|<(?!\())|&>>?)
    |(?P<operator>&&|\|\||\|&?|[;\n&()])
    |(?P<word>(?:[^\s'"\\;&|<>()`$]++|'[^']*+'?|"(?:[^"\\$]++|\\.?|{_INLINE_HEREDOC}|{_SUBSTITUTION}|\$)*+"?
        |\\.?|`[^`]*+`?|{_INLINE_HEREDOC}|{_SUBSTITUTION}|{_C_STRING}|{_PARAMETER}|\$)++))""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'?|"((?:[^"\\]++|\\.?)*+)"?|\\\n|\\(.)|\$'((?:[^'\\]++|\\.?)*+)'?""", re.DOTALL)
_ESCAPED = re.compile(r'\\([\\"$`])')
_LINE = re.compile(r"([^\n]*)\n?")
_QUOTE_OR_SUBSTITUTION = re.compile(rf"""\\.|\$?'|"|`[^`]*+`?|{_INLINE_HEREDOC}|{_SUBSTITUTION}""", re.DOTALL)
# The operators that act as another one, or as none.
_OPERATORS = {"\n": ";", "|&": "|", "(": "", ")": ""}

# A start and an end in the command's text.
Span = tuple[int, int]


class Segment:
    """One simple command. It is no dataclass because the hook loads this, and `dataclasses` is slow to import."""

    __slots__ = ("comments", "depth", "inputs", "outputs", "spans", "substitutions", "then", "words")

    def __init__(self, words: list[str] | None = None, then: str = "") -> None:
        self.words = words or []
        # The operator that follows: && || | ; & or nothing.
        self.then = then
        # How many subshells it stands in.
        self.depth = 0
        # The files that its output is sent to.
        self.outputs: list[str] = []
        # Where each word lies; its here-documents and here-strings; the commands inside `$(…)` and backticks.
        self.spans: list[Span] = []
        self.inputs: list[Span] = []
        self.substitutions: list[Span] = []
        self.comments: list[Span] = []


def split(command: str) -> list[Segment]:
    segments = [Segment()]
    # Each with its delimiter, and whether the shell expands it.
    heredocs: list[tuple[Segment, str, bool]] = []
    redirect = ""
    at = depth = 0
    while token := _TOKEN.match(command, at):
        kind, segment = token.lastgroup or 0, segments[-1]
        text, span = token[kind], token.span(kind)
        at = span[1]
        if kind == "redirect":
            redirect = text.lstrip("0123456789")
        elif kind == "word":
            word, segment.depth = unquoted(text), depth
            if "(" in text or "`" in text:
                segment.substitutions += _substitutions(command, *span, has_quotes=True)
            if not redirect:
                segment.words.append(word)
                segment.spans.append(span)
            elif redirect in ("<<", "<<-"):
                heredocs.append((segment, word, word == text))
            elif redirect == "<<<":
                segment.inputs.append(span)
            elif ">" in redirect and word != "/dev/null" and not (redirect == ">&" and word in ("1", "2", "-")):
                segment.outputs.append(word)
            redirect = ""
        elif kind == "operator":
            redirect = ""
            depth += (text == "(") - (text == ")" and depth > 0)
            operator = _OPERATORS.get(text, text)
            if segment.words or segment.outputs or segment.inputs:
                segment.then = operator
                segments.append(Segment())
            elif len(segments) > 1 and (text == ")" or not segments[-2].then or operator in ("|", "||", "&&")):
                segments[-2].then = operator
            if text == "\n":
                for heredoc in heredocs:
                    at = _read_heredoc(command, at, *heredoc)
                heredocs.clear()
        elif text[0] == "#":
            segment.comments.append(span)
    last = segments[-1]
    if not (last.words or last.outputs or last.inputs or last.substitutions):
        segments.pop()
        for previous in segments[-1:]:
            previous.comments += last.comments
    if segments and segments[-1].then != "&":
        segments[-1].then = ""
    return segments


def unquoted(text: str) -> str:
    if not ("'" in text or '"' in text or "\\" in text):
        return text
    return _QUOTED.sub(_unquote, text)


def _unquote(quoted: re.Match[str]) -> str:
    if quoted[4]:
        return quoted[4].replace("\\n", "\n")
    return _ESCAPED.sub(r"\1", quoted[2]) if quoted[2] else quoted[1] or quoted[3] or ""


def _read_heredoc(command: str, start: int, owner: Segment, delimiter: str, is_expanded: bool) -> int:
    """Give the here-document that starts there to its owner. Returns where the command goes on."""
    closings = (line.span() for line in _LINE.finditer(command, start) if line[1].strip() == delimiter)
    end, after = next(closings, (len(command), len(command)))
    owner.inputs.append((start, end))
    if is_expanded:
        owner.substitutions += _substitutions(command, start, end, has_quotes=False)
    return after


def _substitutions(command: str, at: int, end: int, has_quotes: bool) -> Iterator[Span]:
    """The commands that the shell runs to make that text. Quotes mean nothing in a here-document."""
    is_double_quoted = not has_quotes
    while found := _QUOTE_OR_SUBSTITUTION.search(command, at, end):
        at, text = found.end(), found[0]
        if text == '"':
            is_double_quoted ^= has_quotes
        elif text in ("'", "$'"):
            quoted = None if is_double_quoted else _QUOTED.match(command, found.start(), end)
            at = quoted.end() if quoted else at
        elif text[0] == "`":
            yield found.start() + 1, at - (len(text) > 1 and text.endswith("`"))
        elif text[0] != "\\":
            yield found.start() + 2, at - text.endswith(")")
