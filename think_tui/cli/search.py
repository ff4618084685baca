"""`think-tui search`."""

import math
import sys
import time
from argparse import Namespace
from contextlib import closing

from think_tui.cli.catch_up import catch_up
from think_tui.clients.registry import client_names
from think_tui.errors import StoreError
from think_tui.search.finder import Finder
from think_tui.search.hits import Hit, Hits
from think_tui.search.query import FILTERS, read_query
from think_tui.store.database import yield_to_writers
from think_tui.store.step_rebuild import sessions_due
from think_tui.text.display import counted, one_line, shorten
from think_tui.text.json import to_json

_WORK_SECONDS = 0.05
_QUIET_SECONDS = 2


def run(args: Namespace) -> int:
    flags = [(name, value) for name in FILTERS for value in getattr(args, name) or ()]
    query = read_query(" ".join(args.query), flags)
    if not (args.query or query.is_narrowed):
        _say("think-tui search: give a QUERY, or a filter such as --kind note.")
        return 2
    catch_up(args)
    with closing(Finder(args.home, client_names())) as finder:
        _update_index(finder)
        hits = finder.search(query)
        page = [hit for hit in hits[query.start : query.start + query.limit] if hit]
    if args.json:
        paging = {"total": len(hits), "page": query.page, "pages": _pages(hits)}
        print(to_json([hit.as_json() | paging for hit in page], 2))
    else:
        _print(page)
    sys.stdout.flush()
    if not args.json or len(page) < len(hits):
        _say(_summary(hits))
    return 0


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _update_index(finder: Finder) -> None:
    """Bring the search index up to date. If the store cannot be written, warn that hits may be missing."""
    rested = time.monotonic()
    speaks_at = rested + _QUIET_SECONDS
    try:
        for _ in finder.catch_up():
            if time.monotonic() - rested > _WORK_SECONDS:
                yield_to_writers()
                rested = time.monotonic()
            if rested > speaks_at and sys.stderr.isatty():
                speaks_at = rested + _QUIET_SECONDS
                _say(f"Indexing: {counted(len(sessions_due(finder.db)), 'session')} to go.")
    except StoreError as error:
        finder.db.check_format()
        _say(f"Some hits may be missing. {one_line(str(error))}")


def _print(page: list[Hit]) -> None:
    places = [(shorten(hit.project, 30) or "-", shorten(hit.origin.client, 30) or "-") for hit in page]
    widths = [max(map(len, column)) for column in zip(*places, strict=True)]
    for hit, place in zip(page, places, strict=True):
        match, when = hit.match, time.strftime("%Y-%m-%d %H:%M", time.localtime(hit.at))
        kind = ", ".join(filter(None, [match.kind, hit.outcome]))
        is_given_up = match.dead_end and not hit.outcome and match.kind != "dead-end"
        marks = ("" if kind == "thought" else f"({kind}) ") + ("(dead end) " if is_given_up else "")
        where = "  ".join(text.ljust(width) for text, width in zip(place, widths, strict=True))
        why = f"  ← {hit.why}" if hit.why else ""
        print(f"{match.session}  {match.number or '':>4}  {when}  {where}  {marks}{match.snippet}{why}")


def _pages(hits: Hits) -> int:
    return math.ceil(len(hits) / hits.query.limit)


def _summary(hits: Hits) -> str:
    query, pages = hits.query, _pages(hits)
    if not hits:
        return "Nothing matches."
    if query.page > pages:
        return f"There is no page {query.page}: {hits.total} on {counted(pages, 'page')}."
    if pages == 1:
        return f"{hits.total}."
    shown = f"{query.start + 1:,} to {min(len(hits), query.start + query.limit):,} of {hits.total}."
    return shown + (f" --page {query.page + 1} has the next." if query.page < pages else "")
