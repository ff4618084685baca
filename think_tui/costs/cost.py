"""An estimate in dollars, with what it leaves out, and the words for both."""

from typing import NamedTuple

from think_tui.text.display import listed
from think_tui.text.json import Json

ESTIMATE = "an estimate at API prices"
UNNAMED = "an unnamed model"


class Cost(NamedTuple):
    """`dollars` is None until a token has a price. The tokens `left_out` are of `unknown_models`, which have none."""

    dollars: float | None = None
    left_out: int = 0
    unknown_models: frozenset[str] = frozenset()

    def plus(self, other: "Cost") -> "Cost":
        dollars = self.dollars if other.dollars is None else other.dollars + (self.dollars or 0)
        return Cost(dollars, self.left_out + other.left_out, self.unknown_models | other.unknown_models)

    @property
    def figure(self) -> str:
        """The amount alone, with a plus if it leaves something out. Empty if there is none."""
        return "" if self.dollars is None else in_dollars(self.dollars) + "+" * bool(self.left_out)

    @property
    def brief(self) -> str:
        """The amount as an estimate, for a line that has no room to say more."""
        if self.dollars is None:
            return ""
        amount = in_dollars(self.dollars)
        return self.figure if amount.startswith("<") else f"{'at least' if self.left_out else 'about'} {amount}"

    @property
    def omission(self) -> str:
        """What has no price, or nothing."""
        models = listed(sorted(each or UNNAMED for each in self.unknown_models), 4)
        return f"{self.left_out:,} tokens of {models}" if self.left_out else ""

    @property
    def sentence(self) -> str:
        """The amount with all that qualifies it. Empty if no tokens were counted."""
        if self.dollars is None:
            return self.omission and f"not known. There is no price for {self.omission}."
        told = f"{in_dollars(self.dollars)}, {ESTIMATE}."
        return f"{told} It leaves out {self.omission}, for which there is no price." if self.left_out else told

    def json_keys(self) -> Json:
        keys: Json = {"cost": None if self.dollars is None else round(self.dollars, 6)}
        models = [each or None for each in sorted(self.unknown_models)]
        return keys | ({"costLeavesOut": {"tokens": self.left_out, "models": models}} if self.left_out else {})


def in_dollars(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"
