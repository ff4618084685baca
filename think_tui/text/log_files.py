"""Opening a log, which its client may have compressed."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from think_tui.errors import Refusal

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CompressionError = zstd.ZstdError


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], zstd.open(path)) if path.suffix == ".zst" else path.open("rb", buffering=1 << 16)


@contextmanager
def open_lines(path: Path) -> Iterator[IO[str]]:
    """Open a file of JSON lines as text. Damage that is met inside the block raises `Refusal`."""
    try:
        with open_bytes(path) as file:
            encoding = json.detect_encoding(file.read(4))
            file.seek(0)
            yield io.TextIOWrapper(file, encoding, "replace")
    except (EOFError, CompressionError):
        raise Refusal(f"{path} is a damaged compressed file.") from None
