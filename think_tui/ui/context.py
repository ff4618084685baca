"""What screens and actions may use."""

import time
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from rich.segment import Segment
from textual.app import App
from textual.screen import Screen
from textual.widget import AwaitMount

from think_tui.config.http_address import HttpState
from think_tui.config.settings import Settings
from think_tui.errors import StoreError, ThinkError
from think_tui.search.meaning.optional import OptionalMeaning
from think_tui.session.points import Point
from think_tui.session.projection import Session
from think_tui.session.records import Branch
from think_tui.session.turns import Step
from think_tui.steering.commands import Steering
from think_tui.store.repository import SessionRepository
from think_tui.store.session_list import Listing
from think_tui.text.display import one_line
from think_tui.ui.bindings import Bindings
from think_tui.ui.poll_timer import PollTimer
from think_tui.ui.render.lines import StyledLine, spread, wrap
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.board import ProgressCache
from think_tui.ui.state.costs import Costs
from think_tui.ui.state.earlier_errors import EarlierErrors
from think_tui.ui.state.items import Item
from think_tui.ui.state.navigation import Navigation
from think_tui.ui.state.overview import StoreOverview
from think_tui.ui.themes import THEMES, WITHOUT_COLOUR
from think_tui.ui.watcher import Changed, Watcher
from think_tui.ui.widgets.answer import AnswerPane
from think_tui.ui.widgets.choices import ChoiceList
from think_tui.ui.widgets.painted import Painted
from think_tui.ui.widgets.pane import Pane
from think_tui.ui.widgets.tree import ThoughtTree

if TYPE_CHECKING:
    from think_tui.ingest.follower import Follower
    from think_tui.search.finder import Finder
    from think_tui.search.recall import Recall

_FLASH_SECONDS = 4
# The style rules of every screen but the main one. Parsing them at the start would delay the first paint.
_SCREEN_RULES = str(Path(__file__).with_name("screens.tcss").absolute())


class Panes(Protocol):
    """The main screen, as actions see it."""

    thoughts: ThoughtTree
    answer: AnswerPane
    detail: Pane
    welcome: Pane
    sessions: ChoiceList[Listing]
    active: Painted

    @property
    def panes(self) -> list[Painted]: ...

    def activate(self, pane: Painted) -> None: ...


