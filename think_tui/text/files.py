"""Reading text files a line at a time, in bounded memory, however an editor saved them."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from think_tui.errors import LimitExceeded, Refusal
from think_tui.text.limits import MESSAGE_BYTES, MESSAGE_TOO_LONG, check_json_shape, parse_json

_CHUNK = 1 << 16


class Line(NamedTuple):
    """`text` is None for a line past the limit. `end` is about where it ends in the file, in bytes."""

    number: int
    text: str | None
    end: int

    def json(self) -> Any:
        """Raises `Refusal`, naming this line and what is wrong with it."""
        if self.text is None:
            raise LimitExceeded(f"line {self.number} is {MESSAGE_TOO_LONG}")
        try:
            return parse_json(self.text)
        except LimitExceeded as error:
            raise LimitExceeded(f"line {self.number} is {error}") from None
        except ValueError as error:
            cause = getattr(error, "msg", "a number is too long")
            torn = "" if self.text.endswith("\n") else "; the file ends in the middle of it"
            raise Refusal(f"line {self.number} is not valid JSON ({cause}){torn}") from None


def decode(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeError as error:
        line = content[: getattr(error, "start", 0)].count(b"\n") + 1
        raise Refusal(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def skip_line(file: IO[Any]) -> bool:
    """Read past the rest of a line. Returns whether its end was found."""
    while piece := file.readline(_CHUNK):
        if piece[-1:] in ("\n", b"\n"):
            return True
    return False


def read_lines(path: Path, strict: bool = True) -> Iterator[Line]:
    """The lines that are not blank. Unless `strict`, bytes that are not text become replacement characters."""
    with path.open("rb") as raw:
        encoding = json.detect_encoding(raw.peek(4))
        errors = "surrogateescape" if strict and encoding.startswith("utf-8") else "replace"
        file = io.TextIOWrapper(raw, encoding, errors)
        number = 0
        while text := file.readline(MESSAGE_BYTES + 1):
            number += 1
            try:
                size = len(text.encode())
            except UnicodeError:
                raise Refusal(f"line {number} is not UTF-8 text; save the file as UTF-8") from None
            if size > MESSAGE_BYTES:
                yield Line(number, None, raw.tell())
                if not text.endswith("\n"):
                    skip_line(file)
            elif not text.isspace():
                yield Line(number, text.lstrip("\ufeff"), raw.tell())


def has_cr_line_ends(path: Path) -> bool:
    with path.open("rb") as raw:
        file = io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), "replace", newline="")
        return file.readline(MESSAGE_BYTES).endswith("\r")


def read_document(path: Path) -> Any:
    """A file that holds one JSON value, over any number of lines."""
    pieces, last = [], 0
    for line in read_lines(path):
        if line.text is None:
            raise LimitExceeded(f"line {line.number} is {MESSAGE_TOO_LONG}")
        pieces.append("\n" * (line.number - last - 1) + line.text)
        last = line.number
    source = "".join(pieces)
    del pieces
    try:
        check_json_shape(source, most_values=None)
        return json.loads(source)
    except LimitExceeded as error:
        raise LimitExceeded(f"the file is {error}") from None
    except ValueError as error:
        where, cause = getattr(error, "lineno", 1), getattr(error, "msg", "a number is too long")
        raise Refusal(f"line {where} is not valid JSON ({cause})") from None
