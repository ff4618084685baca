"""The coach: small pure rules that each look at the newest thought."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from think_tui.coach.dead_end_matcher import revivals
from think_tui.coach.phrases import SELF_CRITIQUE
from think_tui.config.settings import CoachSettings
from think_tui.session.projection import Session
from think_tui.session.records import Extension, Thought, ToolCall
from think_tui.session.winning_path import open_branches
from think_tui.text.display import first_sentence, listed, shorten
from think_tui.text.similarity import gist, says_the_same
from think_tui.text.words import fold

_RECENT = 8
# Native reasoning often has stock headings such as "Planning next step", which repeat in healthy work.
_LEAST_NATIVE_TERMS = 5


class Advice(NamedTuple):
    rule: str
    text: str
    about: str | None = None


@dataclass
class Review:
    """What the rules look at. `earlier` is the caller's previous session, whose dead ends still count."""

    session: Session
    thought: Thought
    settings: CoachSettings
    earlier: Session | None = None

    def __post_init__(self) -> None:
        self.recent = [each for each in self.session.newest(_RECENT + 1) if each.id < self.thought.id]

    @cached_property
    def echoes(self) -> list[Thought]:
        """The recent thoughts that say nearly the same."""
        thought, threshold = self.thought, self.settings.stagnation.similarity
        own = gist(thought.text)
        if thought.kind == "native" and len(own.terms) < _LEAST_NATIVE_TERMS:
            return []
        return [
            each
            for each in self.recent
            if each.kind == thought.kind and each.branch == thought.branch and own.is_like(gist(each.text), threshold)
        ]

    def is_resting(self, rule: str, about: str | None = None) -> bool:
        last = self.session.nudged_at.get((rule, about))
        return last is not None and self.thought.id - last <= self.settings.rest


def loop(review: Review) -> Advice | None:
    thought, limits = review.thought, review.settings.loop
    times = thought.repeats + sum(each.repeats for each in review.echoes)
    # The first exact repeat may be the client retrying, not the model.
    if times >= limits.repeats and (thought.repeats != 2 or limits.repeats == 2):
        return Advice(
            "loop",
            f"You have said this {times} times (thought {thought.number}). "
            "Stop repeating it: act on it, change approach, or ask the user.",
        )
    estimate, length = review.session.estimate, review.session.spoken
    if estimate and thought.kind == "thought" and not (thought.final or thought.needs_more):
        past = length - max(estimate * limits.overrun, estimate + 10)
        if past >= 0 and past % 10 == 0:
            return Advice(
                "loop",
                f"Thought {thought.number} is far past your estimate of {estimate}. "
                "Sum up what you know, then conclude or give a new totalThoughts.",
            )
    return None


def dead_end(review: Review) -> Advice | None:
    thought = review.thought
    if thought.id in review.session.dead:
        return None
    for session in filter(None, (review.session, review.earlier)):
        if not session.dead:
            continue
        for found in revivals(thought.text, session, review.settings.dead_end.similarity):
            if review.is_resting("dead_end", f"{session.id}:{found.id}"):
                continue
            first = session.thoughts.get(found.thoughts[0])
            where = f"thought {first.number}" if first and session is review.session else "earlier"
            verb = "The user vetoed it" if found.source == "veto" else "It failed"
            return Advice(
                "dead_end",
                f"Thought {thought.number} returns to a dead end ({where}). {verb}: "
                f"{shorten(found.reason, 240).rstrip('.')}. Say what has changed, or try something else.",
                f"{session.id}:{found.id}",
            )
    return None


def unfinished(review: Review) -> Advice | None:
    session, thought = review.session, review.thought
    if not thought.final:
        return None
    blockers = [
        session.thoughts[each.on].number
        for each in session.all(Extension)
        if each.is_open_critique and each.impact == "blocker" and each.on and each.on not in session.dead
    ]
    if blockers:
        left = f"a blocker on thought {listed(blockers)} is open. Revise or correct it first"
    elif thought.sub_steps:
        left = f"it lists sub-steps ({listed(thought.sub_steps, 2)}). Work through them, or tell the user what is left"
    elif thought.confidence and thought.confidence < review.settings.low_confidence.below:
        left = f"confidence is {thought.confidence}/10. Verify it, or tell the user that it is uncertain"
    else:
        return None
    return Advice("unfinished", f"Thought {thought.number} ends the chain, but {left}.")


