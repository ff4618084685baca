"""The four catalog methods. Each is a form to fill in, and reports the parts that are still empty."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from pydantic.alias_generators import to_camel

from think_tui.methods.base import Method, Texts
from think_tui.session.blocks import Block, Card, items, prose
from think_tui.text.display import first_sentence

_IN_ORDER = ("steps", "implementation", "approach")


class Worksheet(Method):
    """A form to fill in.

    A subclass's first field names its catalog entry, the second its subject, the rest its parts.
    """

    catalog: ClassVar[str]

    @classmethod
    def own_fields(cls) -> list[str]:
        return [name for name in cls.model_fields if name not in Method.model_fields]

    @property
    def entry(self) -> str:
        return str(getattr(self, self.own_fields()[0]))

    @property
    def subject(self) -> str:
        return str(getattr(self, self.own_fields()[1]))

    @property
    def card_id(self) -> str:
        return f"{self.entry}: {self.subject[:200]}"

    def work_out(self, history: Sequence[Self]) -> Card:
        sheet = self.merged(history)
        name, subject, *parts = self.own_fields()
        empty = [to_camel(part) for part in parts if not getattr(sheet, part)]
        return Card(
            f"{self.entry.replace('_', ' ')}: {first_sentence(self.subject)}",
            [*map(sheet._block, (subject, *parts)), prose("Still empty", ", ".join(empty))],
            {to_camel(name): self.entry, "missing": empty},
        )

    def _block(self, name: str) -> Block | None:
        label, value = name.replace("_", " ").capitalize(), getattr(self, name)
        if name == "code_example" and value and "```" not in value:
            value = f"```\n{value}\n```"
        return items(label, value, name in _IN_ORDER) if isinstance(value, list) else prose(label, value)


class MentalModel(Worksheet):
    catalog: ClassVar[str] = "models"
    model_name: Literal[
        "first_principles", "opportunity_cost", "error_propagation", "rubber_duck", "pareto_principle", "occams_razor"
    ]
    problem: str
    steps: Texts
    reasoning: str | None = None
    conclusion: str | None = None


class DesignPattern(Worksheet):
    catalog: ClassVar[str] = "patterns"
    pattern_name: Literal[
        "modular_architecture",
        "api_integration",
        "state_management",
        "async_processing",
        "scalability",
        "security",
        "agentic_design",
    ]
    context: str
    implementation: Texts
    benefits: Texts
    tradeoffs: Texts
    code_example: str | None = None
    languages: Texts


class Paradigm(Worksheet):
    catalog: ClassVar[str] = "paradigms"
    paradigm_name: Literal[
        "imperative",
        "procedural",
        "object_oriented",
        "functional",
        "declarative",
        "logic",
        "event_driven",
        "aspect_oriented",
        "concurrent",
        "reactive",
    ]
    problem: str
    approach: Texts
    benefits: Texts
    limitations: Texts
    code_example: str | None = None
    languages: Texts


class Debugging(Worksheet):
    catalog: ClassVar[str] = "debug-approaches"
    approach_name: Literal[
        "binary_search", "reverse_engineering", "divide_conquer", "backtracking", "cause_elimination", "program_slicing"
    ]
    issue: str
    steps: Texts
    findings: str | None = None
    resolution: str | None = None
