"""The words and the JSON for `Stats`, which the command and the screen share."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from think_tui.costs.cost import ESTIMATE
from think_tui.costs.stats import CostlyStruggle, Stats, Tally
from think_tui.text.display import counted, rounded
from think_tui.text.json import Json


class Measure(NamedTuple):
    """One of the things that a tally counts: how much there is of it, and that amount in words."""

    name: str
    amount: Callable[[Tally], float]
    told: Callable[[Tally], str]


def _tokens(tally: Tally) -> int:
    return tally.tokens.input + tally.tokens.output


def _cost_told(tally: Tally) -> str:
    return tally.cost.figure or ("no price" if tally.cost.left_out else "-")


def _time_told(tally: Tally) -> str:
    hours, minutes = divmod(tally.seconds // 60, 60)
    return f"{hours:,}h {minutes:02}m" if hours else f"{minutes}m" if minutes else f"{tally.seconds}s"


MEASURES = (
    Measure("cost", lambda tally: tally.cost.dollars or 0, _cost_told),
    Measure("tokens", _tokens, lambda tally: rounded(_tokens(tally)) if _tokens(tally) else "-"),
    Measure("time", lambda tally: tally.seconds, _time_told),
    Measure("conversations", lambda tally: len(tally.conversations), lambda tally: f"{len(tally.conversations):,}"),
)


def headline(stats: Stats) -> str:
    total = stats.total
    tokens = _tokens(total) and f"{rounded(_tokens(total))} tokens"
    parts = [total.cost.figure, tokens or "", _time_told(total), counted(len(total.conversations), "conversation")]
    return " · ".join(filter(None, parts))


def qualifications(stats: Stats) -> Iterator[str]:
    """Yield what the total is, and what it leaves out."""
    cost = stats.total.cost
    if cost.dollars is not None:
        yield f"The cost is {ESTIMATE}."
    if cost.left_out:
        yield f"Left out, with no price: {cost.omission}."
    if stats.uncounted:
        yield f"Left out, with no token count in the log: {counted(stats.uncounted, 'conversation')}."


def largest_first(tallies: Mapping[str, Tally], measure: Measure = MEASURES[0]) -> list[tuple[str, Tally]]:
    return sorted(tallies.items(), key=lambda each: (-measure.amount(each[1]), -_tokens(each[1]), each[0]))


def bar(share: float, cells: int) -> str:
    """Return a bar of that share of the cells. Any share above 0 shows."""
    whole, part = divmod(max(share > 0, round(share * cells * 8)), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[part].strip()


def as_json(stats: Stats) -> Json:
    return _keys(stats.total) | {
        "conversationsWithoutTokens": stats.uncounted,
        "days": [{"day": day} | _keys(tally) for day, tally in stats.days.items()],
        "clients": [{"client": client} | _keys(tally) for client, tally in largest_first(stats.clients)],
        "models": [{"model": model or None} | _keys(tally) for model, tally in largest_first(stats.models)],
        "struggles": list(map(_struggle_keys, stats.struggles)),
    }


def _keys(tally: Tally) -> Json:
    counted_too = {"seconds": tally.seconds, "conversations": len(tally.conversations)}
    return tally.cost.json_keys() | {"tokens": tally.tokens.json_keys()} | counted_too


def _struggle_keys(struggle: CostlyStruggle) -> Json:
    place = {"session": struggle.session, "thoughtNumber": struggle.number or None, "action": struggle.call}
    about = {"title": struggle.title, "at": struggle.at, "name": struggle.name, "fixed": struggle.is_fixed}
    return place | about | struggle.cost.json_keys()
