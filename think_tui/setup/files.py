"""A client's configuration file: read with care, and written atomically with a backup."""

import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from think_tui.clients.client import Client
from think_tui.config.home import write_atomically
from think_tui.errors import Refusal, ThinkError
from think_tui.setup import jsonc, toml_keys, toml_tables
from think_tui.text.files import decode

KeyPath = Sequence[str | int]


def backup_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.think-tui.bak")


class TextFile:
    """A file whose changes go to `text`, and reach the disk in `save`."""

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
        except (Refusal, ValueError, RecursionError) as error:
            raise self.unusable(error) from error

    def check(self) -> None:
        """Raise ValueError if `text` is not what such a file may hold."""

    def unusable(self, error: Exception) -> ThinkError:
        return ThinkError(f"{self.path} cannot be parsed ({error}), and was left alone. Mend it and try again.")

    @property
    def encoding(self) -> str:
        return json.detect_encoding(self._bytes or b"")

    @property
    def is_changed(self) -> bool:
        return self.text != self._saved_text

    @property
    def is_empty(self) -> bool:
        return not self.text.strip()

    def pretend_saved(self) -> None:
        self.check()
        self._saved_text = self.text

    def back_up(self) -> None:
        if self._bytes is not None and not self._is_backed_up:
            write_atomically(backup_of(self.path), self._bytes)
        self._is_backed_up = True

    def save(self, is_secret: bool = False) -> None:
        if not self.is_changed:
            return
        self.check()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.back_up()
            mode = self.path.stat().st_mode & 0o777 if self.path.exists() and not is_secret else 0o600
            # Through any symbolic link, so that a dotfiles repository stays linked.
            write_atomically(self.path.resolve(), self.text.encode(self.encoding), mode)
        except OSError as error:
            raise ThinkError(f"Cannot write {self.path}: {error.strerror}.") from error
        self._saved_text = self.text

    def delete(self) -> None:
        try:
            self.back_up()
            self.path.unlink()
        except OSError as error:
            raise ThinkError(f"Cannot delete {self.path}: {error.strerror}.") from error
        self.reload()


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
            if self._is_toml:
                self.text = toml_tables.assign(self.text, str(path[0]), str(path[1]), value)
            else:
                self.text = jsonc.assign(self.text, path, value)
        except (ValueError, TypeError, AttributeError) as error:
            raise self.unusable(error) from error

    def remove(self, path: KeyPath) -> None:
        if self._is_toml:
            self.text = toml_tables.remove(self.text, str(path[0]), str(path[1]))
        else:
            self.text = jsonc.remove(self.text, path)

    def spelling(self, key: str) -> str | None:
        """A top-level value in the file's own language, if there is one."""
        if key not in (parsed := self._parsed()):
            return None
        try:
            return toml_keys.spelling(self.text, key) if self._is_toml else json.dumps(parsed[key])
        except ValueError as error:
            raise self.unusable(error) from error

    def spell(self, key: str, value: str | None) -> None:
        """Set a top-level value from its spelling or, given None, remove it."""
        try:
            if self._is_toml:
                self.text = toml_keys.spell(self.text, key, value)
            elif value is None:
                self.remove([key])
            else:
                self.text = jsonc.assign(self.text, [key], json.loads(value))
        except ValueError as error:
            raise self.unusable(error) from error

    @property
    def is_empty(self) -> bool:
        """A client's own program may leave a bare list of servers behind."""
        has_comment = "#" in self.text if self._is_toml else "/" in self.text
        return not has_comment and all(value == {} for value in self._parsed().values())

    @property
    def _is_toml(self) -> bool:
        return self.path.suffix == ".toml"

    def _parsed(self) -> dict[str, Any]:
        return tomllib.loads(self.text) if self._is_toml else jsonc.parse(self.text)


def check_is_readable(file: ConfigFile, client: Client) -> None:
    """Raise if the client ignores the file as it is. Mending it here would switch on settings that now lie unused."""
    refused = client.unreadable_forms(file.path)
    if "comments" in refused and (found := jsonc.first_extension(file.text)):
        what, line = found
        cause, remedy = f"line {line} has {what}", "Take out every comment and trailing comma"
    elif file.encoding.startswith("utf-8-sig") and "byte order mark" in refused:
        cause, remedy = "it starts with a byte order mark", "Save it as UTF-8 without one"
    elif not file.encoding.startswith("utf-8") and "UTF-16" in refused:
        cause, remedy = "it is not UTF-8", "Save it as UTF-8"
    else:
        return
    raise ThinkError(f"{client.title} ignores all of {file.path}, because {cause}. {remedy}, and try again.")
