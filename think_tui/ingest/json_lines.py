"""The records of a JSON Lines file, from any offset and in bounded memory, however an editor saved it."""

import codecs
import hashlib
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec

from think_tui.errors import LimitExceeded, Refusal
from think_tui.ingest.long_lines import Shrinker
from think_tui.text.limits import FILE_BYTES, MESSAGE_BYTES, MESSAGE_TOO_LONG, parse_json
from think_tui.text.log_files import CompressionError, open_bytes

# A multiple of four, the widest character.
WHOLE_LINE_BYTES = MESSAGE_BYTES + 4
RAW_LINE_BYTES = 512 << 20
SHRUNK_LINE_BYTES = 16 << 20
_PIECE_BYTES = 1 << 18
_SEAL_BYTES = 256
_decode = msgspec.json.Decoder().decode


class LogRecord(NamedTuple):
    """One line's value, or a `fault` that names the line and the cause. `end` is the offset to resume from."""

    value: Any
    end: int
    fault: str | None


class _RawLine(NamedTuple):
    """One line as read. `content` is UTF-8 if the file's encoding was valid, and `size` is its length in the file."""

    content: bytes
    size: int
    is_ended: bool
    fault: str | None = None
    is_cut: bool = False


def read_records(path: Path, start: int = 0, is_live: bool = False, is_strict: bool = False) -> Iterator[LogRecord]:
    """Yield the records from that offset. With `is_live`, a last line that has no end yet is left unread.

    A client's log is mended where it can be: long texts are cut, and bytes that are not text are replaced. With
    `is_strict`, such a line is refused instead. Damage that ends the file is the last record, with `end` before it.
    """
    return (record for _, record in numbered_records(path, start, is_live, is_strict))


def numbered_records(
    path: Path, start: int = 0, is_live: bool = False, is_strict: bool = False
) -> Iterator[tuple[int, LogRecord]]:
    """Yield what `read_records` does, each with its line, counted from `start`."""
    end, number = start, 0
    lines_before = cache(lambda: _count_lines(path, start))

    def fault(line: int, cause: str) -> tuple[int, LogRecord]:
        return line, LogRecord(None, end, f"line {lines_before() + line} {cause}")

    try:
        for number, line in enumerate(_lines(path, start), 1):
            if is_live and not line.is_ended:
                return
            if end + line.size > FILE_BYTES and path.suffix == ".zst":
                yield fault(number, "cannot be read: the compressed file holds more than the limit of 1 GiB")
                return
            try:
                value = _strict_value(line, number) if is_strict else _value(line)
            except _BadLine as error:
                # A writer may yet complete a last line that is torn.
                end += line.size if line.is_ended else 0
                if error.args:
                    yield fault(number, error.args[0])
            else:
                end += line.size
                yield number, LogRecord(value, end, None)
    except EOFError:
        if not is_live:
            yield fault(number + 1, "cannot be read: the compressed file is cut short")
    except CompressionError as error:
        yield fault(number + 1, f"cannot be read: the compressed file is corrupt ({str(error).rpartition(': ')[2]})")


def opening_lines(path: Path) -> list[str]:
    """Return the first two lines that are not blank, stripped, or none if they cannot be read."""
    with suppress(EOFError, CompressionError):
        texts = (line.content.decode(errors="replace").lstrip("\ufeff").strip() for line in _lines(path, 0))
        return list(islice(filter(None, texts), 2))
    return []


def seal(path: Path, offset: int) -> str:
    """Return a text that changes if what lies before `offset` is rewritten."""
    if path.suffix == ".zst":
        # A compressed file is written once, so its size will do.
        return str(path.stat().st_size)
    with _open(path, max(0, offset - _SEAL_BYTES)) as file:
        return hashlib.blake2b(file.read(min(offset, _SEAL_BYTES)), digest_size=8).hexdigest()


class _BadLine(Exception):
    """A line holds no value. The argument says why, unless the line is merely blank."""


def _value(line: _RawLine) -> Any:
    if line.fault:
        raise _BadLine(line.fault)
    try:
        return _decode(line.content)
    except (ValueError, RecursionError, msgspec.DecodeError):
        # Clients also write what only the slower parser takes, such as half a surrogate pair.
        return _parsed(line, json.loads, line.content.decode(errors="replace"))


