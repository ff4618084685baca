"""The board: every agent at a glance, and the one that is selected in more detail."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.style import Style
from textual.timer import Timer

from think_tui.agents.progress import WorkProgress
from think_tui.agents.status import AgentStatus
from think_tui.errors import StoreError, ThinkError
from think_tui.store.last_seen import LastSeen
from think_tui.text.display import one_line
from think_tui.ui.context import Context
from think_tui.ui.render import bars, board
from think_tui.ui.render.board import BoardEntry, BoardRenderer
from think_tui.ui.render.held_panel import HeldPanel
from think_tui.ui.render.lines import StyledLine, cut, width_of
from think_tui.ui.screens.base import KeyedScreen, distance
from think_tui.ui.state.board import count_new, place_of
from think_tui.ui.state.held import ShownHeldCall
from think_tui.ui.watcher import Changed
from think_tui.ui.widgets.choices import ChoiceList
from think_tui.ui.widgets.painted import Bar
from think_tui.ui.widgets.pane import Pane

AgentAction = Callable[[Context, AgentStatus], None]
_WIDE, _STACKED, _SHORT = 120, 72, 16
_DETAIL_LINES = 9
# An agent falls idle with no event to say so.
_SURVEY_SECONDS = 10
# A survey that takes longer than this is not made at every event.
_SLOW_SECONDS = 0.05
_SCROLLS = {"next_turn": 3, "previous_turn": -3}
_LEAVING = ("back", "quit", "agents")
_OF_THE_APP = ("help", "palette", "theme", "follow_transcripts")


class _Agents(ChoiceList[AgentStatus]):
    def space(self, entry_lines: int) -> None:
        self._entry_lines = entry_lines

    @property
    def page(self) -> int:
        """How many entries fit. The last needs no blank line under it."""
        return max(1, (self.size.height + 1) // self._entry_lines)

    @property
    def in_sight(self) -> list[AgentStatus]:
        return list(self.entries[self._top : self._top + self.page])


class Board(KeyedScreen):
    """The list of agents. `actions` are what commands do to the selected agent, in place of the session on screen."""

    def __init__(self, actions: Mapping[str, AgentAction], all_projects: bool) -> None:
        super().__init__()
        self._actions = actions
        self._all_projects = all_projects
        self._progress: dict[str, WorkProgress] = {}
        self._seen: dict[str, LastSeen] = {}
        self._held: list[ShownHeldCall] = []
        self._detail_of: tuple[object, ...] = ()
        self._reading: Timer | None = None
        self._rests_until = self._due = 0.0
        self.agents = _Agents("agents", lambda: self.ui.styles, self._entry_lines, 3, self._clicked)
        self.detail = Pane("agent")

    def compose(self) -> ComposeResult:
        yield Container(self.agents, self.detail)
        yield Bar("footer", self._footer)

    def on_mount(self) -> None:
        self.ui.intercept = self._perform
        # The titles and the page are fitted to sizes that are known only after a layout.
        self.screen_layout_refresh_signal.subscribe(self, lambda screen: self._draw())
        self._survey()

    def close(self) -> None:
        self.ui.intercept = lambda action: False
        super().close()

    def changed(self, what: Changed) -> None:
        if what is Changed.STORE:
            self._due = min(self._due, self._rests_until)
        if what is Changed.VIEW or time.monotonic() >= self._due:
            self._survey()
        elif any(each.session not in self._progress for each in self.agents.in_sight):
            self._draw()
        else:
            self.agents.repaint_changed_lines()
        super().changed(what)

    def take_key(self, key: str) -> bool:
        self.ui.clear_flash()
        action = "back" if key == "escape" else self.ui.keymap.action(key) or ""
        if by := distance(action, self.agents.page * 2):
            self.agents.move(by)
            self._draw()
        elif action in _SCROLLS:
            self.detail.move(_SCROLLS[action])
        elif action in (*self._actions, *_LEAVING, *_OF_THE_APP, "attention", "all_projects"):
            self.ui.perform(action)
        return True

    def _perform(self, action: str) -> bool:
        """Run a command on the board. Returns False if the command's usual function should run.

        A command that is about the main screen closes the board first.
        """
        if action in self._actions:
            if (agent := self.agents.current) is None:
                raise ThinkError("There is no agent here.")
            self._actions[action](self.ui, agent)
        elif action == "all_projects":
            self._all_projects = not self._all_projects
        elif action == "attention":
            needing = [at for at, each in enumerate(self.agents.entries) if each.needs_person]
            if not needing:
                raise ThinkError("No agent here needs you.")
            self.agents.show(self.agents.entries, min(needing, key=lambda at: at <= (self.agents.index or 0)))
        elif action in _OF_THE_APP:
            return False
        else:
            self.close()
            return action in _LEAVING
        return True

    def _clicked(self, agent: AgentStatus) -> None:
        if agent is self.agents.current:
            self.ui.perform("open")
        else:
            self.agents.show(self.agents.entries, self.agents.entries.index(agent))
            self._draw()

    def _survey(self) -> None:
        started, before = time.monotonic(), self.agents.current
        # A store that cannot be read is reported by the watcher.
        with suppress(StoreError):
            found = self.ui.overview.survey(self._all_projects)
            at = place_of(before, found) if before else None
            self.agents.show(found, (self.agents.index or 0) if at is None else at)
        spent = time.monotonic() - started
        self._rests_until = started + (5 * spent if spent > _SLOW_SECONDS else 0)
        self._due = started + _SURVEY_SECONDS
        self._draw()

    def _draw(self) -> None:
        agent = self.agents.current
        with suppress(StoreError):
            self._held = [ShownHeldCall(each) for each in self.ui.steering.held(agent.session)] if agent else []
            self._lay_out()
            self._read()
        self._set_titles()
        self.agents.repaint_changed_lines()
        self._show_detail()
        for bar in self.query(Bar):
            bar.update()

    def _lay_out(self) -> None:
        (width, height), agents = self.app.size, self.agents.entries
        is_wide = width >= _WIDE
        self.set_class(is_wide, "-beside")
        self.set_class(not agents, "-nobody")
        self.set_class(bool(self._held), "-holding")
        self.set_class(height < _SHORT and not is_wide and bool(agents), "-list-only")
        self._renderer = BoardRenderer(agents, self.ui.styles, width < _STACKED)
        lines = 4 if width < _STACKED else 3
        self.agents.space(lines)
        most = max(1, (height - 2 - _DETAIL_LINES) // lines)
        self.agents.styles.height = "1fr" if is_wide or height < _SHORT else min(most, len(agents)) * lines + 1

    def _read(self) -> None:
        """Read a slice of the progress of the agents in sight, and set a timer for the next slice."""
        wanted = self.agents.in_sight
        if (agent := self.agents.current) and agent not in wanted:
            wanted.append(agent)
        ready, is_all = self.ui.progress.read(wanted)
        self._progress = {
            each.session: self._progress[each.session] for each in wanted if each.session in self._progress
        }
        self._progress |= ready
        self._seen |= {key: self.ui.progress.last_seen(each) for key, each in ready.items() if key not in self._seen}
        if not (is_all or self._reading):
            self._reading = self.set_timer(0.005, self._read_on)

    def _read_on(self) -> None:
        self._reading = None
        self._draw()

    def _entry(self, agent: AgentStatus) -> BoardEntry:
        progress, view = self._progress.get(agent.session), self.ui.navigation
        queued = sum(self.ui.overview.queued.get(each, 0) for each in agent.sessions)
        if agent.session in view.shown_sessions:
            return BoardEntry(agent, progress, view.unseen, queued)
        return BoardEntry(agent, progress, count_new(progress, self._seen[agent.session]) if progress else 0, queued)

    def _entry_lines(self, agent: AgentStatus, width: int) -> list[StyledLine]:
        return self._renderer.entry(self._entry(agent), time.time(), width)

    @property
    def _title(self) -> str:
        place = self.ui.overview.here.place
        project = os.path.basename(place.project).removesuffix(".git") if place else ""
        return "Agents of every project" if self._all_projects else f"Agents in {one_line(project) or 'this project'}"

    def _set_titles(self) -> None:
        agents, room = self.agents, self.agents.size.width - 4
        title = cut(self._title, max(12, room // 2))
        totals = board.totals(agents.entries, self.ui.styles, room - cell_len(title) - 3)
        rule = "─" * (room - cell_len(title) - width_of(totals) - 2)
        plain = Style(bold=False)
        counts = [(text, Style.from_rich_style(style) + plain) for text, style, _ in totals if style]
        border = Style(foreground=agents.styles.border_top[1], bold=False)
        place = f"{(agents.index or 0) + 1} of {len(agents.entries)}" if len(agents.entries) > agents.page else ""
        agents.set_titles(Content.assemble(title, " ", (rule, border), " ", *counts) if counts else title, place)

    def _show_detail(self) -> None:
        ui, agent, key = self.ui, self.agents.current, self.ui.keymap.label
        entry = self._entry(agent) if agent else None
        seq = entry.progress.session.seq if entry and entry.progress else 0
        held = self._held[0].call if self._held else None
        about = (self._all_projects, ui.follower is None, len(self._held), ui.styles, self.detail.size)
        if (state := (held or agent, 0 if held else seq, *about)) == self._detail_of:
            return
        keep_place, self._detail_of = self._detail_of[:1] == state[:1], state
        if entry is None:
            following = ui.follower is not None
            self.detail.show(
                self._title, lambda width: board.no_agents(self._all_projects, following, ui.keymap, ui.styles, width)
            )
        elif held:
            panel = HeldPanel(self._held[0], len(self._held) - 1, entry.agent.directory, ui.keymap, ui.styles)
            self.detail.show(panel.title, panel.body, keep_place, panel.foot, f"{key('next_turn')} scrolls")
        else:
            is_ours = self._asks_us(entry.agent)
            self.detail.show(
                entry.agent.title,
                lambda width: board.page(entry, ui.keymap, is_ours, ui.styles, width, self.detail.size.height),
            )

    def _asks_us(self, agent: AgentStatus) -> bool:
        return any((listing := self.ui.overview.listings.get(each)) and listing.asking for each in agent.sessions)

    def _footer(self, width: int) -> StyledLine:
        ui, agent = self.ui, self.agents.current
        hints: list[tuple[int, str, str | None]] = []
        if agent:
            hints += [(30, "down", None), (95, "open", None), (90, "note", None)]
            hints += [(94, "answer", None)] * self._asks_us(agent)
            if agent.state == "held":
                hints += [(93, "veto", "refuse")] * any(each.can_be_refused for each in self._held[:1])
                hints += [(92, "step", "let go"), (80, "pause", "let all go")]
            elif agent.state != "ended":
                hints += [(85, "pause", "resume"), (70, "step", None)] if agent.is_paused else [(85, "pause", None)]
            hints += [(86 if agent.state == "ended" else 50, "copy_resume", None)]
        hints += [(60, "all_projects", "this project" if self._all_projects else None), (99, "back", None)]
        return ui.flashed(width) or bars.footer(hints, ui.keymap, ui.styles, width)
