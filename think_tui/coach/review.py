"""What a rule of the coach is, and what it looks at."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from think_tui.coach.dead_end_matcher import DeadEndMatcher
from think_tui.config.settings import CoachSettings, Switch
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Thought
from think_tui.text.similarity import gist

# What the rules run on: a new thought, a repeated one, a card, or text from a followed conversation.
Trigger = Literal["thought", "repeat", "card", "conversation"]

_RECENT = 8
_RECENT_CALLS = 100
# Native reasoning often has stock headings such as "Planning next step", which repeat in healthy work.
_LEAST_NATIVE_TERMS = 5


class Advice(NamedTuple):
    rule: str
    text: str
    about: str | None = None


@dataclass
class Review:
    """What the rules look at. `earlier` is the caller's previous session, whose dead ends still count.

    `elsewhere` gives the dead ends of the project's other sessions that the thought repeats, each with its session.
    """

    session: Session
    thought: Thought
    settings: CoachSettings
    matcher: DeadEndMatcher
    earlier: Session | None = None
    elsewhere: Iterable[tuple[str, DeadEnd]] = ()

    def __post_init__(self) -> None:
        self.recent = [each for each in self.session.newest(_RECENT + 1) if each.id < self.thought.id]

    @cached_property
    def echoes(self) -> list[Thought]:
        """The recent thoughts that say nearly the same."""
        thought, threshold = self.thought, self.settings.stagnation.similarity
        recent = [each for each in self.recent if each.kind == thought.kind and each.branch == thought.branch]
        if is_native := thought.kind in ("native", "said"):
            # After an edit or a new prompt, the same words are about something else.
            turn = self.session.story.turn_of(thought.id)
            since = max((each.call.after for each in turn.steps[-_RECENT_CALLS:] if each.is_applied_edit), default=0)
            recent = [each for each in recent if each.id > since and self.session.story.turn_of(each.id) is turn]
        if not recent:
            return []
        own = gist(thought.text)
        if is_native and len(own.terms) < _LEAST_NATIVE_TERMS:
            return []
        return [each for each in recent if own.is_like(gist(each.text), threshold)]

    def is_resting(self, rule: str, about: str | None = None) -> bool:
        last = self.session.nudged_at.get((rule, about))
        return last is not None and self.thought.id - last <= self.settings.rest


class Rule(NamedTuple):
    """A rule of the coach. `said_better_by` names a rule whose nudge makes this one needless.

    One that `rests` is silent for `settings.rest` thoughts after it fires. `dead_end` rests for each dead end apart.
    """

    name: str
    judge: Callable[[Review], Advice | None]
    switch: Callable[[CoachSettings], Switch]
    triggers: tuple[Trigger, ...]
    said_better_by: str | None
    rests: bool
