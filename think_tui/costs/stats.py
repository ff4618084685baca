"""Cost, tokens, time and conversations, summed over many conversations from their rows of `steps`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from heapq import nlargest
from typing import NamedTuple

from think_tui.costs import prices
from think_tui.costs.cost import Cost
from think_tui.session.activity import Tokens
from think_tui.store import session_list, steps
from think_tui.store.database import Database
from think_tui.text.days import day_of
from think_tui.text.secrets import mask

_MOST_STRUGGLES = 10
_WANTED = "json_each(?1) AS wanted CROSS JOIN steps"
_SUMS = ", ".join(
    f"sum(spent.{each}_tokens)" for each in ("input", "output", "cached", "cache_write", "hour_cache_write")
)


@dataclass(slots=True)
class Tally:
    """`seconds` are those from each prompt to the last step of its turn."""

    cost: Cost = field(default_factory=Cost)
    tokens: Tokens = field(default_factory=Tokens)
    seconds: int = 0
    conversations: set[str] = field(default_factory=set)

    def add(self, other: "Tally") -> None:
        self.cost, self.tokens = self.cost.plus(other.cost), self.tokens.plus(other.tokens)
        self.seconds += other.seconds
        self.conversations |= other.conversations


class CostlyStruggle(NamedTuple):
    """A struggle in the conversation `title`. `call` is its first failure, under the thought with that `number`."""

    session: str
    title: str
    call: int
    number: int
    at: float
    name: str
    is_fixed: bool
    cost: Cost


@dataclass(slots=True)
class Stats:
    """Days are local dates. `uncounted` is how many of the conversations have no token count in their logs."""

    total: Tally = field(default_factory=Tally)
    days: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    clients: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    models: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    struggles: list[CostlyStruggle] = field(default_factory=list)
    uncounted: int = 0


def gather(db: Database, directory: str | None, since: float) -> Stats:
    """Sum up the conversations of that directory's project or, with None, of every project."""
    clients = session_list.conversations(db, directory)
    asked = (json.dumps(list(clients)), since)
    tier = _tier_in_sql(db, asked)
    # The two largest queries take about as long, and SQLite runs them side by side.
    with closing(Database(db.home)) as second, ThreadPoolExecutor(1) as pool:
        struggles = pool.submit(_costliest_struggles, second, asked, tier)
        cells, counted = _by_day_client_and_model(db, clients, asked, tier)
    stats = Stats(struggles=struggles.result())
    for (day, client, model), cell in sorted(cells.items()):
        # A turn that no model answered belongs to none.
        of_model = [stats.models[model]] if model or any(cell.tokens) else []
        for tally in (stats.total, stats.days[day], stats.clients[client], *of_model):
            tally.add(cell)
    stats.uncounted = len(stats.total.conversations - counted)
    return stats


def _by_day_client_and_model(
    db: Database, clients: dict[str, str], asked: tuple[str, float], tier: str
) -> tuple[dict[tuple[str, str, str], Tally], set[str]]:
    """Return the tallies, and the sessions that have any tokens."""
    cells: dict[tuple[str, str, str], Tally] = defaultdict(Tally)
    day_of_period = cache(lambda period: day_of(period * prices.PERIOD_SECONDS))
    counted = set()
    for session, period, model, tokens, cost in _spending(db, asked, tier):
        cell = cells[day_of_period(period), clients[session], model]
        cell.cost, cell.tokens = cell.cost.plus(cost), cell.tokens.plus(tokens)
        cell.conversations.add(session)
        counted.add(session)
    sql = f"""SELECT session, CAST(at / {prices.PERIOD_SECONDS} AS INTEGER), model, number
        FROM {_WANTED} INDEXED BY steps_of_turns ON session = wanted.value WHERE kind = 'turn' AND at >= ?2"""
    for session, period, model, seconds in db.run(sql, asked):
        cell = cells[day_of_period(period), clients[session], model]
        cell.seconds += seconds
        cell.conversations.add(session)
    return cells, counted


def _tier_in_sql(db: Database, asked: tuple[str, float]) -> str:
    """Return an expression that is equal for two requests only if no model prices their sizes differently."""
    sql = f"""SELECT DISTINCT model FROM {_WANTED} INDEXED BY steps_of_tokens ON session = wanted.value
        WHERE kind = 'tokens'"""
    starts = {start for (model,) in db.run(sql, asked[:1]) for start in prices.tier_starts(model)}
    return " + ".join(f"(spent.number > {int(each)})" for each in starts) or "''"


def _spending(db: Database, asked: tuple[str, float], tier: str) -> Iterator[tuple[str, int, str, Tokens, Cost]]:
    sql = f"""SELECT session, CAST(at / {prices.PERIOD_SECONDS} AS INTEGER) AS period, model, max(number), {_SUMS}
        FROM {_WANTED} AS spent INDEXED BY steps_of_tokens ON session = wanted.value WHERE kind = 'tokens' AND at >= ?2
        GROUP BY wanted.key, period, model, {tier}"""
    for session, period, model, context, *counts in db.run(sql, asked):
        tokens = Tokens._make(counts)
        yield session, period, model, tokens, prices.cost_of(tokens, model, context, period * prices.PERIOD_SECONDS)


def _costliest_struggles(db: Database, asked: tuple[str, float], tier: str) -> list[CostlyStruggle]:
    """Price the same rows as `parts.of_struggle` does."""
    sql = f"""SELECT struggle.id, spent.model, max(spent.number), min(spent.at), {_SUMS}
        FROM {_WANTED} AS struggle INDEXED BY steps_of_struggles ON struggle.session = wanted.value
        CROSS JOIN steps AS spent INDEXED BY steps_of_tokens ON spent.session = struggle.session
            AND spent.kind = 'tokens' AND spent.under > struggle.id AND spent.under <= struggle.number
            AND struggle.agent IN ('', spent.agent)
        WHERE struggle.kind = 'struggle' AND struggle.at >= ?2
        GROUP BY struggle.id, spent.model, {tier}, CAST(spent.at / {prices.PERIOD_SECONDS} AS INTEGER)"""
    costs: dict[int, Cost] = defaultdict(Cost)
    for struggle, model, context, at, *counts in db.run(sql, asked):
        costs[struggle] = costs[struggle].plus(prices.cost_of(Tokens._make(counts), model, context, at))
    priced = (each for each, cost in costs.items() if cost.dollars)
    found = []
    for row in steps.fetch(db, nlargest(_MOST_STRUGGLES, priced, key=lambda each: costs[each].dollars or 0)):
        listing, thought = session_list.find(db, row.session), steps.find(db, row.under)
        place = (row.session, mask(listing.title)[0] if listing else "", row.remark, thought.number if thought else 0)
        found.append(CostlyStruggle(*place, row.at, mask(row.subject)[0], bool(row.outcome), costs[row.id]))
    return found
