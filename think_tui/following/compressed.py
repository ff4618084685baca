"""A Zstandard file, read as the bytes that it holds."""

import io
from collections.abc import Generator
from pathlib import Path
from typing import IO, Any

from think_tui.text.limits import FILE_BYTES

# Four bytes can hold 128 KiB, so this bounds what one step can make to 8 MiB. The library's own
# reader bounds that too, but takes a file that is cut short for a whole one.
_STEP_BYTES = 256


class Unreadable(Exception):
    """The file cannot be read past this point."""


class CutShort(Unreadable):
    pass


def open_compressed(path: Path, offset: int) -> IO[bytes]:
    """Reads from `offset`, in decompressed bytes, and raises `Unreadable` on reaching damage or the limit."""
    return io.BufferedReader(_Stream(_pieces(path, offset)), 1 << 16)


def _pieces(path: Path, offset: int) -> Generator[memoryview, None, None]:
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame, size, rest = None, 0, b""
    with path.open("rb") as file:
        while step := rest or file.read(_STEP_BYTES):
            frame = frame or decompressor.decompressobj()
            try:
                piece = memoryview(frame.decompress(step))
            except zstandard.ZstdError as error:
                raise Unreadable(f"the compressed file is corrupt ({str(error).rpartition(': ')[2]})") from None
            rest = b""
            if frame.eof:
                rest, frame = frame.unused_data, None
            if wanted := piece[max(0, offset - size) : FILE_BYTES - size]:
                yield wanted
            size += len(piece)
            if size > FILE_BYTES:
                raise Unreadable("the compressed file holds more than the limit of 1 GiB")
    if frame:
        raise CutShort("the compressed file is cut short")


class _Stream(io.RawIOBase):
    def __init__(self, pieces: Generator[memoryview, None, None]) -> None:
        self._pieces = pieces
        self._piece = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._piece or next(self._pieces, self._piece)
        size = min(len(buffer), len(piece))
        buffer[:size], self._piece = piece[:size], piece[size:]
        return size

    def close(self) -> None:
        self._pieces.close()
        super().close()
