"""`debate`: which arguments stand, by Dung's grounded semantics."""

from collections.abc import Collection, Iterable, Sequence
from itertools import count
from typing import ClassVar, Literal, Self

from pydantic import Field

from think_tui.arguments.lenient import Fraction
from think_tui.methods.base import Method, Texts
from think_tui.session.blocks import Card, Tone, Toned, items, joined, prose
from think_tui.text.display import first_sentence, listed

ArgumentType = Literal["thesis", "antithesis", "synthesis", "objection", "rebuttal"]
Standing = Literal["accepted", "defeated", "undecided"]
_TONES: dict[Standing, Tone] = {"accepted": "good", "defeated": "bad", "undecided": "doubt"}


def grounded(arguments: Collection[str], attacks: Iterable[tuple[str, str]]) -> dict[str, Standing]:
    """An argument is accepted once all its attackers are defeated, and defeated once one of them is accepted."""
    attackers: dict[str, set[str]] = {each: set() for each in arguments}
    targets: dict[str, set[str]] = {each: set() for each in arguments}
    for attacker, target in attacks:
        if attacker in attackers and target in attackers:
            attackers[target].add(attacker)
            targets[attacker].add(target)
    standing: dict[str, Standing] = dict.fromkeys(arguments, "undecided")
    unopposed = [each for each in arguments if not attackers[each]]
    while unopposed:
        winner = unopposed.pop()
        standing[winner] = "accepted"
        for loser in targets[winner]:
            if standing[loser] == "undecided":
                standing[loser] = "defeated"
                for freed in targets[loser]:
                    attackers[freed].discard(loser)
                    if not attackers[freed]:
                        unopposed.append(freed)
    return standing


class Argument(Method):
    spans_session: ClassVar[bool] = True
    echoed: ClassVar[tuple[str, ...]] = ("argument_id", "argument_type", "next_argument_needed")

    claim: str
    premises: Texts
    conclusion: str | None = None
    argument_id: str | None = None
    argument_type: ArgumentType
    confidence: Fraction = None
    responds_to: str | None = None
    supports: Texts
    contradicts: Texts
    strengths: Texts
    weaknesses: Texts
    suggested_next_types: list[ArgumentType] = Field(default_factory=list)
    next_argument_needed: bool | None = None

    @property
    def card_id(self) -> str:
        return self.argument_id or ""

    @property
    def attacked(self) -> list[str]:
        opposes = self.responds_to and self.argument_type in ("antithesis", "objection", "rebuttal")
        return list(dict.fromkeys([*self.contradicts, *([self.responds_to or ""] if opposes else [])]))

    def identified(self, history: Sequence[Self]) -> Self:
        taken = {each.argument_id for each in history}
        free = (name for number in count(len(taken) + 1) if (name := f"arg-{number}") not in taken)
        return self if self.argument_id else self.model_copy(update={"argument_id": next(free)})

    def work_out(self, history: Sequence[Self]) -> Card:
        debate: dict[str, Self] = {}
        for each in history:
            debate[each.card_id] = each.merged([debate[each.card_id], each]) if each.card_id in debate else each
        standing = grounded(debate, ((key, target) for key, each in debate.items() for target in each.attacked))
        unknown = [
            each for each in (self.responds_to, *self.supports, *self.contradicts) if each and each not in debate
        ]
        claims = [
            Toned(
                joined(
                    f"{first_sentence(each.claim, 200)} ({key}: {each.argument_type}",
                    (each.attacked and f"attacks {listed(each.attacked)}") or None,
                    (each.supports and f"supports {listed(each.supports)}") or None,
                    f"{standing[key]})",
                ),
                _TONES[standing[key]],
            )
            for key, each in debate.items()
        ]
        return Card(
            f"{self.argument_type}: {first_sentence(self.claim)}",
            [
                items("The debate as it stands", claims),
                prose("Claim", self.claim),
                items("Premises", self.premises, numbered=True),
                prose("Conclusion", self.conclusion),
                items("Strengths", self.strengths),
                items("Weaknesses", self.weaknesses),
            ],
            {"standing": standing},
            [f"Unknown argument {listed(unknown)}; it takes effect once that id arrives."] if unknown else [],
            self.confidence,
        )
