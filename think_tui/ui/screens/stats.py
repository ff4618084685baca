"""The screen of what conversations cost. The sums are made on another thread, so keys are answered meanwhile."""

import asyncio
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path

from textual.widget import Widget
from textual.worker import Worker

from think_tui.costs import report, stats
from think_tui.costs.stats import CostlyStruggle, Stats
from think_tui.errors import ThinkError
from think_tui.session.marks import Target
from think_tui.store import step_rebuild
from think_tui.store.repository import SessionRepository
from think_tui.ui.render import stats as drawing
from think_tui.ui.render.lines import StyledLine
from think_tui.ui.render.page import TextPage
from think_tui.ui.screens.base import distance
from think_tui.ui.screens.dialog import Dialog, DialogKey
from think_tui.ui.watcher import Changed
from think_tui.ui.widgets.choices import ChoiceList
from think_tui.ui.widgets.painted import Painted

# How many days each period has, counting today.
_PERIODS = {"the last 7 days": 7, "the last 30 days": 30, "all time": None}
_WIDEST = 112
_FEWEST_CHART_ROWS, _MOST_CHART_ROWS = 2, 8
_FRAME_LINES = 3
_STRUGGLE_LINES = 2


class _Figures(Painted):
    def __init__(self) -> None:
        super().__init__("figures")
        self._lines: list[StyledLine] = []

    def show(self, lines: list[StyledLine]) -> None:
        self._lines = lines
        self.repaint()

    def paint(self, width: int, height: int) -> list[StyledLine]:
        return self._lines


class StatsScreen(Dialog):
    def __init__(self, project: str, is_everywhere: bool) -> None:
        super().__init__("Stats")
        self.is_busy = True
        self._project, self._is_everywhere = project, is_everywhere
        self._period = self._measure = 0
        self._was_starting = False
        self._stats: Stats | None = None
        self._figures = _Figures()
        self._struggles: ChoiceList[CostlyStruggle] = ChoiceList(
            "struggles", lambda: self.ui.styles, self._struggle_lines, _STRUGGLE_LINES, self._go
        )

    def body(self) -> Iterable[Widget]:
        return [self._figures, self._struggles]

    def keys(self) -> Sequence[DialogKey]:
        chosen = self._struggles.current
        return [
            DialogKey("escape q", self.close, "close"),
            DialogKey("tab", partial(self._step_measure, 1), report.MEASURES[self._next_measure(1)].name),
            DialogKey("p", self._step_period, "period"),
            DialogKey("enter", chosen and partial(self._go, chosen), "go there" if chosen else ""),
            DialogKey("*", self._switch_scope, "this project" if self._is_everywhere else "all projects"),
            DialogKey("shift+tab", partial(self._step_measure, -1)),
        ]

    def take_key(self, key: str) -> bool:
        action = self.ui.keymap.action(key)
        if not super().take_key(key):
            if action == "stats":
                self.close()
            elif by := distance(action, 2 * self._struggles.page):
                self._struggles.move(by)
        return True

    def on_mount(self) -> None:
        self._start(widens=True)

    def changed(self, what: Changed) -> None:
        super().changed(what)
        if self._was_starting and not self._is_follower_starting():
            self._start()

    def _is_follower_starting(self) -> bool:
        return bool(self.ui.follower and self.ui.follower.is_starting)

    def on_resize(self) -> None:
        self._draw()

    def clicked_outside(self) -> None:
        self.close()

    @property
    def _first_day(self) -> date | None:
        days = list(_PERIODS.values())[self._period]
        return None if days is None else date.fromtimestamp(time.time()) - timedelta(days - 1)

    def _next_measure(self, by: int) -> int:
        return (self._measure + by) % len(report.MEASURES)

    def _step_measure(self, by: int) -> None:
        self._measure = self._next_measure(by)
        self._draw()

    def _step_period(self) -> None:
        self._period = (self._period + 1) % len(_PERIODS)
        self._start()

    def _switch_scope(self) -> None:
        self._is_everywhere = not self._is_everywhere
        self._start()

    def _start(self, widens: bool = False) -> None:
        self.is_busy, self._stats, self._was_starting = True, None, self._is_follower_starting()
        self._struggles.show(())
        self._draw()
        self._counting: Worker[None] = self.run_worker(partial(self._count, widens), exclusive=True)

    async def _count(self, widens: bool) -> None:
        """Sum up the period. If it `widens`, one with no conversation gives way to the next longer."""
        first, directory = self._first_day, None if self._is_everywhere else self._project
        since = datetime(first.year, first.month, first.day).timestamp() if first else float("-inf")
        try:
            self._stats = await asyncio.to_thread(self._gather, self.ui.repository.home, directory, since)
        except ThinkError as error:
            self.warn(str(error))
        else:
            if widens and first and not self._stats.total.conversations:
                self._period += 1
                await self._count(widens)
                return
            self._struggles.show(self._stats.struggles)
        self.is_busy = False
        self._draw()

    def _gather(self, home: Path, directory: str | None, since: float) -> Stats:
        with closing(SessionRepository(home)) as repository:
            step_rebuild.rebuild_while(repository, lambda: self.is_attached)
            return stats.gather(repository.db, directory, since)

    def _draw(self) -> None:
        where = "every project" if self._is_everywhere else os.path.basename(self._project) or self._project
        self.retitle(f"Stats of {where}, {list(_PERIODS)[self._period]}")
        room = self.app.size.height - _FRAME_LINES - min(3, len(self._struggles.entries)) * _STRUGGLE_LINES
        spare = room - len(self._page(_FEWEST_CHART_ROWS))
        lines = self._page(max(_FEWEST_CHART_ROWS, min(_MOST_CHART_ROWS, _FEWEST_CHART_ROWS + spare)))
        if spare < 0:
            lines = [each for each in lines if each]
        self._figures.styles.height = len(lines)
        self._figures.show(lines)
        self._hint_bar.update()

    def _page(self, chart_rows: int) -> list[StyledLine]:
        page = TextPage(self.ui.styles, min(self.app.size.width, _WIDEST) - 4)
        if unread := self._unread():
            page.text(unread, page.styles.doubt)
        if self._stats is None:
            page.text("Counting…" if self.is_busy else "", page.styles.muted)
        elif not self._stats.total.conversations:
            page.text("There is no conversation in that time.", page.styles.muted)
        else:
            drawing.draw_stats(page, self._stats, report.MEASURES[self._measure], self._first_day, chart_rows)
            if self._stats.struggles:
                page.heading("The costliest struggles")
        return page.lines

    def _unread(self) -> str:
        """Say which logs the store may lack."""
        if self._was_starting:
            return "Logs are still being read, so more may come."
        if self._is_everywhere and not self.ui.settings.all_projects:
            return "Of other projects, only the logs already read count."
        return ""

    def _struggle_lines(self, struggle: CostlyStruggle, width: int) -> list[StyledLine]:
        return drawing.struggle_lines(struggle, self.ui.styles, width)

    def _go(self, struggle: CostlyStruggle) -> None:
        self.close()
        self.ui.attempt(lambda: self.ui.navigation.open_row(struggle.session, Target("struggle", struggle.call)))
