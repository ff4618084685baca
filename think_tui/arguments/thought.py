"""The arguments of the tools that record a thought."""

from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Field

from think_tui.arguments.lenient import TEXT, Arguments, Coercion, is_false, list_of, read_integer, read_number, squeeze
from think_tui.text.json import Json

_CONFIDENCE_WORDS = {"veryhigh": 9, "high": 8, "medium": 5, "moderate": 5, "low": 2, "verylow": 1}


def _read_confidence(value: Any) -> int:
    is_percent = isinstance(value, str) and value.strip().endswith("%")
    if isinstance(value, str):
        if squeeze(value) in _CONFIDENCE_WORDS:
            return _CONFIDENCE_WORDS[squeeze(value)]
        value = value.strip().removesuffix("/10")
    number = read_number(value)
    if not 0 <= number <= (1 if is_percent else 100) or (number == 0 and not is_percent):
        raise ValueError
    tenths = number * 10 if number < 1 or is_percent else number if number <= 10 else number / 10
    return max(1, int(tenths + 0.5))


def _read_position(value: Any) -> int | None:
    return number if (number := read_integer(value)) >= 1 else None


Position = Annotated[int | None, Coercion(_read_position, "a whole number from 1")]
Confidence = Annotated[float | None, Coercion(_read_confidence, "a number from 1 to 10")]


class ThoughtArguments(Arguments):
    other_names: ClassVar[dict[str, str]] = {"revises_thought_number": "revisesThought"}

    thought: str
    thought_number: Position = None
    total_thoughts: Position = Field(None, description="Estimate")
    next_thought_needed: bool = True
    confidence: Confidence = Field(None, description="1-10")
    is_revision: bool | None = None
    revises_thought: Position = None
    branch_from_thought: Position = None
    branch_id: str | None = Field(None, description="Repeat it to stay on the branch")
    needs_more_thoughts: bool = False
    sub_steps: list[str] = Field(default_factory=list)
    alternatives: list[str] = Field(default_factory=list)
    goal: str | None = None
    dead_end: str | None = Field(None, description="Why this line failed")

    @classmethod
    def drop_fillers(cls, given: Json) -> None:
        def pop(name: str) -> None:
            given.pop(name, None)
            given.pop(_SNAKE_CASE[name], None)

        def sent(name: str) -> Any:
            return given.get(name, given.get(_SNAKE_CASE[name]))

        # Models fill unused slots: a branch named `main` or `none` means that none was given.
        if isinstance(branch := sent("branchId"), str):
            if branch.strip().lower() in ("", "main"):
                pop("branchFromThought")
            if branch.strip().lower() in ("main", "none", "null"):
                pop("branchId")
        if (revision := sent("isRevision")) is not None and is_false(revision):
            pop("revisesThought")
        if (reason := sent("deadEnd")) is not None:
            if is_false(reason) or str(reason).strip().lower() in ("none", "null", "n/a"):
                pop("deadEnd")
            elif str(reason).lower() == "true":
                given["deadEnd" if "deadEnd" in given else "dead_end"] = "no reason given"


_SNAKE_CASE = {field.alias: name for name, field in ThoughtArguments.model_fields.items() if field.alias}


class StagedThought(ThoughtArguments):
    """The arguments of `process_thought`, published in snake case like those of the server that it stands in for."""

    model_config = ConfigDict(alias_generator=lambda name: name)

    stage: str | None = None
    tags: Annotated[list[str], list_of(TEXT, commas=True)] = Field(default_factory=list)
    axioms_used: list[str] = Field(default_factory=list)
    assumptions_challenged: list[str] = Field(default_factory=list)
