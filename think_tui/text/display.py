"""Making other people's text safe to show, and short enough to list."""

import re
from collections.abc import Iterable

BIDI = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_BREAK = re.compile("\r\n?|[\u2028\u2029\x85]")
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_INVISIBLE = re.compile(f"[{BIDI}\ufeff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_BLOCK_MARK = re.compile(r"^[ \t]*(?:(?:```|~~~)[\w+-]*[ \t]*$|[-*_=]{3,}[ \t]*$|(?:#{1,6} |>+ ?|[-*+] )+)", re.M)
_INLINE_MARK = re.compile(
    r"`+([^`\n]+)`+|\*\*(?=\S)(.+?)\*\*|~~(.+?)~~|(?<![\w*])\*(?=\S)([^*\n]+)\*(?![\w*])"
    r"|(?<![\w\]])\[([^\]\n]+)\]\((?:http|[\w.-]{0,80}/)[^)\s]*\)"
)
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!^\d)[.!?]+(?=\s|$)|[。！？।؟]|(?=\n)")
_HEADING = re.compile(r"^#{1,6} .*\w(?=\n)", re.M)
_TABLE = re.compile(r"(?<=\n)(?:\|.*\n?)+")
_PREVIEW_CHARS = 700


def mend(text: str) -> str:
    """Replace halves of surrogate pairs, which UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def clean(text: str) -> str:
    """Return text that cannot command a terminal or reorder what stands around it. Joiners stay."""
    if text.isascii() and text.isprintable():
        return text
    text = _INVISIBLE.sub("", COLOUR_CODE.sub("", _LINE_BREAK.sub("\n", text)))
    return _CONTROL.sub("\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def shorten(text: str, most: int) -> str:
    line = one_line(text[: most * 8])
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def lead_and_rest(text: str) -> tuple[str, str]:
    """The first sentence and the start of what follows, each on one line and without Markdown marks."""
    start = clean(text.lstrip()[:_PREVIEW_CHARS])
    plain = _INLINE_MARK.sub(lambda mark: mark[mark.lastindex or 0], _BLOCK_MARK.sub("", start)).strip() or start
    end = _SENTENCE_END.search(plain, 1)
    cut = end.end() if end else len(plain)
    return one_line(plain[:cut]), one_line(plain[cut:])


def opening_prose(text: str) -> str:
    """The start of a message as one line that reads on: a heading ends in a colon, and a table is left out."""
    start = text.lstrip()[:_PREVIEW_CHARS]
    return " ".join(lead_and_rest(_TABLE.sub("…\n", _HEADING.sub(r"\g<0>:", start)))).rstrip()


def first_sentence(text: str, most: int = 120) -> str:
    return shorten(lead_and_rest(text)[0], most)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def rounded(count: int) -> str:
    """Return a large count in a few characters, such as 12k or 3.4M."""
    if count >= 999_950_000:
        return f"{count / 1e9:.1f}B"
    return f"{count / 1e6:.1f}M" if count >= 999_500 else f"{count / 1e3:.0f}k" if count >= 1000 else str(count)


def listed(items: Iterable[object], most: int = 6) -> str:
    names = [shorten(str(item), 40) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def relative(path: str, directory: str | None) -> str:
    """The path from that directory, if it lies in it. Both may be of another system than ours."""
    start = (directory or "").rstrip("/\\")
    if start and path.startswith(start) and path[len(start) : len(start) + 1] in ("/", "\\"):
        return path[len(start) + 1 :]
    return path.removeprefix("./")
