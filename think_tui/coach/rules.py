"""The coach: small pure rules that each look at the newest thought."""

from collections.abc import Callable
from itertools import pairwise

from think_tui.coach.phrases import SELF_CRITIQUE
from think_tui.coach.review import Advice, Review, Rule, Trigger
from think_tui.config.settings import CoachSettings, Switch
from think_tui.session.records import DeadEnd, Extension
from think_tui.session.winning_path import open_branches
from think_tui.text.display import listed, shorten
from think_tui.text.secrets import mask
from think_tui.text.similarity import says_the_same
from think_tui.text.words import fold

RULES: list[Rule] = []
ThoughtJudge = Callable[[Review], Advice | None]


def rule(
    switch: Callable[[CoachSettings], Switch],
    also_on: tuple[Trigger, ...] = (),
    said_better_by: ThoughtJudge | None = None,
    rests: bool = True,
) -> Callable[[ThoughtJudge], ThoughtJudge]:
    """Declare a rule for thoughts. The rules stand in this file in order of urgency."""

    def declare(judge: ThoughtJudge) -> ThoughtJudge:
        better = said_better_by.__name__ if said_better_by else None
        RULES.append(Rule(judge.__name__, judge, switch, ("thought", *also_on), better, rests))
        return judge

    return declare


@rule(lambda settings: settings.loop, also_on=("repeat", "conversation"), rests=False)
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


@rule(lambda settings: settings.dead_end, also_on=("card", "conversation"))
def dead_end(review: Review) -> Advice | None:
    thought = review.thought
    if thought.id in review.session.dead:
        return None
    for session in filter(None, (review.session, review.earlier)):
        if not session.dead:
            continue
        for found in review.matcher.revivals(thought.text, session, review.settings.dead_end.similarity):
            if review.is_resting("dead_end", f"{session.id}:{found.id}"):
                continue
            first = session.thoughts.get(found.thoughts[0])
            where = f"thought {first.number}" if first and session is review.session else "earlier"
            return _dead_end_advice(review, session.id, found, where)
    for other, found in review.elsewhere:
        if not review.is_resting("dead_end", f"{other}:{found.id}"):
            return _dead_end_advice(review, other, found, f"session {other} of this project")
    return None


def _dead_end_advice(review: Review, session: str, found: DeadEnd, where: str) -> Advice:
    """The match is one of words alone, so it quotes the earlier idea and leaves the judgement to the model."""
    verb = "the user vetoed" if found.source == "veto" else "was given up"
    idea, reason = next(iter(found.ideas), ""), found.reason
    if session != review.session.id:
        idea, reason = mask(idea)[0], mask(reason)[0]
    quoted = f': "{shorten(idea, 160)}"' if idea else "."
    why = f" The reason: {shorten(reason, 240).rstrip('.')}." if reason else ""
    return Advice(
        "dead_end",
        f"Thought {review.thought.number} resembles an idea that {verb} ({where}){quoted}{why} "
        "If it is the same idea, say what has changed or try another.",
        f"{session}:{found.id}",
    )


@rule(lambda settings: settings.unfinished)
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


@rule(lambda settings: settings.forgotten_branch)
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


@rule(lambda settings: settings.stagnation, said_better_by=loop)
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


@rule(lambda settings: settings.falling_confidence)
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


@rule(lambda settings: settings.low_confidence, said_better_by=falling_confidence)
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


@rule(lambda settings: settings.missing_critique, said_better_by=loop)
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


def advise(review: Review, trigger: Trigger) -> list[Advice]:
    """Run the rules for that trigger. Returns at most two nudges, the most urgent first."""
    found: dict[str, Advice] = {}
    for each in RULES if review.settings.enabled else ():
        if trigger not in each.triggers or not each.switch(review.settings).enabled or each.said_better_by in found:
            continue
        if not (each.rests and review.is_resting(each.name)) and (advice := each.judge(review)):
            found[each.name] = advice
    return list(found.values())[:2]
