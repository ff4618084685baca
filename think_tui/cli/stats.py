"""`think-tui stats`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing

from think_tui import collector
from think_tui.cli.catch_up import catch_up, rebuild_steps
from think_tui.config.loading import load_settings
from think_tui.costs import report, stats
from think_tui.costs.cost import UNNAMED
from think_tui.costs.stats import Stats, Tally
from think_tui.search.query import read_query
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, shorten
from think_tui.text.json import to_json

_MOST_DAYS = 31
_BAR_CELLS = 16
_NAME_CHARS = 28


def run(args: Namespace) -> None:
    since = read_query("", [("since", args.since)] if args.since is not None else []).since
    is_everywhere = args.all_projects or load_settings(args.home).all_projects
    catch_up(args, since=max(0, since))
    with closing(SessionRepository(args.home)) as repository:
        rebuild_steps(repository)
        # The table of prices is loaded here. It is many objects, and none is garbage.
        collector.pause()
        try:
            found = stats.gather(repository.db, None if is_everywhere else os.getcwd(), since)
        finally:
            collector.resume()
    if args.json:
        print(to_json(report.as_json(found), 2))
    elif found.total.conversations:
        print(*_lines(found), sep="\n")
    else:
        told = f"{'No project has a' if is_everywhere else 'This project has no'} conversation"
        hint = "" if is_everywhere else " --all-projects counts the others."
        print(f"{told}{' in that time' if args.since else ''}.{hint}", file=sys.stderr)


def _lines(found: Stats) -> Iterator[str]:
    yield report.headline(found)
    yield from report.qualifications(found)
    days = list(found.days.items())
    yield from _table("Day", days[-_MOST_DAYS:])
    if len(days) > _MOST_DAYS:
        yield f"and {counted(len(days) - _MOST_DAYS, 'earlier day')}, which --json lists"
    yield from _table("Client", report.largest_first(found.clients))
    yield from _table("Model", report.largest_first(found.models))
    yield from ("", "Costliest struggles") if found.struggles else ()
    for each in found.struggles:
        name, ending = shorten(each.name, 70), "fixed" if each.is_fixed else "not fixed in that turn"
        yield f"{each.cost.figure:>9}  {each.session}  step {each.number:<4} {name} ({ending})"


def _table(heading: str, rows: Sequence[tuple[str, Tally]]) -> Iterator[str]:
    """Yield a row for each tally, with a bar of its cost or, where nothing has a price, of its tokens."""
    measure = next((each for each in report.MEASURES if any(each.amount(tally) for _, tally in rows)), None)
    if measure is None:
        return
    names = [heading, *(shorten(name, _NAME_CHARS) or UNNAMED for name, _ in rows)]
    columns = [[each.name, *(each.told(tally) for _, tally in rows)] for each in report.MEASURES]
    largest, width = max(measure.amount(tally) for _, tally in rows), max(map(len, names))
    bars = ["", *(report.bar(measure.amount(tally) / largest, _BAR_CELLS) for _, tally in rows)]
    yield ""
    for at, name in enumerate(names):
        figures = (column[at].rjust(max(map(len, column))) for column in columns)
        yield "  ".join([name.ljust(width), *figures, bars[at]]).rstrip()
