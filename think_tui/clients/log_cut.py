"""Where a log can be cut: before a prompt or a whole answer of the model's, and never between a call and its result."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from think_tui.clients.entries import Call, Entry, Keyed, Text, ledger_key
from think_tui.clients.forking import Forker, RecordPart
from think_tui.clients.records import moment
from think_tui.text.json import Json


class LogCut(NamedTuple):
    """A fork keeps the first `records`, which reach to the time `until`. It `is_blank` if they hold no step.

    `dropped` are the ledger's keys of the texts and calls that lie between the cut and the place that was asked for.
    """

    records: int = 0
    until: float = 0.0
    is_blank: bool = True
    dropped: tuple[str, ...] = ()


def find_cut(forker: Forker, records: Iterable[Json], before: Collection[str]) -> LogCut | None:
    """The last cut before the entry with one of those ledger keys, or with none the last of all.

    None if the log has no such entry.
    """
    memory: Json = {}
    safe = whole = passed = LogCut()
    last, open_calls, dropped = RecordPart(), set[Any](), list[str]()
    for count, record in enumerate(records, 1):
        part, entries = forker.part(record), forker.reader.entries(record, memory) or []
        keys = list(_keys(entries))
        is_wanted = any(each in before for each in keys)
        # A prompt that was typed during a turn may be noted before it joins the exchange.
        is_noted = is_wanted and part.role is None and keys[0].startswith("prompt/") and last.role != "prompt"
        if _begins_an_exchange(part, last) or (is_noted and not open_calls):
            safe, open_calls, dropped = whole, set(), []
        dropped += keys
        if is_wanted:
            return safe._replace(dropped=tuple(dropped))
        open_calls = {*open_calls, *map(str, part.asks)} - set(map(str, part.answers))
        times = [moment(record) or 0, *(each.at or 0 for each in entries if isinstance(each, Keyed))]
        passed = LogCut(count, max(passed.until, *times), passed.is_blank and not (keys and part.role))
        whole = passed if part.role else whole
        if part.role not in (None, "closing"):
            # A result may come before the next call of the same response.
            last = part._replace(response=last.response) if part.role == "result" else part
    return None if before else safe._replace(dropped=tuple(dropped)) if open_calls else whole


def _begins_an_exchange(part: RecordPart, last: RecordPart) -> bool:
    if part.role != "model":
        return part.role == "prompt"
    return part.response != last.response if part.response else last.role != "model"


def _keys(entries: list[Entry]) -> Iterator[str]:
    for entry in entries:
        if isinstance(entry, Text | Call) and entry.agent is None:
            yield f"{entry.kind if isinstance(entry, Text) else 'call'}/{ledger_key(entry.key)}"