def forgotten_branch(review: Review) -> Advice | None:
    if not review.thought.final:
        return None
    names = open_branches(review.session, [review.thought.id])
    # A chain with many open branches is a survey, whose branches were never meant to be settled.
    if not 0 < len(names) <= review.settings.forgotten_branch.most:
        return None
    return Advice(
        "forgotten_branch",
        f"Thought {review.thought.number} ends the chain with branch {listed(names)} still open. "
        "Finish it, or mark it with deadEnd.",
    )


def stagnation(review: Review) -> Advice | None:
    thought = review.thought
    if original := review.session.thoughts.get(thought.revises or 0):
        if original.confidence != thought.confidence and thought.confidence:
            return None
        if not says_the_same(original.text, thought.text):
            return None
        return Advice(
            "stagnation", f"Thought {thought.number} revises {original.number} but changes nothing. Say what was wrong."
        )
    if thought.final or not (echoes := review.echoes):
        return None
    return Advice(
        "stagnation",
        f"Thought {thought.number} says what thought {echoes[0].number} said. Get new evidence or try another angle.",
    )


def falling_confidence(review: Review) -> Advice | None:
    thought, falls = review.thought, review.settings.falling_confidence.falls
    if not thought.confidence or thought.id in review.session.dead:
        return None
    line = [review.session.thoughts[each] for each in review.session.branches[thought.branch].thoughts[-falls - 8 :]]
    course = [each.confidence for each in line if each.confidence][-falls - 1 :]
    if len(course) <= falls or any(before <= after for before, after in pairwise(course)):
        return None
    return Advice(
        "falling_confidence",
        f"Confidence fell from {course[0]} to {course[-1]} by thought {thought.number}. "
        "Branch from the last step that you trusted.",
    )


def low_confidence(review: Review) -> Advice | None:
    thought = review.thought
    if not thought.confidence or thought.confidence >= review.settings.low_confidence.below:
        return None
    if thought.id in review.session.dead or (thought.final and review.settings.unfinished.enabled):
        return None
    return Advice(
        "low_confidence",
        f"Thought {thought.number} has confidence {thought.confidence}/10. Test it before you build on it.",
    )


def missing_critique(review: Review) -> Advice | None:
    session, thought = review.session, review.thought
    if session.spoken < review.settings.missing_critique.thoughts or session.challenged or thought.final:
        return None
    if ("missing_critique", None) in session.nudged_at or session.dead:
        return None
    # Judged once, when the count is reached: a chain that weighs objections in prose needs no reminder.
    if session.spoken > review.settings.missing_critique.thoughts + review.settings.rest:
        return None
    if any(SELF_CRITIQUE.search(fold(each.text[:4000])) for each in (thought, *review.recent)):
        return None
    return Advice(
        "missing_critique",
        f"{session.spoken} thoughts and none challenged. "
        f"Give the strongest objection to thought {thought.number}, or an alternative.",
    )


Rule = Callable[[Review], Advice | None]
RULES: tuple[Rule, ...] = (
    loop,
    dead_end,
    unfinished,
    forgotten_branch,
    stagnation,
    falling_confidence,
    low_confidence,
    missing_critique,
)
FOR_REPEATS: tuple[Rule, ...] = (loop,)
FOR_CARDS: tuple[Rule, ...] = (dead_end,)
FOR_CONVERSATIONS: tuple[Rule, ...] = (loop, dead_end)
_SAID_BETTER_BY = {"stagnation": "loop", "low_confidence": "falling_confidence", "missing_critique": "loop"}


def advise(review: Review, rules: Sequence[Rule] = RULES) -> list[Advice]:
    """At most two nudges, the most urgent first."""
    found: dict[str, Advice] = {}
    for rule in rules if review.settings.enabled else ():
        name = rule.__name__
        if not getattr(review.settings, name).enabled or _SAID_BETTER_BY.get(name) in found:
            continue
        if (rule is loop or not review.is_resting(name)) and (advice := rule(review)):
            found[name] = advice
    return list(found.values())[:2]


def failing_again(session: Session, action: ToolCall, settings: CoachSettings) -> Advice | None:
    """A loop in a followed conversation: the same tool call keeps failing."""
    times = 0
    for earlier in session.recent_actions:
        if earlier.digest == action.digest and earlier.state != "running":
            times = times + 1 if earlier.state == "failed" else 0
    if not (settings.enabled and settings.loop.enabled) or times < settings.loop.repeats:
        return None
    return Advice("loop", f"The same call has failed {times} times: {action.tool} {first_sentence(action.text, 80)}")
