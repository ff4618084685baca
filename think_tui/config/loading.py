"""Reading and checking `config.toml`."""

from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from think_tui.config.settings import Settings, Switch
from think_tui.errors import Refusal, ThinkError
from think_tui.text.display import shorten
from think_tui.text.files import decode
from think_tui.text.limits import TEXT_BYTES


def config_path(home: Path) -> Path:
    return home / "config.toml"


def load_settings(home: Path) -> Settings:
    path = config_path(home)
    try:
        with path.open("rb") as file:
            return parse_settings(file.read(TEXT_BYTES + 1))
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except OSError as error:
        raise ThinkError(f"Cannot read {path}: {error.strerror}.") from error
    except Refusal as error:
        raise ThinkError(f"{path}: {error}") from error


def parse_settings(content: bytes) -> Settings:
    # Imported only if there is a file.
    import tomllib

    if len(content) > TEXT_BYTES:
        raise Refusal("the file is longer than the limit of 256 KiB")
    text = decode(content).replace("\r\n", "\n").replace("\r", "\n")
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise Refusal("the file is nested too deeply") from None
    except ValueError as error:
        raise Refusal(str(error).replace("end of document", f"line {len(text.splitlines())}, the last")) from None
    settings: Settings = _fill(Settings(), table, "")
    return settings


def _fill(defaults: Any, table: dict[str, Any], prefix: str) -> Any:
    known = {field.name: field for field in fields(defaults)}
    if unknown := [key for key in table if key not in known]:
        raise Refusal(f"unknown key {prefix}{shorten(unknown[0], 40)}; the keys here are {', '.join(known)}")
    changes = {
        key: _checked(getattr(defaults, key), value, prefix + key, known[key].metadata) for key, value in table.items()
    }
    return replace(defaults, **changes)


def _checked(default: Any, value: Any, key: str, rules: Any) -> Any:
    def require(is_right: bool, expected: str) -> None:
        if not is_right:
            raise Refusal(f"{key} must be {expected}, not {shorten(repr(value), 40)}")

    if isinstance(default, Switch) and isinstance(value, bool):
        return replace(default, enabled=value)
    if is_dataclass(default):
        require(isinstance(value, dict), "a table")
        return _fill(default, value, f"{key}.")
    if isinstance(default, dict):
        require(isinstance(value, dict), "a table")
        return {
            name: _checked((), [each] if isinstance(each, str) else each, f"{key}.{name}", {"may_be_empty": True})
            for name, each in value.items()
        }
    if isinstance(default, tuple):
        are_names = isinstance(value, list) and all(isinstance(each, str) and each.strip() for each in value)
        require(are_names and (bool(value) or "may_be_empty" in rules), "a list of names")
        return tuple(value)
    if isinstance(default, bool):
        require(isinstance(value, bool), "true or false")
    elif isinstance(default, str):
        choices = rules.get("choices")
        require(isinstance(value, str) and (not choices or value in choices), " or ".join(choices or ["text"]))
    else:
        low, high = rules["range"]
        kinds, noun = ((int,), "a whole number") if isinstance(default, int) else ((int, float), "a number")
        require(type(value) in kinds and low <= value <= high, f"{noun} from {low} to {high}")
    return value
