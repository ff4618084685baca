"""Finding the tool calls in the JavaScript of an `exec` script, without running it."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

MOST_CALLS = 64
_DEEPEST = 20
# A string that is never closed runs to the end, so that no text is scanned twice.
_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?"""
    r"|-?\d[\d_]*(?:\.\d+)?|[\w$]+|=>|&&|\|\||\?[.?]|\S",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))|\$\{([\w$]*\})?", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_CONSTANTS = {"true": True, "false": False, "null": None}
_BRANCHING = frozenset(("if", "for", "while", "switch", "catch", "function", "=>", "?", "&&", "||", "??"))
_ENDS = frozenset((",", ")", "]", "}", ";", ""))
_UNKNOWN = object()


class ScriptCall(NamedTuple):
    """A call in a script. `given` holds its arguments, less any that are only known when it runs.

    It `is_whole` if none is missing. One that `is_certain` is in no branch or loop. One that `is_first` waits for no
    other call.
    """

    tool: str
    given: Any
    is_whole: bool
    is_certain: bool
    is_first: bool


def calls_in(source: str) -> list[ScriptCall]:
    return _ScriptScanner(source).calls()


class _ScriptScanner:
    """Follows a script's literals, constants and simple loops far enough to know its calls' arguments."""

    def __init__(self, source: str) -> None:
        self._tokens = [each for each in _TOKEN.findall(source) if not each.startswith(("//", "/*"))]
        self._place = 0
        self._names: dict[str, tuple[Any, int]] = {}
        self._rounds: list[dict[str, tuple[Any, int]]] = []
        self._round: dict[str, tuple[Any, int]] = {}
        self._is_whole = True
        self._used_round = False
        # Names that are built from names could otherwise grow without bound.
        self._fuel = 20 * len(source) + 20_000

    def calls(self) -> list[ScriptCall]:
        found: list[ScriptCall] = []
        is_certain = is_first = True
        for place, token in enumerate(self._tokens):
            if token in _BRANCHING:
                is_certain = False
            elif token == "await":
                is_first = not found
            elif token in ("const", "let", "var"):
                self._declare(place + 1)
            elif token == "map" and self._at(place - 1) == "." and self._at(place + 1) == "(":
                self._map(place)
            elif token == "tools" and self._at(place + 1) == "." and self._at(place + 3) == "(":
                tool = self._at(place + 2)
                found += [ScriptCall(tool, *each, is_certain, is_first) for each in self._arguments(place + 4)]
                if len(found) >= MOST_CALLS:
                    break
            elif token in self._names and self._at(place + 1) in ("+", "=") and self._is_assigned(place):
                del self._names[token]
        return found[:MOST_CALLS]

    def _at(self, place: int) -> str:
        return self._tokens[place] if 0 <= place < len(self._tokens) else ""

    def _is_assigned(self, place: int) -> bool:
        after = (self._at(place + 1), self._at(place + 2))
        is_declared = self._at(place - 1) in ("const", "let", "var", ".")
        return not is_declared and (after == ("+", "=") or (after[0] == "=" and after[1] != "="))

    def _read(self, place: int) -> tuple[Any, int]:
        """The value that starts at that token, and the fuel that each use of it costs."""
        self._place, self._is_whole, self._used_round, fuel = place, True, False, self._fuel
        return self._value(0), fuel - self._fuel

    def _declare(self, place: int) -> None:
        names, after = self._pattern(place)
        if self._at(after) == "of":
            self._loop(names, *self._read(after + 1))
        elif self._at(after) == "=" and isinstance(names, str):
            self._names[names] = self._read(after + 1)
            if not self._is_whole:
                del self._names[names]

    def _pattern(self, place: int) -> tuple[str | list[str], int]:
        """A name, or the names of `[a, b]` or `{a, b}`."""
        if self._at(place) not in ("[", "{"):
            return self._at(place), place + 1
        end = next((each for each in range(place, place + 20) if self._at(each) in ("]", "}")), place)
        return self._tokens[place + 1 : end : 2], end + 1

    def _map(self, place: int) -> None:
        start = place + 2
        start += self._at(start) == "async"
        start += self._at(start) == "("
        self._loop(self._pattern(start)[0], *self._names.get(self._at(place - 2), (None, 0)))

    def _loop(self, names: str | list[str], values: Any, cost: int) -> None:
        self._rounds = []
        for value in values[:MOST_CALLS] if isinstance(values, list) else ():
            if isinstance(names, str):
                bound = {names: value}
            elif isinstance(value, dict):
                bound = {name: value[name] for name in names if name in value}
            else:
                bound = dict(zip(names, value if isinstance(value, list) else (), strict=False))
            self._rounds.append({name: (each, cost // len(values)) for name, each in bound.items()})

    def _arguments(self, place: int) -> list[tuple[Any, bool]]:
        """What the call is given: once, or once for each round of the loop whose names it uses."""
        if self._at(place) == ")":
            return [({}, True)]
        found = []
        for each in self._rounds or [{}]:
            self._round = each
            value = self._read(place)[0]
            found.append((None if value is _UNKNOWN else value, self._is_whole))
            if not self._used_round:
                break
        self._round = {}
        return found

    def _take(self) -> str:
        token = self._at(self._place) if self._fuel > 0 else ""
        self._place += 1
        self._fuel -= len(token) + 1
        return token

    def _value(self, depth: int) -> Any:
        terms = [value := self._term(depth)]
        while isinstance(terms[-1], str) and self._at(self._place) == "+":
            self._take()
            terms.append(self._term(depth))
        if len(terms) > 1:
            value = "".join(terms) if isinstance(terms[-1], str) else _UNKNOWN
        following = self._at(self._place)
        if value is _UNKNOWN or not (following in _ENDS or following.isidentifier()):
            self._is_whole = False
            if depth:
                self._skip()
            return _UNKNOWN
        return value

    def _skip(self) -> None:
        depth = 0
        while (depth or self._at(self._place) not in _ENDS) and (token := self._take()):
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))

    def _term(self, depth: int) -> Any:
        if depth > _DEEPEST or self._at(self._place) in _ENDS or self._at(self._place) == "(":
            return _UNKNOWN
        token = self._take()
        if token == "{":
            return self._object(depth + 1)
        if token == "[":
            return self._array(depth + 1)
        if token.startswith(('"', "'", "`")):
            return self._string(token)
        if token == "String" and self._at(self._place + 1) == "raw" and self._at(self._place + 2).startswith("`"):
            self._place += 2
            raw = self._take()
            return _UNKNOWN if "${" in raw else raw[1:-1]
        if token[-1:].isdigit() and len(token) < 20:
            with suppress(ValueError):
                return json.loads(token.replace("_", ""))
        return _CONSTANTS[token] if token in _CONSTANTS else self._named(token)

    def _named(self, name: str) -> Any:
        self._used_round |= name in self._round
        value, cost = self._round.get(name) or self._names.get(name) or (_UNKNOWN, 0)
        self._fuel -= cost
        while isinstance(value, dict) and self._at(self._place) == ".":
            self._take()
            value = value.get(self._take(), _UNKNOWN)
        return value if self._fuel > 0 else _UNKNOWN

    def _array(self, depth: int) -> Any:
        items = []
        while self._at(self._place) != "]":
            items.append(self._value(depth))
            if self._at(self._place) != "]" and self._take() != ",":
                return _UNKNOWN
        self._take()
        if self._at(self._place) == "." and self._at(self._place + 1) == "join":
            joint = [self._take() for _ in range(5)][3]
            between = self._string(joint) if joint.startswith(('"', "'")) else _UNKNOWN
            if isinstance(between, str) and len(between) < 20 and all(isinstance(each, str) for each in items):
                return between.join(items)
            return _UNKNOWN
        return _UNKNOWN if any(each is _UNKNOWN for each in items) else items

    def _object(self, depth: int) -> Any:
        fields = {}
        while self._at(self._place) != "}":
            name = self._take()
            if self._at(self._place) == ":":
                self._take()
            else:
                self._place -= 1
            value = self._value(depth)
            if value is not _UNKNOWN:
                fields[name.strip("\"'")] = value
            if self._at(self._place) != "}" and self._take() != ",":
                return _UNKNOWN
        self._take()
        return fields

    def _string(self, token: str) -> Any:
        if token[0] == '"':
            with suppress(ValueError):
                return json.loads(token)

        def replace(found: re.Match[str]) -> str:
            if code := found[1] or found[2] or found[3]:
                return chr(int(code, 16))
            if found[4]:
                return _ESCAPED.get(found[4], found[4])
            if token[0] != "`":
                return found[0]
            if type(value := self._named((found[5] or "}")[:-1])) not in (str, int):
                raise LookupError
            return str(value)

        try:
            return _ESCAPE.sub(replace, token[1:-1])
        except LookupError:
            return _UNKNOWN
