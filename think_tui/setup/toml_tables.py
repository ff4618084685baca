"""Changing one table of a TOML file, and leaving the rest as it was.

tomlkit counts the comments above a table as part of the table before it, and would move or drop them. So it is given
only our table's own lines, wherever a parse confirms that the result is the same as for the whole file.
"""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit

_REMARK = r"[ \t]*(?:#.*)?\n"
_SETTING = r"[ \t]*[^\s#\[].*\n?"


def assign(source: str, parent: str, name: str, value: dict[str, Any]) -> str:
    def edit(text: str) -> str:
        document = tomlkit.parse(text)
        tables = document.setdefault(parent, tomlkit.table(is_super_table=True))
        if name not in tables:
            tables[name] = value
        for key in [key for key in tables[name] if key not in value]:
            del tables[name][key]
        tables[name].update({key: each for key, each in value.items() if tables[name].get(key) != each})
        return tomlkit.dumps(document)

    return _edit_table(source, parent, name, edit)


def remove(source: str, parent: str, name: str) -> str:
    def edit(text: str) -> str:
        document: Any = tomlkit.parse(text)
        del document[parent][name]
        return tomlkit.dumps(document) if document.unwrap() != {parent: {}} else ""

    return _edit_table(source, parent, name, edit)


def _edit_table(source: str, parent: str, name: str, edit: Callable[[str], str]) -> str:
    if 0 < source.count("\r\n") == source.count("\n"):
        return _edit_table(source.replace("\r\n", "\n"), parent, name, edit).replace("\n", "\r\n")
    header = rf"""[ \t]*\[ *{re.escape(parent)}\.["']?{re.escape(name)}["']? *[.\]].*\n?"""
    found = re.search(rf"^\n?{header}(?:(?:{_REMARK})*+(?:{_SETTING}|{header}))*", source, re.MULTILINE)
    start, end = found.span() if found else (len(source), len(source))
    whole = edit(source)
    with suppress(ValueError, KeyError):
        tidy = source[:start] + ("\n" if source and not found else "") + edit(source[start:end]) + source[end:]
        if {parent: {}} | tomllib.loads(tidy) == {parent: {}} | tomllib.loads(whole):
            return tidy
    return whole
