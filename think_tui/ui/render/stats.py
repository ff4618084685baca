"""The page of `Stats`: a chart by day, the shares of clients and models, and the costliest struggles."""

import time
from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment

from think_tui.costs import report
from think_tui.costs.cost import UNNAMED
from think_tui.costs.report import Measure
from think_tui.costs.stats import CostlyStruggle, Stats, Tally
from think_tui.text.days import day_of
from think_tui.text.display import counted, one_line
from think_tui.ui.render.lines import StyledLine, cut, spread
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.styles import Styles

_LEVELS = " ▁▂▃▄▅▆▇█"
_WIDEST_BAR = 14
_MOST_SHARES = 4
_NAME_CELLS = 26
_ROOM_FOR_BOTH = 74


class _Bar(NamedTuple):
    first_day: date
    tally: Tally


def draw_stats(page: TextPage, stats: Stats, measure: Measure, first_day: date | None, chart_rows: int) -> None:
    """Draw all but the struggles. The chart runs from `first_day`, or the first with a conversation, to today."""
    styles = page.styles
    page.text(report.headline(stats), styles.strong)
    for line in report.qualifications(stats):
        page.text(line, styles.doubt if line.startswith("Left out") else styles.muted)
    bars, days = _bars(stats.days, first_day, page.width)
    highest = max(bars, key=lambda each: measure.amount(each.tally))
    unit = "day" if days == 1 else counted(days, "day")
    page.heading(f"{measure.name.capitalize()} by {unit}, at most {measure.told(highest.tally)}")
    page.lines += _chart(bars, measure, styles, page.width, chart_rows)
    page.gap()
    is_beside = page.width >= _ROOM_FOR_BOTH
    width = (page.width - 4) // 2 if is_beside else page.width
    whole = measure.amount(stats.total) or 1
    clients = [[Segment("By client", styles.muted)], *_shares(stats.clients, measure, whole, styles, width)]
    models = [[Segment("By model", styles.muted)], *_shares(stats.models, measure, whole, styles, width)]
    if not is_beside:
        page.lines += [*clients, [], *models]
        return
    for at in range(max(len(clients), len(models))):
        left, right = (each[at] if at < len(each) else [] for each in (clients, models))
        page.lines.append([*spread(left, [], width + 4), *right])


def struggle_lines(struggle: CostlyStruggle, styles: Styles, width: int) -> list[StyledLine]:
    mark = Segment("✓ ", styles.good) if struggle.is_fixed else Segment("✗ ", styles.bad)
    cost = Segment(f"{struggle.cost.figure} ", styles.strong)
    where = f"  {day_of(struggle.at)} · step {struggle.number} of {one_line(struggle.title)}"
    return [
        spread([mark, Segment(one_line(struggle.name), styles.text)], [cost], width),
        [Segment(cut(where, width - 1), styles.muted)],
    ]


def _bars(days: Mapping[str, Tally], first_day: date | None, width: int) -> tuple[list[_Bar], int]:
    """Return the bars, and how many days each stands for so that all fit."""
    dated = {date.fromisoformat(day.zfill(10)): tally for day, tally in days.items()}
    first, last = min([*dated, first_day or date.max]), max([*dated, date.fromtimestamp(time.time())])
    span = (last - first).days // width + 1
    bars = [_Bar(first + timedelta(each), Tally()) for each in range(0, (last - first).days + 1, span)]
    for day, tally in dated.items():
        bars[(day - first).days // span].tally.add(tally)
    return bars, span


def _chart(bars: list[_Bar], measure: Measure, styles: Styles, width: int, rows: int) -> list[StyledLine]:
    cells = min(_WIDEST_BAR + 1, width // len(bars))
    amounts = [measure.amount(each.tally) for each in bars]
    eighths = [max(each > 0, round(each / (max(amounts) or 1) * rows * 8)) for each in amounts]
    lines = []
    for row in reversed(range(rows)):
        levels = (_LEVELS[max(0, min(8, each - row * 8))] for each in eighths)
        lines.append([Segment("".join((each * max(1, cells - 1)).ljust(cells) for each in levels), styles.accent)])
    told = [measure.told(each.tally) if each.tally.conversations else "" for each in bars]
    if max(map(len, told)) < cells:
        lines.append([Segment("".join(each.ljust(cells) for each in told), styles.text)])
    names = [each.first_day.strftime("%d %b" if _is_within_a_year(bars) else "%b %Y") for each in bars]
    every = -(-(len(names[0]) + 2) // cells)
    axis = "".join(each.ljust(every * cells) for each in names[::every])
    return [*lines, [Segment(axis.rstrip() if len(axis.rstrip()) <= width else axis[: -every * cells], styles.muted)]]


def _is_within_a_year(bars: list[_Bar]) -> bool:
    return (bars[-1].first_day - bars[0].first_day).days < 365


def _shares(
    tallies: Mapping[str, Tally], measure: Measure, whole: float, styles: Styles, width: int
) -> list[StyledLine]:
    ranked = [(one_line(name) or UNNAMED, tally) for name, tally in report.largest_first(tallies, measure)]
    if len(ranked) > _MOST_SHARES:
        rest = Tally()
        for _, tally in ranked[_MOST_SHARES - 1 :]:
            rest.add(tally)
        ranked[_MOST_SHARES - 1 :] = [(counted(len(ranked) - _MOST_SHARES + 1, "other"), rest)]
    name_cells = min(_NAME_CELLS, width * 2 // 5 + 4)
    lines = []
    for name, tally in ranked:
        told = f" {measure.told(tally):>9} "
        bar = report.bar(measure.amount(tally) / whole, max(1, width - name_cells - cell_len(told)))
        label = Segment(set_cell_size(cut(name, name_cells), name_cells), styles.text)
        lines.append([label, Segment(told, styles.strong), Segment(bar, styles.card)])
    return lines
