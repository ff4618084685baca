"""What a fork has copied from its parent, so that it counts there and not again in the fork."""

from collections import Counter

from think_tui.session.activity import Tokens
from think_tui.session.turns import Turn


class Inheritance:
    """A fork goes on with a new prompt, so it inherits whole turns: those that began by the time `until`.

    It keeps a tally for every turn, since `until` may be learnt after a follower has shed them.
    """

    def __init__(self) -> None:
        self.until: float | None = None
        self._steps: Counter[float] = Counter()
        self._tokens: dict[float, Tokens] = {}

    def covers(self, began: float | None) -> bool:
        return self.until is not None and began is not None and began <= self.until

    def take_row(self, turn: Turn, at: float, is_a_step: bool) -> None:
        if turn.began is None:
            turn.began, turn.is_inherited = at, self.covers(at)
        self._steps[turn.began] += is_a_step

    def take_tokens(self, turn: Turn, tokens: Tokens) -> None:
        if turn.began is not None:
            self._tokens[turn.began] = tokens.plus(self._tokens.get(turn.began))

    @property
    def steps(self) -> int:
        return 0 if self.until is None else sum(count for began, count in self._steps.items() if self.covers(began))

    def own_part(self, total: Tokens | None) -> Tokens | None:
        if total is None or self.until is None:
            return total
        for began, tokens in self._tokens.items():
            total = total.minus(tokens) if self.covers(began) else total
        return total if any(total) else None
