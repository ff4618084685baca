"""A client's configuration file: read with care, and written atomically with a backup."""

import codecs
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit

from think_tui.clients import jsonc
from think_tui.domain.errors import ThinkError
from think_tui.formats.lines import decode, encoding_of
from think_tui.store.home import write_atomically

KeyPath = Sequence[str | int]
BACKUP_SUFFIX = ".think-tui.bak"


class TextFile:
    """Changes go to `text`, and reach the disk in `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_backed_up = False
        self.reload()

    def reload(self) -> None:
        try:
            self._bytes = self.path.read_bytes() if self.path.exists() else None
            self.text = self._saved_text = decode(self._bytes or b"")
            self.check()
        except OSError as error:
            raise ThinkError(f"Cannot read {self.path}: {error.strerror}.") from error
        except (ValueError, RecursionError) as error:
            raise self.unusable(error) from error

    def check(self) -> None:
        """Raise ValueError if `text` is not what such a file may hold."""

    def unusable(self, error: Exception) -> ThinkError:
        return ThinkError(f"{self.path} cannot be parsed ({error}), and was left alone. Mend it and try again.")

    @property
    def is_changed(self) -> bool:
        return self.text != self._saved_text

    def back_up(self) -> None:
        if self._bytes is not None and not self._is_backed_up:
            write_atomically(self.path.with_name(self.path.name + BACKUP_SUFFIX), self._bytes)
        self._is_backed_up = True

    def save(self, is_secret: bool = False) -> None:
        if not self.is_changed:
            return
        self.check()
        old = self._bytes or b""
        encoding = encoding_of(old)
        if encoding == "utf-8-sig" and not old.startswith(codecs.BOM_UTF8):
            encoding = "utf-8"
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.back_up()
            mode = self.path.stat().st_mode & 0o777 if self.path.exists() and not is_secret else 0o600
            # Through any symbolic link, so that a dotfiles repository stays linked.
            write_atomically(self.path.resolve(), self.text.encode(encoding), mode)
        except OSError as error:
            raise ThinkError(f"Cannot write {self.path}: {error.strerror}.") from error
        self._saved_text = self.text


class ConfigFile(TextFile):
    """JSON with comments, or TOML."""

    def check(self) -> None:
        self._parsed()

    def get(self, path: KeyPath) -> Any:
        value: Any = self._parsed()
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def set(self, path: KeyPath, value: Any) -> None:
        if self.get(path) == value:
            return
        try:
            self.text = (
                self._set_toml(path, value) if self.path.suffix == ".toml" else jsonc.assign(self.text, path, value)
            )
        except (ValueError, TypeError, AttributeError) as error:
            raise self.unusable(error) from error

    def remove(self, path: KeyPath) -> None:
        if self.path.suffix != ".toml":
            self.text = jsonc.remove(self.text, path)
            return
        document = tomlkit.parse(self.text)
        tables: Any = document[str(path[0])]
        # tomlkit counts the comments after a table as its own, though they belong to what follows.
        body = tables[path[1]].as_string().splitlines(keepends=True)
        trailing: list[str] = []
        while body and (not body[-1].strip() or body[-1].lstrip().startswith("#")):
            trailing.insert(0, body.pop())
        del tables[path[1]]
        shorter = tomlkit.dumps(document)
        if comments := "".join(trailing).lstrip():
            differs = next(
                (at for at, pair in enumerate(zip(self.text, shorter, strict=False)) if pair[0] != pair[1]),
                len(shorter),
            )
            place = shorter.rfind("\n", 0, differs) + 1
            shorter = shorter[:place] + comments + shorter[place:]
        self.text = (
            shorter.rstrip("\r\n") + self.text[len(self.text.rstrip("\r\n")) :][:2].replace("\n\n", "\n")
            if shorter.strip()
            else ""
        )

    def _parsed(self) -> dict[str, Any]:
        return tomllib.loads(self.text) if self.path.suffix == ".toml" else jsonc.parse(self.text)

    def _set_toml(self, path: KeyPath, value: dict[str, Any]) -> str:
        document = tomlkit.parse(self.text)
        tables = document.setdefault(str(path[0]), tomlkit.table(is_super_table=True))
        if path[1] not in tables:
            tables[path[1]] = value
            return tomlkit.dumps(document)
        table = tables[path[1]]
        for key in [key for key in table if key not in value]:
            del table[key]
        for key, each in value.items():
            if key not in table or table[key] != each:
                table[key] = each
        return tomlkit.dumps(document)
