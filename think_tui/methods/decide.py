"""`decide`: a ranking, expected values, and how close the call is."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field

from think_tui.arguments.lenient import ArgumentObject, Fraction
from think_tui.methods.base import Iteration, Method, Slot, Texts
from think_tui.session.blocks import Block, Card, Cell, Meter, Toned, items, joined, prose, table
from think_tui.text.display import first_sentence, listed
from think_tui.text.words import words

Weights = Mapping[str, float]
Scores = Mapping[str, Mapping[str, float]]
_NOISE = 1e-9


class TippingPoint(NamedTuple):
    criterion: str
    change: float
    winner: str


def rank(weights: Weights, scores: Scores) -> list[tuple[str, float]]:
    """Options, best first, by their scores under weights that are scaled to sum to 1. A missing score is 0."""
    total = sum(weights.values())
    shares = {criterion: weight / total if total else 1 / len(weights) for criterion, weight in weights.items()}
    totals = {
        option: round(sum(share * own.get(criterion, 0) for criterion, share in shares.items()), 9)
        for option, own in scores.items()
    }
    return sorted(totals.items(), key=lambda entry: -entry[1])


def tipping_point(weights: Weights, scores: Scores) -> TippingPoint | None:
    """The smallest change of one weight, the others held, past which another option wins. Weights stay in 0 to 1."""
    ranking = rank(weights, scores)
    if len(ranking) < 2 or ranking[0][1] == ranking[1][1] or not any(weights.values()):
        return None
    winner = scores[ranking[0][0]]
    found = []
    for rival, _ in ranking[1:]:
        gaps = {criterion: winner.get(criterion, 0) - scores[rival].get(criterion, 0) for criterion in weights}
        lead = sum(weights[criterion] * gap for criterion, gap in gaps.items())
        for criterion, gap in gaps.items():
            if gap and _NOISE < weights[criterion] - lead / gap < 1 - _NOISE:
                # Of rivals that draw level at one point, the one that gains fastest wins just past it.
                found.append((round(abs(lead / gap), 9), -abs(gap), TippingPoint(criterion, -lead / gap, rival)))
    return min(found)[2] if found else None


class Option(ArgumentObject):
    id: str | None = None
    name: str | None = None
    description: str | None = None


class Criterion(Option):
    weight: Fraction = None


class Score(ArgumentObject):
    option_id: str = ""
    criterion_id: str = ""
    score: float | None = None


class OptionOutcome(ArgumentObject):
    id: str | None = None
    option_id: str = ""
    description: str | None = None
    probability: Fraction = None
    value: float | None = None
    confidence_in_estimate: Fraction = None


class DecisionAnalysis(Method):
    echoed: ClassVar[tuple[str, ...]] = ("decision_id", "stage", "analysis_type", "iteration", "next_stage_needed")

    decision_statement: str
    options: list[Option]
    criteria: list[Criterion] = Field(default_factory=list)
    scores: list[Score] = Field(default_factory=list, description="Any one scale; higher is better")
    possible_outcomes: list[OptionOutcome] = Field(default_factory=list)
    analysis_type: (
        Literal["pros-cons", "weighted-criteria", "decision-tree", "expected-value", "scenario-analysis"] | None
    ) = None
    stage: (
        Literal[
            "problem-definition",
            "options-generation",
            "criteria-definition",
            "evaluation",
            "sensitivity-analysis",
            "decision",
        ]
        | None
    ) = None
    stakeholders: Texts
    constraints: Texts
    time_horizon: str | None = None
    risk_tolerance: Literal["risk-averse", "risk-neutral", "risk-seeking"] | None = None
    recommendation: str | None = None
    rationale: str | None = None
    decision_id: str | None = None
    iteration: Iteration = None
    next_stage_needed: bool | None = None

    @property
    def card_id(self) -> str:
        return self.decision_id or self.decision_statement[:200]

    def updates(self, state: Mapping[Slot, Any]) -> Iterator[tuple[Slot, Any]]:
        yield from self._fields_but("scores", "possible_outcomes")
        scores = (each for each in self.scores if each.score is not None)
        yield from ((("score", f"{each.option_id}/{each.criterion_id}"), each.score) for each in scores)
        outcomes: dict[Slot, list[OptionOutcome]] = {}
        for each in self.possible_outcomes:
            outcomes.setdefault(("outcome", each.option_id), []).append(each)
        yield from outcomes.items()

    def work_out(self, history: Sequence[Self]) -> Card:
        now = self.merged(history)
        card = Card(first_sentence(self.decision_statement), [])
        options, criteria = _Names(now.options, "option"), _Names(now.criteria, "criterion")
        card.warnings += options.check(
            [each.option_id for each in self.scores] + [each.option_id for each in self.possible_outcomes]
        )
        card.warnings += criteria.check([each.criterion_id for each in self.scores])
        blocks = [*_weigh(history, now, options, criteria, card), *_expect(history, options, card)]
        standings = [(each["optionId"], each["score"]) for each in card.data["ranking"]]
        if standings := standings or sorted(card.data["expectedValues"].items(), key=lambda entry: -entry[1]):
            best = [option for option, score in standings if score == standings[0][1]]
            card.title += f" → {options.label(best[0]) if len(best) == 1 else 'a tie'}"
            if len(best) > 1:
                card.warnings.append(f"{listed(best)} tie for first place.")
            if (advised := options.named_in(now.recommendation or "")) and advised not in best:
                card.warnings.append(
                    f"The recommendation is {listed([advised])}, but {listed(best)} is the top option."
                )
        card.blocks = [
            prose("Decision", now.decision_statement),
            *blocks,
            prose("Recommendation", joined(now.recommendation, now.rationale, by="\n\n")),
            items(
                "Options",
                [
                    joined(options.label(key), each.description, by=": ")
                    for key, each in options.all.items()
                    if each.description or not standings
                ],
            ),
            None if card.data["ranking"] else items("Criteria", map(criteria.label, criteria.all)),
            items("Constraints", now.constraints),
            items("Stakeholders", now.stakeholders),
            prose("Frame", joined(now.stage, now.analysis_type, now.time_horizon, now.risk_tolerance)),
        ]
        return card


class _Names:
    """Options or criteria by their key: the id or, failing that, the name."""

    def __init__(self, entries: Sequence[Option], noun: str) -> None:
        self.noun = noun
        self.keys = [each.id or each.name or f"{noun}-{at}" for at, each in enumerate(entries, 1)]
        self.all = dict(zip(self.keys, entries, strict=True))
        self._by_name = {(each.name or key).casefold(): key for key, each in self.all.items()}

    def key(self, reference: str) -> str | None:
        return reference if reference in self.all else self._by_name.get(reference.casefold())

    def label(self, key: str) -> str:
        return self.all[key].name or key

    def check(self, references: Sequence[str]) -> list[str]:
        unknown = dict.fromkeys(each or "(no id)" for each in references if self.key(each) is None)
        found = [f"Unknown {self.noun} {listed(unknown)}; known: {listed(self.all) or 'none'}."] if unknown else []
        if len(self.all) < len(self.keys):
            found.append(f"More than one {self.noun} has the same id; the last counts.")
        return found

    def named_in(self, text: str) -> str | None:
        """The entry that `text` is, or names first. An id such as "a" is too short to look for in a sentence."""
        sentence = f" {' '.join(words(text))} "
        mentions = [
            (sentence.find(phrase), -len(phrase), key)
            for key in self.all
            for name in (self.label(key), key)
            if len(name) > 1 and (phrase := f" {' '.join(words(name))} ").strip() and phrase in sentence
        ]
        return self.key(text.strip()) or (min(mentions)[2] if mentions else None)


def _weigh(
    history: Sequence[DecisionAnalysis], now: DecisionAnalysis, options: _Names, criteria: _Names, card: Card
) -> list[Block | None]:
    scores: dict[str, dict[str, float]] = {option: {} for option in options.all}
    for each in (score for version in history for score in version.scores):
        option, criterion = options.key(each.option_id), criteria.key(each.criterion_id)
        if option and criterion and each.score is not None:
            scores[option][criterion] = each.score
    card.data["ranking"] = []
    missing = [f"{option}/{each}" for option, own in scores.items() for each in criteria.all if each not in own]
    if not any(scores.values()):
        card.warnings += [f"Missing scores: {listed(missing)}."] if missing else []
        return []
    if missing:
        card.warnings.append(f"Missing scores count as 0: {listed(missing)}.")
    given = {key: each.weight for key, each in zip(criteria.keys, now.criteria, strict=True) if each.weight is not None}
    usual = fmean(given.values()) if given else 1 / len(criteria.all)
    weights = {key: given.get(key, usual) for key in criteria.all}
    if given and len(given) < len(weights):
        card.warnings.append(f"No weight for {listed(key for key in weights if key not in given)}; the mean is used.")
    ranking = rank(weights, scores)
    card.data["ranking"] = [{"optionId": option, "score": round(score, 6)} for option, score in ranking]
    closeness = None
    if point := tipping_point(weights, scores):
        before = weights[point.criterion]
        card.data["sensitivity"] = {
            "criterionId": point.criterion,
            "weight": before,
            "change": round(point.change, 9),
            "newWeight": round(before + point.change, 9),
            "newWinner": point.winner,
        }
        closeness = (
            f"{options.label(point.winner)} wins if the weight of {criteria.label(point.criterion)} "
            f"moves from {before:.2g} past {before + point.change:.2g}."
        )
    elif len(ranking) > 1 and ranking[0][1] != ranking[1][1]:
        card.data["sensitivity"] = None
        closeness = "No change of a single weight changes the winner."
    grid: list[list[Cell]] = [
        [
            criteria.label(key),
            f"{weight:.2g}",
            *(f"{scores[o][key]:g}" if key in scores[o] else "-" for o, _ in ranking),
        ]
        for key, weight in weights.items()
    ]
    scale = max(abs(score) for own in scores.values() for score in own.values())
    return [
        table("Ranking", ["Option", "Score"], _bars(ranking, options, scale)),
        table("Scores", ["Criterion", "Weight", *(f"#{place}" for place in range(1, len(ranking) + 1))], grid),
        prose("How close", closeness),
    ]


def _expect(history: Sequence[DecisionAnalysis], options: _Names, card: Card) -> list[Block | None]:
    outcomes: dict[str, list[OptionOutcome]] = {}
    for version in history:
        fresh: dict[str, list[OptionOutcome]] = {}
        for outcome in version.possible_outcomes:
            if option := options.key(outcome.option_id):
                fresh.setdefault(option, []).append(outcome)
        outcomes |= fresh
    values = {}
    for option, own in outcomes.items():
        values[option] = round(sum((each.probability or 0) * (each.value or 0) for each in own), 6)
        if abs((total := sum(each.probability or 0 for each in own)) - 1) > 0.011:
            card.warnings.append(f"The probabilities of {listed([option])} sum to {total:g}, not 1.")
    card.data["expectedValues"] = values
    ranking = sorted(values.items(), key=lambda entry: -entry[1])
    described = [
        f"{options.label(option)}: {each.description or each.id or 'outcome'} "
        f"({each.probability or 0:.0%}, value {each.value or 0:g})"
        for option, own in outcomes.items()
        for each in own
    ]
    scale = max(map(abs, values.values()), default=0)
    return [table("Expected value", ["Option", "Value"], _bars(ranking, options, scale)), items("Outcomes", described)]


def _bars(ranking: Sequence[tuple[str, float]], options: _Names, scale: float) -> list[list[Cell]]:
    return [
        [
            Toned(f"#{place} {options.label(option)}", "good" if score == ranking[0][1] else "plain"),
            Meter(max(0, score / scale) if scale else 0, f"{round(score, 2):g}"),
        ]
        for place, (option, score) in enumerate(ranking, 1)
    ]
