"""Changing one top-level key of a TOML file, and leaving the rest as it was."""

import tomllib

import tomlkit
from tomlkit.items import AoT, Item, Table


def spelling(source: str, key: str) -> str:
    item = tomlkit.parse(source).item(key)
    if not isinstance(item, Item) or isinstance(item, Table | AoT):
        raise ValueError(f"{key} is a table")
    return item.as_string()


def spell(source: str, key: str, value: str | None) -> str:
    """Give the key a value that is written in TOML or, given None, remove it."""
    if 0 < source.count("\r\n") == source.count("\n"):
        return spell(source.replace("\r\n", "\n"), key, value).replace("\n", "\r\n")
    if source and not source.endswith("\n"):
        return spell(source + "\n", key, value).removesuffix("\n")
    document = tomlkit.parse(source)
    if value is None:
        del document[key]
    elif key in document:
        document[key] = tomlkit.value(value)
    else:
        # tomlkit would put it between the first table and the comment above that table.
        lines = [f"{line}\n" for line in source.split("\n")[:-1]]
        lines.insert(_place_for_key(lines), f"{key} = {value}\n")
        return "".join(lines)
    return tomlkit.dumps(document)


def _place_for_key(lines: list[str]) -> int:
    """After the last top-level value or, with none, after the comments that head the file and no table."""
    tables = (at for at, line in enumerate(lines) if line.lstrip().startswith("[") and _is_whole(lines[:at]))
    end = next(tables, len(lines))
    for at in range(end, 0, -1):
        if lines[at - 1].strip()[:1] not in ("", "#") or not _is_whole(lines[: at - 1]):
            return at
    return next((at for at in range(end) if not lines[at].strip()), end if end == len(lines) else 0)


def _is_whole(lines: list[str]) -> bool:
    """False if they end inside a string or a list."""
    try:
        tomllib.loads("".join(lines))
    except ValueError:
        return False
    return True
