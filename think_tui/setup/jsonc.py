"""Changing one value in a JSON file that may hold comments, and leaving every other byte as it was."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|({_COMMENT})", re.DOTALL)
_SPACE = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    start: int
    value_start: int
    end: int


def _blanked(pattern: re.Pattern[str], source: str) -> str:
    """Spaces in place of the pattern's group, so that every place in the text stays where it is."""
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0], source)


def _plain(source: str) -> str:
    return _blanked(_TRAILING_COMMA, _blanked(_STRING_OR_COMMENT, source))


def parse(source: str) -> dict[str, Any]:
    """The file's value. Raises ValueError, naming the line."""
    plain = _plain(source)
    if not isinstance(document := json.loads(plain) if plain.strip() else {}, dict):
        raise ValueError("it is not a JSON object")
    return document


def first_extension(source: str) -> tuple[str, int] | None:
    """The first comment or else trailing comma, which plain JSON has not: what it is, and its line."""
    for what, pattern in (("a comment", _STRING_OR_COMMENT), ("a trailing comma", _TRAILING_COMMA)):
        if found := next((each for each in pattern.finditer(source) if each[1]), None):
            return what, source.count("\n", 0, found.start()) + 1
    return None


def _members(plain: str, opening: int) -> tuple[dict[str, _Member], int]:
    """The members of the object that opens there, and the place of its closing brace."""
    members, at = {}, opening + 1
    while plain[at := _skip(plain, at)] != "}":
        key, after_key = _DECODER.raw_decode(plain, at)
        value_start = _skip(plain, after_key)
        members[key] = _Member(at, value_start, _DECODER.raw_decode(plain, value_start)[1])
        at = members[key].end
    return members, at


def _skip(plain: str, at: int) -> int:
    found = _SPACE.match(plain, at)
    return found.end() if found else at


def _indent_at(source: str, at: int) -> str:
    line = source[source.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def assign(source: str, path: Sequence[str | int], value: Any) -> str:
    """Set the value at `path`, making objects on the way. A last step of -1 appends to a list."""
    if not _plain(source).strip():
        source += ("\n" if source and not source.endswith("\n") else "") + "{}\n"
    plain = _plain(source)
    newline = "\r\n" if "\r\n" in source else "\n"
    unit = found[1] if (found := re.search(r'\n([ \t]+)"', plain)) else "  "

    def written(content: Any, indent: str) -> str:
        return json.dumps(content, indent=unit, ensure_ascii=False).replace("\n", newline + indent)

    opening = plain.index("{")
    for depth, key in enumerate(path):
        members, closing = _children(plain, opening)
        member = members.get(key)
        if member and depth < len(path) - 1:
            opening = member.value_start
            if plain[opening] != ("[" if isinstance(path[depth + 1], int) else "{"):
                raise ValueError(f"{key} holds another kind of value than expected")
            continue
        if member:
            return (
                source[: member.value_start] + written(value, _indent_at(source, member.start)) + source[member.end :]
            )
        for inner in reversed(path[depth + 1 :]):
            value = [value] if isinstance(inner, int) else {inner: value}
        outer = _indent_at(source, opening)
        entry = ("" if isinstance(key, int) else f"{json.dumps(key)}: ") + written(value, outer + unit)
        last = max((each.end for each in members.values()), default=None)
        if last is not None and isinstance(value, str) and isinstance(key, int) and "\n" not in source[opening:closing]:
            return f"{source[:last]}, {entry}{source[last:]}"
        end = len(source[:closing].rstrip())
        has_comma = last is not None and "," in _blanked(_STRING_OR_COMMENT, source)[last:closing]
        head = source[:end] if last is None or has_comma else f"{source[:last]},{source[last:end]}"
        tail = source[end:] if "\n" in source[end:closing] else newline + outer + source[closing:]
        return f"{head}{newline}{outer}{unit}{entry}{',' if has_comma else ''}{tail}"
    return source


def _children(plain: str, opening: int) -> tuple[dict[Any, _Member], int]:
    if plain[opening] == "{":
        return _members(plain, opening)
    items: dict[Any, _Member] = {}
    at = opening + 1
    while plain[at := _skip(plain, at)] != "]":
        items[len(items)] = _Member(at, at, end := _DECODER.raw_decode(plain, at)[1])
        at = end
    return items, at


def remove(source: str, path: Sequence[str | int]) -> str:
    """Remove the value at `path`, which must be there, and then each container that this leaves bare."""
    plain = _plain(source)
    opening = plain.index("{")
    for key in path[:-1]:
        opening = _children(plain, opening)[0][key].value_start
    members, closing = _children(plain, opening)
    member, with_commas = members[path[-1]], _blanked(_STRING_OR_COMMENT, source)
    start = len(source[: member.start].rstrip())
    # A line comment before it must keep its line break, if something follows on our line.
    if with_commas[start - 1] == " " and "\n" not in source[member.end : _skip(plain, member.end)]:
        start = member.start
    cuts = [(start, member.end)]
    if (after := with_commas.find(",", member.end, _skip(plain, member.end))) >= 0:
        cuts.append((after, after + 1))
    elif len(members) > 1:
        before = with_commas.rfind(",", opening, member.start)
        cuts.insert(0, (before, before + 1))
    for begin, end in reversed(cuts):
        source, closing = source[:begin] + source[end:], closing - (end - begin)
    if source[opening + 1 : closing].strip():
        return source
    source = source[: opening + 1] + source[closing:]
    return remove(source, path[:-1]) if len(path) > 1 else source
