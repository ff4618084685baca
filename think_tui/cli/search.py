"""`think-tui search`."""

import math
import sys
import time
from argparse import Namespace
from contextlib import closing

from think_tui.cli.catch_up import catch_up, rebuild_steps
from think_tui.clients.registry import client_names
from think_tui.config.loading import load_settings
from think_tui.errors import ThinkError
from think_tui.search.finder import Finder
from think_tui.search.hits import Hit, Hits
from think_tui.search.meaning import model_files
from think_tui.search.meaning.index import MeaningIndex
from think_tui.search.query import FILTERS, read_query
from think_tui.text.display import counted, one_line, shorten
from think_tui.text.json import to_json

_POLL_SECONDS = 0.01
_SECONDS_BETWEEN_LINES = 3


def run(args: Namespace) -> int:
    flags = [(name, value) for name in FILTERS for value in getattr(args, name) or ()]
    query = read_query(" ".join(args.query), flags)
    if not (args.query or query.is_narrowed):
        _say("think-tui search: give a QUERY, or a filter such as --kind note.")
        return 2
    files = model_files.require(args.home, load_settings(args.home).search) if args.meaning else None
    catch_up(args)
    with closing(Finder(args.home, client_names())) as finder:
        rebuild_steps(finder.repository)
        if files:
            finder.meaning = _whole_index(MeaningIndex(args.home, files))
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


def _whole_index(index: MeaningIndex) -> MeaningIndex:
    """Wait until every row has its vectors, and say how many are left."""
    speaks_at = time.monotonic() + _SECONDS_BETWEEN_LINES
    with closing(index):
        index.update()
        while index.is_working:
            time.sleep(_POLL_SECONDS)
            if time.monotonic() > speaks_at and index.left:
                speaks_at = time.monotonic() + _SECONDS_BETWEEN_LINES
                _say(f"Indexing by meaning: {index.left:,} to go. ctrl+c loses nothing.")
    if index.size < 0:
        raise ThinkError(index.fault)
    if index.fault:
        _say(f"Some results may be missing. {one_line(index.fault)}")
    return index


def _print(page: list[Hit]) -> None:
    places = [(shorten(hit.project, 30) or "-", shorten(hit.origin.client, 30) or "-") for hit in page]
    widths = [max(map(len, column)) for column in zip(*places, strict=True)]
    for hit, place in zip(page, places, strict=True):
        match, when = hit.match, time.strftime("%Y-%m-%d %H:%M", time.localtime(hit.at))
        kind = ", ".join(filter(None, [match.kind, hit.outcome]))
        is_given_up = match.dead_end and not hit.outcome and match.kind != "dead-end"
        marks = ("" if kind == "thought" else f"({kind}) ") + ("(dead end) " if is_given_up else "")
        marks += "(by meaning) " * match.by_meaning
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
