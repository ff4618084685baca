"""The records of a JSON Lines log, from any offset and in bounded memory."""

import codecs
import hashlib
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from think_tui.following.compressed import CutShort, Unreadable, open_compressed
from think_tui.following.long_lines import Shrinker

WHOLE_LINE_BYTES = 4 << 20
RAW_LINE_BYTES = 512 << 20
SHRUNK_LINE_BYTES = 16 << 20
_PIECE_BYTES = 1 << 18
_SEAL_BYTES = 256


class LogRecord(NamedTuple):
    """`end` is the offset to resume from. A `fault` names the line and the cause, and `value` is then None."""

    value: Any
    end: int
    fault: str | None


class _Line(NamedTuple):
    text: str
    size: int
    is_ended: bool
    fault: str | None = None


def read_records(path: Path, start: int = 0, is_live: bool = False) -> Iterator[LogRecord]:
    """With `is_live`, a last line that has no end yet is left unread.

    Damage to a compressed file is the last record, and its `end` does not move past the damage.
    """
    end, lines = start, 0
    lines_before: int | None = None

    def fault(number: int, cause: str) -> LogRecord:
        nonlocal lines_before
        if lines_before is None:
            lines_before = _count_lines(path, start)
        return LogRecord(None, end, f"line {lines_before + number} {cause}")

    try:
        for text, size, is_ended, cause in _lines(path, start):
            if is_live and not is_ended:
                return
            end += size
            lines += 1
            if cause:
                yield fault(lines, cause)
                continue
            text = text.lstrip("\ufeff")
            try:
                value = json.loads(text)
            except RecursionError:
                yield fault(lines, "is nested too deeply")
            except ValueError as error:
                if text.strip():
                    torn = "" if is_ended else "; the file ends in the middle of it"
                    yield fault(lines, f"is not valid JSON ({getattr(error, 'msg', 'a number is too long')}){torn}")
            else:
                yield LogRecord(value, end, None)
    except Unreadable as error:
        if not (is_live and isinstance(error, CutShort)):
            yield fault(lines + 1, f"cannot be read: {error}")


def seal(path: Path, offset: int) -> str:
    """A hash of the bytes just before `offset`, which changes if the file is rewritten."""
    before = b""
    with _open(path, max(0, offset - _SEAL_BYTES)) as file, suppress(Unreadable):
        before = file.read(min(offset, _SEAL_BYTES))
    return hashlib.blake2b(before, digest_size=8).hexdigest()


def _open(path: Path, offset: int) -> IO[bytes]:
    if path.suffix == ".zst":
        return open_compressed(path, offset)
    file = path.open("rb", buffering=1 << 16)
    file.seek(offset)
    return file


def _encoding(path: Path) -> str:
    """With its byte order spelled out, so that it holds from any offset."""
    with _open(path, 0) as file:
        head = file.read(4)
    encoding = json.detect_encoding(head).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if head.startswith(codecs.BOM_LE) else "-be")
    return encoding


def _lines(path: Path, start: int) -> Iterator[tuple[str, int, bool, str | None]]:
    encoding = _encoding(path)
    newline = "\n".encode(encoding)
    with _open(path, start) as file:
        readline = file.readline if encoding == "utf-8" else _wide_readline(file, encoding)
        while raw := readline(WHOLE_LINE_BYTES):
            if (is_ended := raw.endswith(newline)) or len(raw) < WHOLE_LINE_BYTES:
                yield raw.decode(encoding, "replace"), len(raw), is_ended, None
            else:
                line = _long_line(raw, readline, encoding)
                is_ended = line.is_ended
                yield line
            # What a writer adds from here on is the rest of this line, and no line of its own.
            if not is_ended:
                return


def _wide_readline(file: IO[bytes], encoding: str) -> Callable[[int], bytes]:
    """In UTF-16 the byte of a line end is also half of many other characters."""
    text = io.TextIOWrapper(file, encoding, "replace", newline="\n")
    width = len("\n".encode(encoding))
    return lambda size: text.readline(size // width).encode(encoding)


def _long_line(raw: bytes, readline: Callable[[int], bytes], encoding: str) -> _Line:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    newline = "\n".encode(encoding)
    shrinker, size, is_ended, fault = Shrinker(), 0, False, None
    while raw:
        size += len(raw)
        if size > RAW_LINE_BYTES:
            fault = fault or f"is longer than the limit of {RAW_LINE_BYTES >> 20} MiB"
        if not fault:
            for at in range(0, len(raw), _PIECE_BYTES):
                shrinker.add(decoder.decode(raw[at : at + _PIECE_BYTES]))
            if shrinker.size > SHRUNK_LINE_BYTES:
                fault = f"is longer than the limit of {SHRUNK_LINE_BYTES >> 20} MiB, even with its long texts cut"
        is_ended = raw.endswith(newline)
        raw = b"" if is_ended else readline(_PIECE_BYTES)
    return _Line("" if fault else shrinker.finish(), size, is_ended, fault)


def _count_lines(path: Path, offset: int) -> int:
    count = 0
    with suppress(Unreadable), _open(path, 0) as file:
        decoder = codecs.getincrementaldecoder(_encoding(path))("replace")
        while piece := file.read(min(offset, _PIECE_BYTES)):
            count += decoder.decode(piece).count("\n")
            offset -= len(piece)
    return count
