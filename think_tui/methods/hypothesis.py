"""`hypothesis`: each hypothesis with its status, held against its experiments."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self, TypeVar

from pydantic import Field

from think_tui.arguments.lenient import ArgumentObject, Fraction
from think_tui.methods.base import Iteration, Method, Slot, Texts
from think_tui.session.blocks import Block, Card, Tone, Toned, items, joined, prose
from think_tui.text.display import first_sentence, listed

P = TypeVar("P", bound=ArgumentObject)

_TONES: dict[str, Tone] = {"supported": "good", "refuted": "bad", "testing": "doubt"}


class Variable(ArgumentObject):
    name: str | None = None
    type: Literal["independent", "dependent", "controlled", "confounding"] | None = None
    operationalization: str | None = None


class Hypothesis(ArgumentObject):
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


class Prediction(ArgumentObject):
    if_: str | None = Field(None, alias="if")
    then: str | None = None
    else_: str | None = Field(None, alias="else")


class Experiment(ArgumentObject):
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

    @property
    def key(self) -> tuple[str | None, str | None]:
        return self.experiment_id, None if self.experiment_id else self.hypothesis_id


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

    @property
    def references(self) -> list[str]:
        named = [self.experiment.hypothesis_id] if self.experiment else []
        named += [*self.hypothesis.alternative_to, self.hypothesis.refinement_of] if self.hypothesis else []
        return [each for each in named if each]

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
        tests = [each for each in experiments.values() if (each.hypothesis_id or "") == subject]
        headline = self.conclusion or self.analysis or (hypothesis.statement if hypothesis else None)
        headline = headline or self.question or self.observation or (tests[-1].design if tests else None)
        card = Card(
            joined(self.stage if self.stage != "hypothesis" else None, first_sentence(headline or ""), by=": ")
            or self.stage,
            [
                *inquiry._around(_tested(hypothesis, tests)),
                items("Other hypotheses", [_stated(each) for each in known.values() if each is not hypothesis]),
            ],
            {"hypotheses": [{"hypothesisId": key, "status": each.status} for key, each in known.items()]},
            confidence=self.hypothesis.confidence if self.hypothesis else None,
        )
        card.warnings += _doubts([subject], self.references, known, _unmatched(experiments.values()))
        if self.hypothesis and self.hypothesis.status == "refuted" and hypothesis:
            results = tests[-1].results if tests else None
            card.refuted.append(
                (hypothesis.statement or card.title, results or self.analysis or self.conclusion or "Refuted.")
            )
        return card

    @classmethod
    def endings(cls, cards: Sequence[Sequence[Self]], history: Sequence[Self]) -> list[Card]:
        """The final state of each inquiry: every hypothesis that it took up, each with the experiments that it ran."""
        known, experiments = _latest_hypotheses(history), _latest_experiments(history)
        unmatched = _unmatched(experiments.values())
        ended = []
        for versions in cards:
            stated = _latest_hypotheses(versions)
            tests: dict[str, list[Experiment]] = {key: [] for key in stated}
            for test in map(experiments.__getitem__, _latest_experiments(versions)):
                tests.setdefault(test.hypothesis_id or "", []).append(test)
            tested: list[Block | None] = []
            for key, own in tests.items():
                # A hypothesis that another inquiry put forward is only named here, as that one gives it in full.
                named = items("Hypothesis", [_stated(known[key])]) if key in known and key not in stated else None
                tested += [named, *_tested(known[key] if key in stated else None, own)]
            blocks = versions[-1].merged(versions)._around(tested)
            if versions is cards[-1]:
                blocks.append(items("Other hypotheses", [_stated(known[key]) for key in known if key not in tests]))
            references = dict.fromkeys(key for each in versions for key in each.references)
            ended.append(Card("", blocks, warnings=_doubts(tests, references, known, unmatched)))
        return ended

    def updates(self, state: Mapping[Slot, Any]) -> Iterator[tuple[Slot, Any]]:
        yield from self._fields_but("hypothesis", "experiment")
        if self.hypothesis:
            slot = ("hypothesis", self.hypothesis.hypothesis_id or "")
            yield slot, _over(state.get(slot), self.hypothesis)
        if test := self.experiment:
            slot = ("experiment", test.experiment_id or f"on {test.hypothesis_id or 'no hypothesis'}")
            yield slot, _over(state.get(slot), test)

    def _around(self, tested: Iterable[Block | None]) -> list[Block | None]:
        return [
            prose("Observation", self.observation),
            prose("Question", self.question),
            *tested,
            prose("Analysis", self.analysis),
            prose("Conclusion", self.conclusion),
        ]


def _unmatched(experiments: Iterable[Experiment]) -> set[str | None]:
    return {each.hypothesis_id for each in experiments if each.outcome_matched is False}


def _doubts(
    subjects: Iterable[str], references: Collection[str], known: dict[str, Hypothesis], unmatched: set[str | None]
) -> list[str]:
    unknown = [each for each in references if each not in known]
    found = [f"Unknown hypothesis {listed(unknown)}; it takes effect once that id arrives."] if unknown else []
    return found + [
        f"Hypothesis {listed([key])} is marked supported, but its experiment did not match."
        for key in dict.fromkeys([*subjects, *references])
        if key in known and known[key].status == "supported" and key in unmatched
    ]


def _over(old: P | None, new: P) -> P:
    return old.model_copy(update={name: getattr(new, name) for name in new.model_fields_set}) if old else new


def _latest_hypotheses(history: Sequence[Inquiry]) -> dict[str, Hypothesis]:
    known: dict[str, Hypothesis] = {}
    for each in filter(None, (call.hypothesis for call in history)):
        key = each.hypothesis_id or ""
        known[key] = _over(known.get(key), each)
    return known


def _latest_experiments(history: Sequence[Inquiry]) -> dict[tuple[str | None, str | None], Experiment]:
    known: dict[tuple[str | None, str | None], Experiment] = {}
    for each in filter(None, (call.experiment for call in history)):
        known[each.key] = _over(known.get(each.key), each)
    return known


def _stated(hypothesis: Hypothesis) -> Toned:
    text = f"{hypothesis.statement or hypothesis.hypothesis_id} ({hypothesis.status})"
    return Toned(text, _TONES.get(hypothesis.status, "plain"))


def _tested(hypothesis: Hypothesis | None, tests: Iterable[Experiment]) -> list[Block | None]:
    stated = _hypothesis_blocks(hypothesis) if hypothesis else []
    return stated + [block for test in tests for block in _experiment_blocks(test)]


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
