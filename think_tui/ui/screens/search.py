"""Search as you type. The index catches up between keys, and the dialog says so while hits may be missing."""

import asyncio
import time
from collections.abc import Iterable, Iterator, Sequence

from rich.segment import Segment
from textual.widget import Widget

from think_tui.errors import StoreBusy, StoreError, ThinkError
from think_tui.search.finder import Finder
from think_tui.search.hits import Hit, Hits
from think_tui.search.query import read_query
from think_tui.session.marks import Target
from think_tui.store import events
from think_tui.store.step_rebuild import sessions_due
from think_tui.text.display import counted, one_line
from think_tui.ui.render.hits import HIT_LINES, hit_lines
from think_tui.ui.render.lines import StyledLine, fitted
from think_tui.ui.screens.base import FAR
from think_tui.ui.screens.dialog import DialogKey
from think_tui.ui.screens.picker import Picker
from think_tui.ui.widgets.painted import Bar

_OPENING_SECONDS = 0.08
_WORK_SECONDS = 0.01
_REFRESH_SECONDS = 0.5
_FILTERS = (
    (6, "kind:", "edit"),
    (5, "project:", "."),
    (4, "client:", ""),
    (3, "session:", ""),
    (2, "since:", "2d"),
    (1, "until:", ""),
)


class Search(Picker[Hit | None]):
    def __init__(self, finder: Finder) -> None:
        super().__init__(
            "Search all sessions",
            "Words, a file's path, or what you mean" if finder.meaning else "Words or a file's path; typos are fine",
            self._search,
            self._draw,
            self._go,
            HIT_LINES,
            "go there",
        )
        self._finder = finder
        self._hits: Hits | None = None
        self._steps: Iterator[None] | None = None
        self._reading: Iterator[None] | None = finder.load_speller()
        self._head: int | None = None
        self._began = 0.0
        self._is_behind = True
        self._obstacle = ""
        self._vectors_seen = 0
        self._status = Bar("narrowing", self._status_line)

    def body(self) -> Iterable[Widget]:
        return [self._field, self._status, self.choices]

    def keys(self) -> Sequence[DialogKey]:
        return [
            *super().keys(),
            DialogKey("pagedown", None, "page", "pgdn"),
            DialogKey("ctrl+end", lambda: self._move(FAR)),
            DialogKey("ctrl+home", lambda: self._move(-FAR)),
        ]

    def on_mount(self) -> None:
        self._work(_OPENING_SECONDS)
        self.run_worker(self._keep_up())

    def _search(self, typed: str) -> Hits:
        self._hits = self._finder.search(read_query(typed))
        return self._hits

    def _show(self, query: str, keep_place: bool = False) -> None:
        """Show the hits for a query. An invalid query clears them, as old hits would seem to answer it."""
        before, index = self._hits, self.choices.index
        try:
            hits = self._search(query)
        except ThinkError as error:
            self._hits = None
            self.choices.show(())
            self.warn(str(error))
            return
        place = hits.query.start
        if keep_place and before and index is not None:
            place = hits.keys.index(key) if (key := before.keys[index]) in hits.keys else index
        self.warn("")
        self.choices.show(hits, place)

    def _draw(self, hit: Hit | None, width: int) -> list[StyledLine]:
        return hit_lines(hit, self._hits.words if self._hits else (), self.ui.styles, width)

    def _go(self, hit: Hit | None) -> None:
        if hit and hit.remark:
            self.ui.navigation.open_row(hit.match.session, Target("remark", hit.remark))
        elif hit:
            self.ui.navigation.open(hit.match.session, hit.match.thought)

    def _move(self, by: int) -> None:
        super()._move(by)
        self._hint_bar.repaint()

    def _tally(self) -> tuple[str, str]:
        so_far = " so far" if self._is_behind else ""
        if self._hits is None:
            return "↑↓", "move"
        if not self._hits:
            return "0", f"hits{so_far}"
        return f"{(self.choices.index or 0) + 1:,}", f"of {self._hits.total}{so_far}"

    def _status_line(self, width: int) -> StyledLine:
        styles = self.ui.styles
        if self._is_behind:
            return [Segment(f"  Hits may be missing: {self._obstacle}", styles.doubt)]
        if (meaning := self._finder.meaning) and (meaning.fault or meaning.left or meaning.size < 0):
            why = meaning.fault or (f"indexing, {meaning.left:,} to go" if meaning.left else "loading the model")
            return [Segment(f"  Hits by meaning may be missing: {one_line(why)}", styles.doubt)]
        parts = [(rank, [Segment(name, styles.muted), Segment(value, styles.faint)]) for rank, name, value in _FILTERS]
        return [Segment("  "), *fitted(parts, width - 2, Segment(" " if width < 70 else "  "))]

    async def _keep_up(self) -> None:
        refreshed, is_stale = time.monotonic(), False
        while True:
            await asyncio.sleep(_WORK_SECONDS if self._steps or self._reading else _REFRESH_SECONDS)
            was_behind = self._is_behind
            is_stale |= self._work(_WORK_SECONDS)
            if (meaning := self._finder.meaning) and meaning.size != self._vectors_seen:
                self._vectors_seen, is_stale = meaning.size, True
            if is_stale and (self._steps is None or time.monotonic() - refreshed > _REFRESH_SECONDS):
                # Until all hits are in, a cursor that was left at the top stays there.
                self._show(self._query or "", keep_place=bool(self.choices.index) or not was_behind)
                refreshed, is_stale = time.monotonic(), False
            self._status.update()
            self._hint_bar.update()

    def _work(self, seconds: float) -> bool:
        """Index for about that long, or else read ahead. Returns whether the hits may have changed."""
        finder, started = self._finder, time.monotonic()
        try:
            if self._steps is None and (head := events.head(finder.db)) != self._head:
                self._steps, self._head, self._began = finder.catch_up(), head, started
            if self._steps is None:
                self._reading = _run(self._reading, started + seconds)
                return False
            self._steps = _run(self._steps, started + seconds)
            self._is_behind = self._steps is not None and (self._is_behind or started - self._began > _REFRESH_SECONDS)
            if self._steps is None and finder.meaning:
                finder.meaning.update()
            due = len(sessions_due(finder.db))
            self._obstacle = f"indexing, {counted(due, 'session')} to go" if due else "indexing"
        except StoreError as error:
            self._steps, self._reading, self._head, self._is_behind = None, None, None, True
            self._obstacle = "the store is busy" if isinstance(error, StoreBusy) else "the index cannot be written"
        return True


def _run(steps: Iterator[None] | None, until: float) -> Iterator[None] | None:
    """Advance the steps until that time. Returns them if any may be left, else None."""
    return steps if steps and any(time.monotonic() > until for _ in steps) else None
