"""The SDK's replies to opening requests, a file for each. Whatever is wrong with a file only makes it a miss."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from importlib.machinery import PathFinder
from pathlib import Path

from think_tui.config.home import make_folder, write_atomically
from think_tui.errors import StoreError
from think_tui.mcp.server.opening import OpeningRequest

_OUR_CODE = str(Path(__file__).parents[2])
_LIBRARIES = ("mcp", "mcp_types", "pydantic", "pydantic_core")
_MOST_FILES = 100


class ReplyCache:
    """The cached replies for one version of the code, config and prompts. Raises if the config is broken.

    Make it before the server is imported, so that it notices an edit in between.
    """

    def __init__(self, home: Path, sets: str) -> None:
        self._home = home
        self._folder = home / "cache"
        self._sets = sets
        self._stamps = self._code, self._config, self._prompts = self._stamp_all()
        self._stages = self._read_stages()

    def reply_to(self, request: OpeningRequest) -> bytes | None:
        rest = _read(self._path_of(request))
        return rest and request.head.encode() + rest

    def keep(self, request: OpeningRequest, reply: str) -> None:
        """Cache the SDK's reply to that request, unless it is an error."""
        if reply.startswith(request.head) and self.reply_to(request) != reply.encode():
            self._save_aside(self._path_of(request), reply.removeprefix(request.head).encode())

    def _read_stages(self) -> bytes:
        """The `stages` setting, the only one that a list shows. It is cached too, as parsing the config is slow."""
        if stages := _read(path := self._path("config", self._config)):
            return stages
        from think_tui.config.loading import load_settings

        self._save_aside(path, stages := ascii(load_settings(self._home).stages).encode())
        return stages

    def _save_aside(self, path: Path, content: bytes) -> None:
        """Write a cache file on another thread, so that the client's next request does not wait for a sync."""
        threading.Thread(target=self._save, args=(path, content)).start()

    def _save(self, path: Path, content: bytes) -> None:
        if self._stamps != self._stamp_all():
            return
        with suppress(OSError, StoreError):
            make_folder(self._folder.parent)
            make_folder(self._folder)
            write_atomically(path, _check(path, content) + b"\n" + content)
            for old in sorted(self._files(), key=_written_at)[:-_MOST_FILES]:
                old.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        """The cache's own files, with any drafts. The home may be a folder that already had a `cache` of its own."""
        return [path for kind in ("reply", "config") for path in self._folder.glob(f"*{kind}-{'[0-9a-f]' * 32}*")]

    def _path_of(self, request: OpeningRequest) -> Path:
        prompts = self._prompts if request.method == "prompts/list" else None
        return self._path("reply", self._sets, self._stages, prompts, request.key)

    def _path(self, kind: str, *key: object) -> Path:
        return self._folder / f"{kind}-{_digest(ascii((self._code, *key)).encode())}"

    def _stamp_all(self) -> tuple[str, object, object]:
        code = _digest(ascii((sys.version, *_libraries(), *_stamps(_OUR_CODE))).encode())
        prompts: list[Path] = []
        with suppress(OSError):
            prompts = sorted((self._home / "prompts").glob("*.md"))
        return code, _stamp(self._home / "config.toml"), [*map(_stamp, prompts)]


def _read(path: Path) -> bytes | None:
    try:
        check, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return content if check == _check(path, content) else None


def _written_at(path: Path) -> float:
    """The time of a file's last change, or 0 if another server has just removed it."""
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return 0


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


def _check(path: Path, content: bytes) -> bytes:
    return _digest(path.name.encode() + content).encode()


def _stamp(path: str | Path) -> object:
    try:
        status = os.stat(path)
    except OSError as error:
        return os.fspath(path), error.errno
    return os.fspath(path), status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns


def _stamps(package: str) -> Iterator[object]:
    for folder, folders, files in os.walk(package):
        folders[:] = sorted(each for each in folders if each != "__pycache__")
        yield from (_stamp(f"{folder}/{name}") for name in sorted(files))


def _libraries() -> Iterator[object]:
    """A stamp of each library's file and version. Folder names give the version, as `importlib.metadata` is slow."""
    for name in _LIBRARIES:
        if (spec := PathFinder.find_spec(name)) and spec.origin:
            installed = os.listdir(os.path.dirname(os.path.dirname(spec.origin)))
            yield _stamp(spec.origin), sorted(each for each in installed if each.startswith(f"{name}-"))