class Context:
    main: Panes
    styles: Styles

    def __init__(
        self,
        app: App[None],
        repository: SessionRepository,
        settings: Settings,
        keymap: Bindings,
        *,
        run: Callable[[str], None],
        serving: Callable[[], HttpState | None],
        command: str,
        is_colourless: bool,
    ) -> None:
        self.app = app
        self.repository = repository
        self.settings = settings
        self.keymap = keymap
        self.serving = serving
        self.command = command
        self.steering = Steering(repository, "ui")
        self.overview = StoreOverview(repository, settings.all_projects)
        self.progress = ProgressCache(repository.db, self.overview)
        self.navigation = Navigation(repository, self.overview)
        self.poll_timer = PollTimer(repository.db.path)
        self.watcher = Watcher(app, settings, self.overview, self.navigation, self.poll_timer)
        self.costs = Costs(self.host_of)
        self.earlier_errors = EarlierErrors(repository.db, lambda: len(self.overview.listings))
        self.follower: Follower | None = None
        self.finder: Finder | None = None
        self.meaning = OptionalMeaning(repository.home, settings.search)
        self.left_changes_at: tuple[Step, str, int, bool] | None = None
        # The first end of a diff between two points, while the person looks for the other.
        self.marked_point: tuple[Session, Point] | None = None
        # The board sets this to aim commands at its selected agent, even those run from help or the palette.
        self.intercept: Callable[[str], bool] = lambda action: False
        self._run = run
        self._is_colourless = is_colourless
        self._mounting: AwaitMount | None = None
        self._flash = ("", 0.0)

    @property
    def session(self) -> Session:
        if self.navigation.session is None:
            raise ThinkError("There is no session yet.")
        return self.navigation.session

    @property
    def owner(self) -> Session:
        """The session that holds the row under the cursor."""
        return self.navigation.owner or self.session

    @property
    def is_half_read(self) -> bool:
        """Whether the session on screen may lack what its log holds, so that it has no verdict yet."""
        conversation = self.navigation.session and self.navigation.session.conversation
        return self.navigation.is_loading or bool(
            conversation and self.follower and self.follower.is_reading(conversation)
        )

    def host_of(self, session: Session) -> Session | None:
        """The conversation whose agent wrote a thinking session."""
        host = self.overview.host_of(session.id)
        return self.repository.get(host) if host and not session.conversation else None

    @cached_property
    def recall(self) -> "Recall":
        from think_tui.search.recall import Recall

        return Recall(self.repository)

    @cached_property
    def _output_of(self) -> Callable[[Session, Step, str], str | None]:
        """A cached lookup of a call's output in its client's log, keyed by the call's state too.

        The detail pane is redrawn at every event, and a log is slow to search.
        """
        from think_tui.ingest.output import output_of

        return lru_cache(maxsize=64)(lambda session, step, state: output_of(self.repository.db, session, step))

    def details(
        self, session: Session, item: Item, width: int, whole_branch: bool = False, is_whole: bool = False
    ) -> list[StyledLine]:
        """The lines that show a row in full. With `is_whole`, for the full-screen reader, less is left out."""
        page = TextPage(self.styles, width)
        self.draw_details(page, session, item, whole_branch, is_whole)
        return page.lines

    def draw_details(
        self, page: TextPage, session: Session, item: Item, whole_branch: bool = False, is_whole: bool = False
    ) -> None:
        from think_tui.ui.render.details import Details
        from think_tui.ui.render.step_details import StepDetails

        def output_of(step: Step) -> str | None:
            return self._output_of(session, step, step.call.state)

        steps = StepDetails(page, session, self.keymap, output_of, is_whole, self.costs, self.earlier_errors.of)
        details = Details(page, session, self.keymap, partial(self.overview.obstacle, session), steps)
        if whole_branch and isinstance(item, Branch):
            details.draw_line(item)
        else:
            details.draw(item)

    def show(self, screen: Screen[None]) -> None:
        if not self.app.stylesheet.has_source(_SCREEN_RULES):
            self.app.stylesheet.read(_SCREEN_RULES)
        self._mounting = self.app.push_screen(screen)

    async def until_shown(self) -> None:
        if mounting := self._mounting:
            self._mounting = None
            await mounting

    def perform(self, action: str) -> None:
        self.attempt(lambda: self.intercept(action) or self._run(action))

    def attempt(self, act: Callable[[], object]) -> None:
        try:
            act()
        except StoreError as error:
            self.watcher.report(str(error))
        except (ThinkError, OSError) as error:
            self.flash(str(error))
        if not self.watcher.catch_up():
            self.watcher.publish(Changed.VIEW)

    def set_following_transcripts(self, wanted: bool) -> None:
        if self.follower:
            self.follower.stop()
            self.follower = None
        if wanted:
            from think_tui.ingest.follower import Follower

            self.follower = Follower(self.repository.home, self.settings, Path.cwd())
            self.follower.start()

    def use_theme(self, name: str) -> None:
        self.app.theme = WITHOUT_COLOUR if self._is_colourless else name
        self.styles = Styles(THEMES[self.app.theme])

    def flash(self, message: str) -> None:
        """Say in the footer, for a moment, what was just done."""
        self._flash = (one_line(message), time.monotonic() + _FLASH_SECONDS)
        self.watcher.keep_lively()

    def clear_flash(self) -> None:
        self._flash = ("", 0.0)

    def flashed(self, width: int) -> StyledLine:
        return next(iter(self.flashed_lines(width, 1)), [])

    def flashed_lines(self, width: int, most: int) -> list[StyledLine]:
        message, until = self._flash
        pieces = wrap(message, width - 2, width - 2, most) if time.monotonic() < until else ()
        return [spread([Segment(f" {piece}", self.styles.strong)], [], width) for piece in pieces]


class ContextApp(App[None], inherit_bindings=False):
    """An app that has a `Context`, which is all that a screen knows of its app."""

    ui: Context
