"""The arithmetic of a weighted decision."""

from collections.abc import Mapping
from typing import NamedTuple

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
