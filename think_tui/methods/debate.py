"""`debate`: which arguments stand, by Dung's grounded semantics."""

from collections.abc import Collection, Iterable, Sequence
from itertools import count
from typing import ClassVar, Literal, Self

from pydantic import Field

from think_tui.arguments.lenient import Fraction
from think_tui.methods.base import Method, Texts
from think_tui.session.blocks import Block, Card, Tone, Toned, items, joined, prose
from think_tui.text.display import first_sentence, listed

ArgumentType = Literal["thesis", "antithesis", "synthesis", "objection", "rebuttal"]
ArgumentStatus = Literal["accepted", "defeated", "undecided"]
_TONES: dict[ArgumentStatus, Tone] = {"accepted": "good", "defeated": "bad", "undecided": "doubt"}


def grounded(arguments: Collection[str], attacks: Iterable[tuple[str, str]]) -> dict[str, ArgumentStatus]:
    """The status of each argument.

    An argument is accepted once all its attackers are defeated, and defeated once one of them is accepted.
    """
    attackers: dict[str, set[str]] = {each: set() for each in arguments}
    targets: dict[str, set[str]] = {each: set() for each in arguments}
    for attacker, target in attacks:
        if attacker in attackers and target in attackers:
            attackers[target].add(attacker)
            targets[attacker].add(target)
    standing: dict[str, ArgumentStatus] = dict.fromkeys(arguments, "undecided")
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
        debate, standing = _judge(history)
        return self._card(items("The debate as it stands", _claims(debate, standing)), standing)

    def outcome(self, history: Sequence[Self]) -> Card:
        return self._card(None, _judge(history)[1])

    @classmethod
    def endings(cls, cards: Sequence[Sequence[Self]], history: Sequence[Self]) -> list[Card]:
        debate, standing = _judge(history)
        ended = []
        for versions in cards:
            now = versions[-1].merged(versions)
            stands = standing[now.card_id]
            ended.append(now._card(items("Standing", [Toned(now._place(stands), _TONES[stands])]), standing))
        if len(debate) > 1:
            ended[-1].blocks = [*ended[-1].blocks, items("The debate as it stands", _claims(debate, standing))]
        return ended

    def _place(self, standing: ArgumentStatus) -> str:
        return joined(
            f"{self.card_id}: {self.argument_type}",
            (self.attacked and f"attacks {listed(self.attacked)}") or None,
            (self.supports and f"supports {listed(self.supports)}") or None,
            standing,
        )

    def _card(self, opening: Block | None, standing: dict[str, ArgumentStatus]) -> Card:
        unknown = [
            each for each in (self.responds_to, *self.supports, *self.contradicts) if each and each not in standing
        ]
        return Card(
            f"{self.argument_type}: {first_sentence(self.claim)}",
            [
                opening,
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


def _judge(history: Sequence[Argument]) -> tuple[dict[str, Argument], dict[str, ArgumentStatus]]:
    debate: dict[str, Argument] = {}
    for each in history:
        debate[each.card_id] = each.merged([debate[each.card_id], each]) if each.card_id in debate else each
    return debate, grounded(debate, ((key, target) for key, each in debate.items() for target in each.attacked))


def _claims(debate: dict[str, Argument], standing: dict[str, ArgumentStatus]) -> list[Toned]:
    return [
        Toned(f"{first_sentence(each.claim, 200)} ({each._place(standing[key])})", _TONES[standing[key]])
        for key, each in debate.items()
    ]
