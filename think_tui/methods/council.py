"""`council`: who has said what, who has not spoken, and what is still disputed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from think_tui.arguments.lenient import ArgumentObject, Fraction
from think_tui.methods.base import Iteration, Method, Slot, Texts
from think_tui.session.blocks import Card, Tone, Toned, items, joined, prose
from think_tui.text.display import counted, first_sentence, listed

ContributionType = Literal["observation", "question", "insight", "concern", "suggestion", "challenge", "synthesis"]
_TONES: dict[str | None, Tone] = {"concern": "doubt", "challenge": "doubt", "synthesis": "good"}


class Communication(ArgumentObject):
    style: str | None = None
    tone: str | None = None


class Persona(ArgumentObject):
    id: str | None = None
    name: str | None = None
    expertise: Texts
    background: str | None = None
    perspective: str | None = None
    biases: Texts
    communication: Communication | None = None


class Contribution(ArgumentObject):
    persona_id: str = ""
    content: str = ""
    type: ContributionType | None = None
    confidence: Fraction = None
    reference_ids: Texts


class Stance(ArgumentObject):
    persona_id: str = ""
    position: str | None = None
    arguments: Texts


class Disagreement(ArgumentObject):
    topic: str = ""
    positions: list[Stance] = Field(default_factory=list)


class Council(Method):
    echoed: ClassVar[tuple[str, ...]] = (
        "session_id",
        "stage",
        "active_persona_id",
        "next_persona_id",
        "iteration",
        "next_contribution_needed",
    )

    topic: str
    personas: list[Persona]
    contributions: list[Contribution] = Field(default_factory=list)
    stage: Literal["problem-definition", "ideation", "critique", "integration", "decision", "reflection"] | None = None
    active_persona_id: str | None = None
    next_persona_id: str | None = None
    consensus_points: Texts
    disagreements: list[Disagreement] = Field(default_factory=list)
    key_insights: Texts
    open_questions: Texts
    final_recommendation: str | None = None
    suggested_contribution_types: list[ContributionType] = Field(default_factory=list)
    session_id: str | None = Field(None, description="The council's own id")
    iteration: Iteration = None
    next_contribution_needed: bool | None = None

    @property
    def card_id(self) -> str:
        return self.session_id or self.topic[:200]

    @property
    def seats(self) -> list[tuple[str, Persona]]:
        return [(each.id or each.name or f"persona-{at}", each) for at, each in enumerate(self.personas, 1)]

    def updates(self, state: Mapping[Slot, Any]) -> Iterator[tuple[Slot, Any]]:
        yield from self._fields_but("personas", "contributions")
        yield from ((("persona", key), each) for key, each in self.seats)
        yield from ((("contribution", each.persona_id, each.content), each) for each in self.contributions)

    def work_out(self, history: Sequence[Self]) -> Card:
        now = self.merged(history)
        seats = {key: each for version in history for key, each in version.seats}
        names = {key: each.name or key for key, each in seats.items()}
        keys = {name: key for key, name in names.items()} | {key: key for key in seats}
        # Some models resend every contribution with each call, and others only the new ones.
        said = {(each.persona_id, each.content): each for version in history for each in version.contributions}
        spoken: dict[str, list[Contribution]] = {key: [] for key in seats}
        for each in said.values():
            spoken.setdefault(keys.get(each.persona_id, each.persona_id), []).append(each)
        silent = [key for key in seats if not spoken[key]]
        references = [self.active_persona_id, self.next_persona_id, *(each.persona_id for each in self.contributions)]
        references += [stance.persona_id for each in self.disagreements for stance in each.positions]
        unknown = dict.fromkeys(each for each in references if each and each not in keys)
        disputes = [
            items(
                f"Disputed: {each.topic}",
                [
                    joined(names.get(stance.persona_id, stance.persona_id), stance.position, *stance.arguments, by=": ")
                    for stance in each.positions
                ]
                or ["No positions yet"],
            )
            for each in now.disagreements
        ]
        return Card(
            first_sentence(self.topic),
            [
                prose("Topic", now.topic),
                prose("Recommendation", now.final_recommendation),
                *(items(_introduce(key, seats.get(key)), map(_quote, own)) for key, own in spoken.items()),
                prose("Yet to speak", ", ".join(names[key] for key in silent)),
                items("Agreed", [Toned(point, "good") for point in now.consensus_points]),
                *disputes,
                items("Insights", now.key_insights),
                items("Open questions", now.open_questions),
            ],
            {
                "contributions": {key: len(spoken[key]) for key in seats},
                "silent": silent,
                "openDisagreements": [each.topic for each in now.disagreements],
            },
            [f"Unknown persona {listed(unknown)}; it takes effect once that id arrives."] if unknown else [],
            progress=[f"{names[key]}: {counted(len(spoken[key]), 'contribution')}" for key in seats],
        )


def _introduce(key: str, persona: Persona | None) -> str:
    if persona is None:
        return f"{key or 'Unnamed'} (not seated)"
    return (persona.name or key) + (f" ({', '.join(persona.expertise)})" if persona.expertise else "")


def _quote(said: Contribution) -> Toned:
    aside = joined(said.type, None if said.confidence is None else f"{said.confidence:.0%}")
    return Toned(said.content + (f" ({aside})" if aside else ""), _TONES.get(said.type, "plain"))
