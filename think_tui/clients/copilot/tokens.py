"""Token counts in Copilot CLI's log. Up to version 1.0.92 it has only the totals that it writes as it shuts down."""

from contextlib import suppress
from typing import Any

from think_tui.clients.entries import Usage
from think_tui.clients.records import digest, nested
from think_tui.text.json import Json

_FIGURES = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_MOST_MODELS = 20


def of_request(key: str, at: float | None, agent: str | None, usage: Any, memory: Json) -> Usage:
    memory["has_usage_records"] = True
    return _usage(key, at, agent, _figures(usage))


def note_reply(memory: Json) -> None:
    memory["replies"] = memory.get("replies", 0) + 1


def at_shutdown(key: str, at: float | None, metrics: Any, memory: Json) -> list[Usage]:
    """What each model has used since the last shutdown, unless each request had a record of its own."""
    replies, is_counted = memory.pop("replies", 0), memory.pop("has_usage_records", False)
    named = list(metrics.items())[:_MOST_MODELS] if isinstance(metrics, dict) else []
    totals = {
        digest(model): [*_figures(nested(each, "usage")), _count(nested(each, "requests", "count"))]
        for model, each in named
    }
    if not totals:
        return []
    before, memory["totals"] = memory.get("totals", {}), totals
    if not _go_on_from(before, totals, replies):
        before = {}
    found = []
    for model, _ in [] if is_counted else named:
        now, earlier = totals[digest(model)], before.get(digest(model), [0] * len(_FIGURES))
        if any(more := [now[place] - earlier[place] for place in range(len(_FIGURES))]):
            found.append(_usage(f"{key}/{digest(model)}", at, None, more))
            found[-1].model, found[-1].is_total = model, True
    return found


def _go_on_from(before: dict[str, list[int]], totals: dict[str, list[int]], replies: int) -> bool:
    """Whether the totals include the earlier ones. After a resume, some versions go on counting and others start again.

    Those that go on have no figure that has fallen, and count about one more request for each reply since.
    """
    for model, earlier in before.items():
        if model not in totals or any(now < then for now, then in zip(totals[model], earlier, strict=True)):
            return False
    requests, earlier_requests = (sum(each[-1] for each in counts.values()) for counts in (totals, before))
    return abs(requests - earlier_requests - replies) <= abs(requests - replies)


def _figures(usage: Any) -> list[int]:
    return [_count(nested(usage, name)) for name in _FIGURES]


def _usage(key: str, at: float | None, agent: str | None, figures: list[int]) -> Usage:
    given, output, cached, written = figures
    return Usage(key=key, at=at, agent=agent, input=given, output=output, cached=cached, cache_writes=written)


def _count(figure: Any) -> int:
    """A count of tokens. The client writes some whole numbers with a point."""
    with suppress(TypeError, ValueError, OverflowError):
        return max(0, int(figure))
    return 0
