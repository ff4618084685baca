"""What a tool is, and what it is handed when it is called."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from think_tui.arguments.lenient import Arguments
from think_tui.calls.callers import Caller, Effect, Router
from think_tui.calls.record_thought import record_advice
from think_tui.coach import rules as coach
from think_tui.config.settings import Settings
from think_tui.session.projection import Session
from think_tui.session.records import Json, Thought
from think_tui.store.note_queue import QueuedNote
from think_tui.store.repository import SessionRepository
from think_tui.store.search import Recall

A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Services:
    library: SessionRepository
    router: Router
    recall: Recall
    settings: Settings


@dataclass
class Call:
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
    letters: list[QueuedNote] = field(default_factory=list)
    nudges: list[coach.Advice] = field(default_factory=list)
    progress: list[str] = field(default_factory=list)

    @property
    def library(self) -> SessionRepository:
        return self.services.library

    def join(self) -> None:
        """Call before writing to the session."""
        self.services.router.join(self.caller, self.session)

    def join_or_repeat(self, of: Thought | None = None) -> bool:
        """Join the session. If this is exactly its previous call again, count that and return True."""
        self.is_repeat = self.session.last_call == self.fingerprint
        self.join()
        if self.is_repeat and not self.caller.was_told_to_repeat:
            self.library.record(self.session, "repeat", {"id": of.id} if of else {})
        return self.is_repeat

    def consult_coach(self, thought: Thought, rules: Sequence[coach.Rule]) -> None:
        earlier = self.library.get(self.caller.previous) if self.caller.previous else None
        if earlier and (earlier is self.session or earlier.status(thought.at) != "open"):
            earlier = None
        self.nudges = coach.advise(coach.Review(self.session, thought, self.services.settings.coach, earlier), rules)
        record_advice(self.library, self.session, thought.id, self.nudges)


@dataclass(frozen=True)
class Tool(Generic[A]):
    """`run` stores the call before any hold. `conclude` runs after the hold, when the reply's notes are known.

    `fetch` runs first and outside the store's lock. `waits` replaces the usual rule for holding a reply.
    """

    name: str
    title: str
    description: str
    arguments: type[A]
    example: Json
    run: Callable[[Call, A], Json] | None = None
    conclude: Callable[[Call, A], Json] | None = None
    fetch: Callable[[A], Awaitable[Any]] | None = None
    waits: Callable[[Call, A], bool | None] | None = None
    as_thought: Callable[[A], Any] | None = None
    refers_to: Callable[[A], int | None] | None = None
    is_final: Callable[[A], bool] | None = None
    effect: Effect = "adds"
    in_envelope: bool = False
    always_load: bool = False
    importable: bool = True
