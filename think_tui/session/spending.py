"""The tokens of each request to a model, by the row that the request gave."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from think_tui.session.activity import Tokens, ToolCall
from think_tui.session.records import Thought

Spender = Thought | ToolCall


class Spend(NamedTuple):
    """Tokens of one request, which the event `seq` counted. `spender` is the row that the request gave, if known.

    `context` is the size of the whole request, on which its price may depend. It is 0 for a total of many requests.
    """

    seq: int
    at: float
    tokens: Tokens
    model: str
    context: int
    spender: Spender | None


class Spending:
    """A conversation's spends, in the order of their events."""

    def __init__(self) -> None:
        self.all: list[Spend] = []
        self._by_spender: dict[Spender | None, list[Spend]] = {}

    def add(self, spend: Spend) -> None:
        self.all.append(spend)
        self._by_spender.setdefault(spend.spender, []).append(spend)

    def on(self, spenders: Iterable[Spender | None]) -> Iterator[Spend]:
        """Yield what those rows spent. None stands for what belongs to no row."""
        return (spend for each in dict.fromkeys(spenders) for spend in self._by_spender.get(each, ()))

    def keep_only(self, spenders: Iterable[Spender]) -> None:
        self.all = list(self.on([None, *spenders]))
        kept = {each.spender for each in self.all}
        self._by_spender = {key: spends for key, spends in self._by_spender.items() if key in kept}
