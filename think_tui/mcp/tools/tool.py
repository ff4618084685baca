"""What a tool is, and what it is handed when it is called."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from think_tui.arguments.lenient import Arguments
from think_tui.coach.dead_end_matcher import DeadEndMatcher
from think_tui.coach.review import Advice, Review, Trigger
from think_tui.coach.rules import advise
from think_tui.config.settings import Settings
from think_tui.export.parts import PartCache
from think_tui.mcp.calls import project_memory
from think_tui.mcp.calls.callers import Caller, Effect, Router
from think_tui.mcp.calls.record_thought import record_advice
from think_tui.mcp.tools.sets import ToolSet
from think_tui.search.recall import Recall
from think_tui.session.events import Repeated
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.store.note_queue import QueuedNote
from think_tui.store.repository import SessionRepository
from think_tui.text.json import Json

A = TypeVar("A", bound=Arguments)
Icon = Literal["tree", "check", "lens", "speech", "page"]


@dataclass(frozen=True)
class Services:
    repository: SessionRepository
    router: Router
    recall: Recall
    settings: Settings
    matcher: DeadEndMatcher = field(default_factory=DeadEndMatcher)
    parts: PartCache = field(default_factory=PartCache)


@dataclass
class Invocation:
    """One call in its session. A tool adds to `warnings`; the wrapper builds the reply around what it returns."""

    services: Services
    caller: Caller
    tool: str
    session: Session
    fingerprint: str
    warnings: list[str]
    fetched: Any = None
    is_repeat: bool = False
    paused: bool = False
    was_held: bool = False
    queued_notes: list[QueuedNote] = field(default_factory=list)
    nudges: list[Advice] = field(default_factory=list)
    progress: list[str] = field(default_factory=list)

    @property
    def repository(self) -> SessionRepository:
        return self.services.repository

    @property
    def is_in_own_session(self) -> bool:
        return not self.session.seq or self.caller.is_author_of(self.session.id)

    def join(self) -> None:
        """Make the session the caller's, storing it if it is new. Call this before writing to it."""
        self.services.router.join(self.caller, self.session)

    def join_or_repeat(self, of: Thought | None = None) -> bool:
        """Join the session. If this is exactly its previous call again, count that and return True."""
        self.is_repeat = self.session.last_call == self.fingerprint
        self.join()
        if self.is_repeat and not self.caller.was_told_to_repeat:
            self.repository.record(self.session, Repeated(of.id if of else None))
        return self.is_repeat

    def consult_coach(self, thought: Thought, trigger: Trigger) -> None:
        earlier = self.repository.get(self.caller.previous) if self.caller.previous else None
        if earlier and (earlier is self.session or earlier.status(thought.at) != "open"):
            earlier = None
        elsewhere = project_memory.returns(self.repository.db, self.session, thought)
        review = Review(self.session, thought, self.services.settings.coach, self.services.matcher, earlier, elsewhere)
        self.nudges = advise(review, trigger)
        record_advice(self.repository, self.session, thought.id, self.nudges)


@dataclass(frozen=True)
class Tool(Generic[A]):
    """A tool: what is published of it, and the functions that the dispatcher calls.

    `fetch` runs first, outside the store's lock. `run` stores the call before any hold. `waits` replaces the usual rule
    for holding a reply. `conclude` runs after the hold, when the reply's notes are known.

    A tool that reads runs without the lock. If it `reads_whole_session`, it may run on another thread, where it must
    use nothing of the store but `call.repository`.
    """

    name: str
    title: str
    description: str
    arguments: type[A]
    example: Json
    sets: tuple[ToolSet, ...]
    icon: Icon = "page"
    run: Callable[[Invocation, A], Json] | None = None
    conclude: Callable[[Invocation, A], Json] | None = None
    fetch: Callable[[A], Awaitable[Any]] | None = None
    waits: Callable[[Invocation, A], bool | None] | None = None
    as_thought: Callable[[A], Any] | None = None
    refers_to: Callable[[A], int | None] | None = None
    is_final: Callable[[A], bool] | None = None
    effect: Effect = "adds"
    reads_whole_session: bool = False
    ends_session: bool = False
    in_envelope: bool = False
    always_load: bool = False
    importable: bool = True


def description(tool: Tool[Any], settings: Settings) -> str:
    return tool.description.replace("{stages}", ", ".join(settings.stages)[:600])
