"""`hypothesis`: each hypothesis with its status, held against its experiments."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from pydantic import Field

from think_tui.arguments.lenient import Fraction, Part
from think_tui.methods.base import Iteration, Method, Texts
from think_tui.session.blocks import Block, Card, Tone, Toned, items, joined, prose
from think_tui.text.display import first_sentence, listed

_TONES: dict[str, Tone] = {"supported": "good", "refuted": "bad", "testing": "doubt"}


class Variable(Part):
    name: str | None = None
    type: Literal["independent", "dependent", "controlled", "confounding"] | None = None
    operationalization: str | None = None


class Hypothesis(Part):
    hypothesis_id: str | None = None
    statement: str | None = None
    variables: list[Variable] = Field(default_factory=list)
    assumptions: Texts
    confidence: Fraction = None
    domain: str | None = None
    iteration: Iteration = None
    alternative_to: Texts
    refinement_of: str | None = None
    status: Literal["proposed", "testing", "supported", "refuted", "refined"] = "proposed"


class Prediction(Part):
    if_: str | None = Field(None, alias="if")
    then: str | None = None
    else_: str | None = Field(None, alias="else")


class Experiment(Part):
    experiment_id: str | None = None
    hypothesis_id: str | None = None
    design: str | None = None
    methodology: str | None = None
    predictions: list[Prediction] = Field(default_factory=list)
    control_measures: Texts
    results: str | None = None
    outcome_matched: bool | None = None
    unexpected_observations: Texts
    limitations: Texts
    next_steps: Texts


class Inquiry(Method):
    spans_session: ClassVar[bool] = True
    echoed: ClassVar[tuple[str, ...]] = ("inquiry_id", "stage", "iteration", "next_stage_needed")

    stage: Literal["observation", "question", "hypothesis", "experiment", "analysis", "conclusion", "iteration"]
    observation: str | None = None
    question: str | None = None
    hypothesis: Hypothesis | None = None
    experiment: Experiment | None = None
    analysis: str | None = None
    conclusion: str | None = None
    inquiry_id: str | None = None
    iteration: Iteration = None
    next_stage_needed: bool | None = None

    @property
    def card_id(self) -> str | None:
        return self.inquiry_id or self.subject

    @property
    def subject(self) -> str | None:
        """The id of the hypothesis that this call is about."""
        about = self.hypothesis or self.experiment
        return about.hypothesis_id if about else None

    def identified(self, history: Sequence[Self]) -> Self:
        known = _latest_hypotheses(history)
        own = [each.subject for each in history if each.inquiry_id == self.inquiry_id and each.subject]
        call = self.model_copy(deep=True)
        if call.hypothesis and not call.hypothesis.hypothesis_id:
            statement = call.hypothesis.statement
            same = [key for key, each in known.items() if each.statement == statement] if statement else own
            fresh = next(key for number in range(1, len(known) + 2) if (key := f"hyp-{number}") not in known)
            call.hypothesis.hypothesis_id = same[-1] if same else fresh
        if call.experiment and not call.experiment.hypothesis_id and (tested := call.subject or (own and own[-1])):
            call.experiment.hypothesis_id = tested
        return call

    def work_out(self, history: Sequence[Self]) -> Card:
        known = _latest_hypotheses(history)
        versions = [each for each in history if self.card_id and each.card_id == self.card_id] or [self]
        inquiry = self.merged(versions)
        subject = self.subject or inquiry.subject or ""
        hypothesis = known.get(subject)
        experiments = _latest_experiments(history)
        tests = [each for each in experiments if (each.hypothesis_id or "") == subject]
        headline = self.conclusion or self.analysis or (hypothesis.statement if hypothesis else None)
        headline = headline or self.question or self.observation or (tests[-1].design if tests else None)
        card = Card(
            joined(self.stage if self.stage != "hypothesis" else None, first_sentence(headline or ""), by=": ")
            or self.stage,
            [
                prose("Observation", inquiry.observation),
                prose("Question", inquiry.question),
                *(_hypothesis_blocks(hypothesis) if hypothesis else ()),
                *(block for test in tests for block in _experiment_blocks(test)),
                prose("Analysis", inquiry.analysis),
                prose("Conclusion", inquiry.conclusion),
                items("Other hypotheses", [_stated(each) for each in known.values() if each is not hypothesis]),
            ],
            {"hypotheses": [{"hypothesisId": key, "status": each.status} for key, each in known.items()]},
            confidence=self.hypothesis.confidence if self.hypothesis else None,
        )
        references = [self.experiment.hypothesis_id] if self.experiment else []
        references += [*self.hypothesis.alternative_to, self.hypothesis.refinement_of] if self.hypothesis else []
        if unknown := [each for each in references if each and each not in known]:
            card.warnings.append(f"Unknown hypothesis {listed(unknown)}; it takes effect once that id arrives.")
        for key in dict.fromkeys([subject, *references]):
            against = any(each.hypothesis_id == key and each.outcome_matched is False for each in experiments)
            if key in known and known[key].status == "supported" and against:
                card.warnings.append(
                    f"Hypothesis {listed([key])} is marked supported, but its experiment did not match."
                )
        if self.hypothesis and self.hypothesis.status == "refuted" and hypothesis:
            results = tests[-1].results if tests else None
            card.refuted.append(
                (hypothesis.statement or card.title, results or self.analysis or self.conclusion or "Refuted.")
            )
        return card


def _latest_hypotheses(history: Sequence[Inquiry]) -> dict[str, Hypothesis]:
    known: dict[str, Hypothesis] = {}
    for each in filter(None, (call.hypothesis for call in history)):
        key = each.hypothesis_id or ""
        known[key] = known.get(key, each).model_copy(
            update={name: getattr(each, name) for name in each.model_fields_set}
        )
    return known


def _latest_experiments(history: Sequence[Inquiry]) -> list[Experiment]:
    known: dict[tuple[str | None, str | None], Experiment] = {}
    for each in filter(None, (call.experiment for call in history)):
        key = (each.experiment_id, None if each.experiment_id else each.hypothesis_id)
        known[key] = known.get(key, each).model_copy(
            update={name: getattr(each, name) for name in each.model_fields_set}
        )
    return list(known.values())


def _stated(hypothesis: Hypothesis) -> Toned:
    text = f"{hypothesis.statement or hypothesis.hypothesis_id} ({hypothesis.status})"
    return Toned(text, _TONES.get(hypothesis.status, "plain"))


def _hypothesis_blocks(hypothesis: Hypothesis) -> list[Block | None]:
    return [
        items("Hypothesis", [_stated(hypothesis)]),
        items("Variables", [joined(each.name, each.type, each.operationalization) for each in hypothesis.variables]),
        items("Assumptions", hypothesis.assumptions),
    ]


def _experiment_blocks(test: Experiment) -> list[Block | None]:
    predictions = [
        joined(each.if_ and f"If {each.if_}", each.then and f"then {each.then}", each.else_ and f"else {each.else_}")
        for each in test.predictions
    ]
    result = Toned(test.results or "", "plain")
    if test.outcome_matched is not None:
        verdict = "As predicted" if test.outcome_matched else "Not as predicted"
        result = Toned(joined(verdict, test.results, by=": "), "good" if test.outcome_matched else "bad")
    return [
        prose("Experiment", joined(test.design, test.methodology, by="\n\n")),
        items("Prediction", predictions),
        items("Result", [result] if result.text else []),
        items("Unexpected", test.unexpected_observations),
        items("Controls", test.control_measures),
        items("Limitations", test.limitations),
        items("Next steps", test.next_steps),
    ]