def _strict_value(line: _RawLine, number: int) -> Any:
    if line.is_cut or len(line.content) > MESSAGE_BYTES:
        raise LimitExceeded(f"line {number} is {MESSAGE_TOO_LONG}")
    try:
        return _parsed(line, parse_json, line.content.decode())
    except UnicodeError:
        raise Refusal(f"line {number} is not UTF-8 text; save the file as UTF-8") from None
    except LimitExceeded as error:
        raise LimitExceeded(f"line {number} is {error}") from None


def _parsed(line: _RawLine, parse: Callable[[str], Any], text: str) -> Any:
    text = text.lstrip("\ufeff")
    if not text.strip():
        raise _BadLine
    try:
        return parse(text)
    except RecursionError:
        raise _BadLine("is nested too deeply") from None
    except LimitExceeded:
        raise
    except ValueError as error:
        torn = "" if line.is_ended else "; the file ends in the middle of it"
        raise _BadLine(f"is not valid JSON ({getattr(error, 'msg', 'a number is too long')}){torn}") from None


def _open(path: Path, offset: int) -> IO[bytes]:
    file = open_bytes(path)
    try:
        file.seek(offset)
    except BaseException:
        file.close()
        raise
    return file


def _encoding_and_line_end(path: Path) -> tuple[str, str]:
    """Return how the file was saved. The encoding has its byte order spelled out, so that it holds from any offset."""
    head = b""
    # Damage is reported later, when its line is read.
    with suppress(EOFError, CompressionError), _open(path, 0) as file:
        head = file.readline(WHOLE_LINE_BYTES)
        # The line's last character may be wider than the byte at which that stopped.
        head += file.read(3)
    encoding = json.detect_encoding(head).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if head.startswith(codecs.BOM_LE) else "-be"
    text = head.decode(encoding, "replace") if b"\r" in head else ""
    return encoding, "\r" if "\r" in text[:-1] and "\n" not in text else "\n"


def _lines(path: Path, start: int) -> Iterator[_RawLine]:
    encoding, line_end = _encoding_and_line_end(path)
    newline, is_usual = line_end.encode(encoding), (encoding, line_end) == ("utf-8", "\n")
    with _open(path, start) as file:
        readline = file.readline if is_usual else _decoding_readline(file, encoding, line_end)
        while raw := readline(WHOLE_LINE_BYTES):
            is_ended = raw.endswith(newline)
            if not is_ended and len(raw) >= WHOLE_LINE_BYTES:
                line = _long_line(raw, readline, encoding, newline)
            else:
                line = _RawLine(raw if encoding == "utf-8" else raw.decode(encoding).encode(), len(raw), is_ended)
            yield line
            # What a writer adds from here on is the rest of this line, and no line of its own.
            if not line.is_ended:
                return


def _decoding_readline(file: IO[bytes], encoding: str, line_end: str) -> Callable[[int], bytes]:
    """Return a `readline` that goes by characters. In UTF-16 the byte of a line end is also half of many others."""
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    text = io.TextIOWrapper(file, encoding, errors, newline=line_end)
    width = len(line_end.encode(encoding))
    return lambda size: text.readline(size // width).encode(encoding, errors)


def _long_line(raw: bytes, readline: Callable[[int], bytes], encoding: str, newline: bytes) -> _RawLine:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    shrinker, size, is_ended, fault = Shrinker(), 0, False, None
    # Only a compressed file can exceed this size.
    while raw and size <= FILE_BYTES:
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
    return _RawLine(b"" if fault else shrinker.finish().encode(), size, is_ended, fault, is_cut=True)


def _count_lines(path: Path, offset: int) -> int:
    """Return how many lines lie before the offset."""
    count = 0
    with suppress(EOFError, CompressionError), _open(path, 0) as file:
        encoding, line_end = _encoding_and_line_end(path)
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        while piece := file.read(min(offset, _PIECE_BYTES)):
            count += decoder.decode(piece).count(line_end)
            offset -= len(piece)
    return count
