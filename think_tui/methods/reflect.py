"""`reflect`: confidence that the evidence does not carry."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from pydantic import Field

from think_tui.arguments.lenient import ArgumentObject, Fraction
from think_tui.methods.base import Iteration, Method, Texts
from think_tui.session.blocks import Card, items, joined, prose, share, table
from think_tui.text.display import first_sentence, listed, shorten

HIGH_CONFIDENCE = 0.7


class Knowledge(ArgumentObject):
    domain: str | None = None
    knowledge_level: Literal["expert", "proficient", "familiar", "basic", "minimal", "none"] | None = None
    confidence_score: Fraction = None
    supporting_evidence: str | None = None
    known_limitations: Texts
    relevant_training_cutoff: str | None = None


class Claim(ArgumentObject):
    claim: str = ""
    status: Literal["fact", "inference", "speculation", "uncertain"] | None = None
    confidence_score: Fraction = None
    evidence_basis: str | None = None
    falsifiability_criteria: str | None = None
    alternative_interpretations: Texts


class ReasoningStep(ArgumentObject):
    step: str = ""
    potential_biases: Texts
    assumptions: Texts
    logical_validity: Fraction = None
    inference_strength: Fraction = None

    @property
    def strength(self) -> float | None:
        return min(
            (each for each in (self.logical_validity, self.inference_strength) if each is not None), default=None
        )


class Reflection(Method):
    echoed: ClassVar[tuple[str, ...]] = ("monitoring_id", "stage", "iteration", "next_assessment_needed")

    task: str
    stage: Literal["knowledge-assessment", "planning", "execution", "monitoring", "evaluation", "reflection"] | None = (
        None
    )
    knowledge_assessment: Knowledge | None = None
    claims: list[Claim] = Field(default_factory=list)
    reasoning_steps: list[ReasoningStep] = Field(default_factory=list)
    overall_confidence: Fraction = None
    uncertainty_areas: Texts
    recommended_approach: str | None = None
    suggested_assessments: list[Literal["knowledge", "claim", "reasoning", "overall"]] = Field(default_factory=list)
    monitoring_id: str | None = None
    iteration: Iteration = None
    next_assessment_needed: bool | None = None

    @property
    def card_id(self) -> str:
        return self.monitoring_id or self.task[:200]

    def work_out(self, history: Sequence[Self]) -> Card:
        now = self.merged(history)
        overall, known = now.overall_confidence, now.knowledge_assessment or Knowledge.model_validate({})
        bold = [
            shorten(each.claim, 120)
            for each in now.claims
            if each.status == "speculation" and (each.confidence_score or 0) >= HIGH_CONFIDENCE
        ]
        links = [(each.confidence_score, each.claim) for each in now.claims]
        links += [(each.strength, each.step) for each in now.reasoning_steps]
        weakest = min(((score, shorten(text, 120)) for score, text in links if score is not None), default=None)
        overconfident = weakest is not None and overall is not None and overall > weakest[0]
        warnings = [f"Speculation held with high confidence: {listed(bold)}"] if bold else []
        if weakest and overconfident:
            warnings.append(
                f"Overall confidence {overall:g} is above the weakest link, at {weakest[0]:g}: {weakest[1]}"
            )
        return Card(
            first_sentence(self.task),
            [
                prose("Task", now.task),
                table("Confidence", ["", ""], [] if overall is None else [["Overall", share(overall)]]),
                table(
                    "Claims",
                    ["Claim", "Status", "Confidence"],
                    [[each.claim, each.status or "", share(each.confidence_score)] for each in now.claims],
                ),
                table(
                    "Steps", ["Step", "Strength"], [[each.step, share(each.strength)] for each in now.reasoning_steps]
                ),
                items("Evidence", [each.evidence_basis for each in now.claims]),
                items("Assumptions", [text for each in now.reasoning_steps for text in each.assumptions]),
                items("Possible biases", [text for each in now.reasoning_steps for text in each.potential_biases]),
                prose("Knowledge", joined(known.domain, known.knowledge_level, known.supporting_evidence)),
                items("Uncertain", [*now.uncertainty_areas, *known.known_limitations]),
                prose("Approach", now.recommended_approach),
            ],
            {
                "confidentSpeculation": bold,
                "overconfident": overconfident,
                "weakest": weakest and {"text": weakest[1], "score": weakest[0]},
            },
            warnings,
            overall,
        )
