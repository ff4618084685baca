"""A person's query: its words, and the `name:value` words that narrow it."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from think_tui.errors import ThinkError
from think_tui.session.step_rows import THOUGHT_KINDS
from think_tui.text.display import mend, shorten

FILTERS = ("project", "client", "session", "kind", "since", "until", "limit", "page")
ALL_KINDS = (*THOUGHT_KINDS, "note", "dead-end", "command", "error", "edit", "read", "call")
PAGE_SIZE = 20
_KINDS = {kind: (kind,) for kind in ALL_KINDS} | {"file": ("edit", "read"), "diff": ("diff",)}
_WORD = re.compile(rf"""({"|".join(FILTERS)}):(?!:)(?:"([^"]*)"?|(\S*))|"[^"]*"|\S+""", re.IGNORECASE)
_AGE = re.compile(r"(\d{1,6})([mhdw])")
_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_DAYS_AGO = {"today": 0, "yesterday": 1}


@dataclass
class SearchQuery:
    """Words and filters. A hit meets every filter, by any of its values. `until` is the first moment left out."""

    text: str = ""
    projects: list[str] = field(default_factory=list)
    clients: list[str] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)
    since: float = float("-inf")
    until: float = float("inf")
    limit: int = PAGE_SIZE
    page: int = 1

    @property
    def is_dated(self) -> bool:
        return (self.since, self.until) != (float("-inf"), float("inf"))

    @property
    def is_narrowed(self) -> bool:
        return bool(self.projects or self.clients or self.sessions or self.kinds or self.is_dated)

    @property
    def start(self) -> int:
        return (self.page - 1) * self.limit


def read_query(typed: str, flags: Iterable[tuple[str, str]] = ()) -> SearchQuery:
    """Parse a typed query. A filter with no value yet is ignored, and a word in double quotes is never a filter."""
    found = list(_WORD.finditer(mend(typed).replace("\0", " ")))
    query = SearchQuery(" ".join(each[0] for each in found if not each[1]))
    written = [(each[1].casefold(), value) for each in found if (value := each[2] or each[3]) and each[1].isascii()]
    for name, value in (*written, *flags):
        _narrow(query, name, mend(value).strip())
    if query.since >= query.until:
        raise ThinkError("since is later than until, so nothing could match.")
    return query


def _narrow(query: SearchQuery, name: str, value: str) -> None:
    if not value:
        raise ThinkError(f"{name} needs a value.")
    several = [each.strip() for each in value.split(",") if each.strip()] or [value]
    match name:
        case "project":
            query.projects.append(value)
        case "client":
            query.clients += several
        case "session":
            query.sessions += several
        case "kind":
            query.kinds.update(kind for each in several for kind in _kinds(each))
        case "since":
            query.since = _span(name, value)[0]
        case "until":
            query.until = _span(name, value)[1]
        case _:
            if not (value.isdecimal() and len(value) < 19 and int(value)):
                raise ThinkError(f"{name} takes a whole number from 1, not {shorten(value, 40)!r}.")
            setattr(query, name, int(value))


def _kinds(value: str) -> tuple[str, ...]:
    """Return the kinds of row that `value` names. A plural will do, and so will a start that only one kind has."""
    wanted = re.sub("[-_ ]", "", value.lower()).removesuffix("s")
    fitting = [kinds for name, kinds in _KINDS.items() if name.replace("-", "").startswith(wanted)]
    if len(fitting) != 1:
        raise ThinkError(f"{shorten(value, 40)!r} is not a kind. Choose from {', '.join(_KINDS)}.")
    return fitting[0]


def _span(name: str, value: str) -> tuple[float, float]:
    """Where that day or minute starts and ends, in local time."""
    if age := _AGE.fullmatch(value.lower()):
        then = time.time() - int(age[1]) * _SECONDS[age[2]]
        return then, then
    with suppress(ValueError, OverflowError, OSError):
        if value.lower() in _DAYS_AGO:
            day = datetime.fromtimestamp(time.time()).date() - timedelta(_DAYS_AGO[value.lower()])
            value = day.isoformat()
        start = datetime.fromisoformat(value.upper())
        is_whole_day = len(value) <= len("2026-03-01")
        length = timedelta(days=1) if is_whole_day else timedelta(seconds=1 if value[16:17] == ":" else 60)
        return start.timestamp(), (start + length).timestamp()
    raise ThinkError(
        f"{name} takes a date such as 2026-03-01, 2026-03-01T14:30, today, yesterday, 3h, 2d or 1w, "
        f"not {shorten(value, 40)!r}."
    )
