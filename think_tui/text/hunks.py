"""A unified diff as numbered rows."""

import re
from typing import NamedTuple

from think_tui.text.display import clean

_HEADER = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")


class DiffRow(NamedTuple):
    """One line of a diff. `sign` is `+`, `-`, a space, or empty for a remark. A removed line has its old number."""

    sign: str
    number: int | None
    text: str


Hunk = tuple[DiffRow, ...]


def parse_hunks(diff: str) -> list[Hunk]:
    hunks: list[list[DiffRow]] = [[]]
    old = new = None
    for line in diff.removesuffix("\n").split("\n") if diff else ():
        sign, text = line[:1] or " ", clean(line[1:].removesuffix("\r")).replace("\n", " ")
        if line.startswith("@@"):
            hunks.append([])
            place = _HEADER.match(line)
            old, new = (int(place[1]), int(place[2])) if place else (None, None)
        elif sign in "+- ":
            hunks[-1].append(DiffRow(sign, old if sign == "-" else new, text))
            if old is not None and new is not None:
                old, new = old + (sign != "+"), new + (sign != "-")
        else:
            hunks[-1].append(DiffRow("", None, clean(line).replace("\n", " ").removeprefix("\\ ")))
    return [tuple(rows) for rows in hunks if rows]
