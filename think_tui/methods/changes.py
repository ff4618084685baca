"""What changed between a card's versions.

The card as it ended has what stands. So a change only names what it added, and quotes what it replaced or dropped.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from think_tui.arguments.lenient import ArgumentObject
from think_tui.methods.base import Method, Slot
from think_tui.session.blocks import Block, Prose, items, joined
from think_tui.text.display import listed, shorten

_TURN_TAKING = ("next_", "active_", "suggested_", "iteration", "operation", "transformation_type", "session")
_NAMES = ("id", "name", "persona_id")
_SUBJECTS = ("claim", "step", "topic", "description", "if_")
_SAYS_IT = ("name", "claim", "step", "topic", "description", "label")
_REFERENCES = ("id", "source", "target", "contains")
_SHORT = 24


class _CardChange(NamedTuple):
    """One change to `what`, such as a field. `told` words it, and is empty for an addition, which may have a `name`."""

    what: str
    told: str = ""
    name: str = ""
    quoted: str = ""


def history_of(versions: Sequence[tuple[int, Method]], shown: str) -> list[Block | None]:
    """The blocks that tell how a card changed, given its calls with their numbers.

    They quote whatever an earlier version said that the card's final text, `shown`, does not.
    """
    state: dict[Slot, Any] = {}
    given_in: dict[Slot, int] = {}
    lines: list[str] = []
    passages = []
    for at, (number, call) in enumerate(versions):
        changes: list[_CardChange] = []
        for slot, new in call.updates(state):
            if slot[0].startswith(_TURN_TAKING) or new == (old := state.get(slot)):
                continue
            changes += _compare(_words(slot[0]), slot[1] if slot[1:] else "", old, new)
            state[slot], given_in[slot] = new, number
            if new is None:
                del state[slot]
        changes = [each for each in changes if each.told or (at and each.what != "deleted element")]
        lines += [f"Card {number}: {line}" for line in _lines(changes) or ["no change"] * bool(at)]
        passages += [Prose(f"Before card {number}: {each.what}", each.quoted) for each in changes if each.quoted]
    unseen = (
        (f"Card {given_in[slot]}: " if versions[1:] else "") + f"{what}: {text}"
        for slot, value in state.items()
        for what, text in _texts(joined(_words(slot[0]), *map(_brief, slot[1:2]), by=" "), value, type(call), slot[0])
        if text not in shown
    )
    return [items("Also said", unseen), items(f"Changes since card {versions[0][0]}", lines), *passages]


def _lines(changes: Sequence[_CardChange]) -> list[str]:
    added: dict[str, dict[str, None]] = {}
    for each in (each for each in changes if not each.told):
        added.setdefault(each.what, {})[each.name] = None
    names = (f"{what} ({named})" if (named := listed(filter(None, own))) else what for what, own in added.items())
    lines = [f"added {joined(*names)}"] if added else []
    return lines + [f"{each.what} {each.told}" for each in changes if each.told]


def _compare(noun: str, name: str, old: Any, new: Any) -> Iterator[_CardChange]:
    what = joined(noun, _brief(name), by=" ")
    if old == new or (_is_empty(old) and _is_empty(new)):
        return
    if _is_empty(old):
        names = [name] if name or not isinstance(new, list) else map(_name, new)
        yield from (_CardChange(noun, name=each) for each in names)
    elif isinstance(old, list) and isinstance(new, list):
        before, after = _keyed(old), _keyed(new)
        for key in before | after:
            entry = before.get(key, after.get(key))
            label = _name(entry) or (key[0] if key in before and key in after else "")
            yield from _compare(what, label, before.get(key), after.get(key))
    elif isinstance(old, ArgumentObject | dict) and isinstance(new, ArgumentObject | dict):
        were, are = _fields(old), _fields(new)
        for field in were | are:
            yield from _compare(f"{what}, {_words(field)}", "", were.get(field), are.get(field))
    elif isinstance(old, str) and "\n" in old.strip() and not str(new).startswith(old):
        yield _CardChange(what, "dropped" if _is_empty(new) else "rewritten", quoted=old)
    else:
        yield _CardChange(what, _told(old, new))


def _told(old: Any, new: Any) -> str:
    if _is_empty(new):
        return f"dropped: {_spelled(old)}"
    if max(len(_spelled(old)), len(_spelled(new))) <= _SHORT:
        return f"{_spelled(old)} → {_spelled(new)}"
    return "extended" if isinstance(old, str) and str(new).startswith(old) else f"was: {_spelled(old)}"


def _is_empty(value: Any) -> bool:
    return value in (None, "", [], {})


def _words(field: str) -> str:
    return field.replace("_", " ").strip()


def _brief(name: str) -> str:
    return shorten(name, 40)


def _fields(value: ArgumentObject | dict[str, Any]) -> dict[str, Any]:
    found = dict(value)
    return {name: each for name, each in found.items() if not _is_empty(each) and name != "iteration"}


def _name(entry: Any) -> str:
    return str(next(filter(None, (getattr(entry, name, None) for name in _NAMES)), ""))


def _keyed(entries: Iterable[Any]) -> dict[tuple[str, int], Any]:
    """A list's entries by their name or subject, and by a count that tells those of one name apart."""
    keyed, seen = {}, dict[str, int]()
    for entry in entries:
        subjects = filter(None, (getattr(entry, name, None) for name in _SUBJECTS))
        key = _name(entry) or next(subjects, None) or _spelled(entry)
        seen[key] = seen.get(key, 0) + 1
        keyed[key, seen[key]] = entry
    return keyed


def _spelled(value: Any) -> str:
    if isinstance(value, ArgumentObject | dict):
        fields = _fields(value).items()
        return "; ".join(
            _spelled(each) if name in _SAYS_IT else f"{_words(name)}: {_spelled(each)}" for name, each in fields
        )
    if isinstance(value, list):
        return ", ".join(map(_spelled, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _texts(what: str, value: Any, owner: type[ArgumentObject] | None, field: str) -> Iterator[tuple[str, str]]:
    """The free text in a value: not its numbers, its ids or its choices from a fixed list."""
    if isinstance(value, list):
        for each in value:
            yield from _texts(joined(what, _brief(_name(each)), by=" "), each, owner, field)
    elif isinstance(value, ArgumentObject | dict):
        for name, each in _fields(value).items():
            yield from _texts(
                f"{what}, {_words(name)}", each, type(value) if isinstance(value, ArgumentObject) else None, name
            )
    elif isinstance(value, str) and field not in _REFERENCES and not field.endswith(("_id", "_ids")):
        declared = owner.model_fields.get(field) if owner else None
        if declared is None or declared.annotation in (str, str | None, list[str]):
            yield what, value
