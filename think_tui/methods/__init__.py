"""The tools whose calls become cards. Each is one model of its arguments, which works out its own card."""

from collections.abc import Iterable
from contextlib import suppress

from pydantic import ValidationError

from think_tui.methods.base import Method
from think_tui.methods.council import Council
from think_tui.methods.debate import Argument
from think_tui.methods.decide import DecisionAnalysis
from think_tui.methods.diagram import DiagramChange
from think_tui.methods.hypothesis import Inquiry
from think_tui.methods.reflect import Reflection
from think_tui.methods.research import WebSearch, WrittenPlan
from think_tui.methods.worksheets import Debugging, DesignPattern, MentalModel, Paradigm
from think_tui.session.blocks import Card, prose
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.text.json import to_json

METHODS: dict[str, type[Method]] = {
    "model": MentalModel,
    "pattern": DesignPattern,
    "paradigm": Paradigm,
    "debug": Debugging,
    "council": Council,
    "decide": DecisionAnalysis,
    "reflect": Reflection,
    "hypothesis": Inquiry,
    "debate": Argument,
    "map": DiagramChange,
    "plan": WrittenPlan,
    "search": WebSearch,
}


def earlier_calls(session: Session, tool: str, card_id: str | None) -> list[Thought]:
    """The calls that a card builds on: its own versions or, for a method that spans the session, all of that tool's."""
    if not METHODS[tool].spans_session:
        return session.cards.get((tool, card_id), []) if card_id else []
    every = (thought for (name, _), versions in session.cards.items() if name == tool for thought in versions)
    return sorted(every, key=lambda thought: thought.id)


def arguments_of(thoughts: Iterable[Thought]) -> list[Method]:
    """The arguments of the calls behind those cards, less any that no longer validate."""
    found = []
    for thought in thoughts:
        with suppress(KeyError, ValidationError):
            found.append(METHODS[thought.tool or ""].model_validate(thought.card))
    return found


def card_of(session: Session, thought: Thought) -> Card:
    """The card of a stored call. One that spans the session shows the present state, and a version the state then."""
    for call in arguments_of([thought]):
        history = earlier_calls(session, thought.tool or "", thought.card_id) or [thought]
        return call.work_out(arguments_of(each for each in history if call.spans_session or each.id <= thought.id))
    stored = (thought.card or {}).items()
    return Card(
        thought.text, [prose(name, value if isinstance(value, str) else to_json(value)) for name, value in stored]
    )
