"""Splitting a shell command into simple commands, in one pass. Nothing is expanded, and nothing is refused."""

import re
from dataclasses import dataclass, field

# Each closing mark is optional, so that an unclosed one runs to the end and no text is tried twice.
_INLINE_HEREDOC = r"""\$\(cat\ ++<<-?\ ?['"]?\w++['"]?\n(?:[^\n]*+\n)*?(?:\w++\n[ \t]*+\)|[^\n]*+\Z)"""
_SUBSTITUTION = r"[$<]\((?:[^()]++|\((?:[^()]++|\([^()]*+\)?)*+\)?)*+\)?"
_TOKEN = re.compile(
    rf"""(?P<blank>[^\S\n]++|\\\n|\#[^\n]*+)
    |(?P<redirect>\d{{0,2}}(?:<<<|<<-?|>>|>&|<&|>\|?|<(?!\())|&>>?)
    |(?P<operator>&&|\|\||\|&?|[;\n&()])
    |(?P<word>(?:[^\s'"\\;&|<>()`$]++|'[^']*+'?|"(?:[^"\\$]++|\\.?|{_INLINE_HEREDOC}|\$)*+"?
        |\\.?|`[^`]*+`?|{_INLINE_HEREDOC}|{_SUBSTITUTION}|\$)++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'?|"((?:[^"\\]++|\\.?)*+)"?|\\\n|\\(.)""", re.DOTALL)
_ESCAPED = re.compile(r'\\([\\"$`])')
_LINE = re.compile(r"([^\n]*)\n?")


@dataclass(slots=True)
class Segment:
    words: list[str] = field(default_factory=list)
    then: str = ""  # The operator that follows: && || | ; & or nothing.
    writes: bool = False


def split(command: str) -> list[Segment]:
    segments = [Segment()]
    heredocs: list[str] = []
    redirect = ""
    at = 0
    while token := _TOKEN.match(command, at):
        at, text, segment = token.end(), token[0], segments[-1]
        if token.lastgroup == "redirect":
            redirect = text.lstrip("0123456789")
        elif token.lastgroup == "word":
            word = _QUOTED.sub(_unquote, text)
            if not redirect:
                segment.words.append(word)
            elif redirect in ("<<", "<<-"):
                heredocs.append(word)
            elif ">" in redirect and word != "/dev/null" and not (redirect == ">&" and word in ("1", "2", "-")):
                segment.writes = True
            redirect = ""
        elif token.lastgroup == "operator":
            redirect = ""
            operator = {"\n": ";", "|&": "|", "(": "", ")": ""}.get(text, text)
            if segment.words or segment.writes:
                segment.then = operator
                segments.append(Segment())
            elif len(segments) > 1 and (text == ")" or not segments[-2].then or operator in ("|", "||", "&&")):
                segments[-2].then = operator
            if text == "\n":
                for delimiter in heredocs:
                    at = _after_heredoc(command, at, delimiter)
                heredocs.clear()
    if not (segments[-1].words or segments[-1].writes):
        segments.pop()
    if segments and segments[-1].then != "&":
        segments[-1].then = ""
    return segments


def _unquote(quoted: re.Match[str]) -> str:
    return _ESCAPED.sub(r"\1", quoted[2]) if quoted[2] else quoted[1] or quoted[3] or ""


def _after_heredoc(command: str, start: int, delimiter: str) -> int:
    ends = (line.end() for line in _LINE.finditer(command, start) if line[1].strip() == delimiter)
    return next(ends, len(command))
