"""The part of a conversation that a summary covers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from think_tui.export.budget import phrase
from think_tui.export.material import Material
from think_tui.session.activity import ToolCall
from think_tui.session.links import calls_that_wrote
from think_tui.session.projection import Session
from think_tui.session.turns import Step, Turn
from think_tui.session.verdict import Verdict
from think_tui.session.work import Work
from think_tui.text.display import opening_prose
from think_tui.text.paths import relative_text


class TurnPosition(NamedTuple):
    """The number of a turn, and the id of a thought in the conversation."""

    turn: int
    thought: int


class CoveredSession(NamedTuple):
    """The conversation, or a thinking session that it wrote to. `places` has its thoughts in scope, by id."""

    session: Session
    places: dict[int, TurnPosition]


class Coverage:
    """The turns, steps and thoughts that a summary covers.

    `turns` has those that were not rewound, by number and cut down to the scope. If all were rewound, it has them all.
    """

    def __init__(self, material: Material) -> None:
        self.session = session = material.session
        self.attempts = material.attempts
        self.with_private = material.choices.with_private
        thoughts = material.thoughts
        ids = {each.id for each in thoughts}
        self.agent = thoughts[0].agent if material.choices.scope == "branch" and thoughts else None
        wanted = set(material.turns)
        numbered = {number: turn for number, turn in enumerate(session.story.turns, 1) if turn in wanted}
        places = {
            each.id: TurnPosition(number, each.id)
            for number, turn in numbered.items()
            for each in turn.thoughts
            if each.id in ids
        }
        # Rows from before the first thought are anchored to 0.
        if material.choices.scope == "session" or next(iter(session.thoughts), None) in ids:
            places[0] = TurnPosition(1, 0)
        self.places = places
        cut = {number: self._within(turn) for number, turn in numbered.items() if turn.thoughts or turn.steps}
        self.turns = {number: turn for number, turn in cut.items() if not turn.is_rewound} or cut
        self.steps: Sequence[Step] = [
            step for turn in self.turns.values() for step in turn.steps if not step.is_put_back
        ]
        self.work, self.verdict = self._work_and_verdict(material.choices.scope)
        self.sources = [CoveredSession(session, places), *self._linked(material)]

    def _work_and_verdict(self, scope: str) -> tuple[Work, Verdict]:
        """The changes made in the scope, and the verdict as it stood at its end."""
        story = self.session.story
        if scope == "session" and not any(each.is_rewound for each in self.turns.values()):
            return story.work, story.work.verdict
        work = self.work_of(self.steps)
        of_turn = story.verdict_after(self.steps[-1].turn) if scope == "turn" and self.steps else None
        return work, of_turn or work.verdict

    def work_of(self, steps: Sequence[Step]) -> Work:
        return Work(self.session.story.work.worktrees, sorted(steps, key=lambda each: each.output_seq))

    def _within(self, turn: Turn) -> Turn:
        thoughts = [each for each in turn.thoughts if each.id in self.places]
        return replace(
            turn,
            prompt=next((each for each in thoughts if each.kind == "prompt" and each.agent == self.agent), None),
            thoughts=thoughts,
            steps=[each for each in turn.steps if each.call.anchor in self.places],
        )

    def _linked(self, material: Material) -> Iterator[CoveredSession]:
        calls: dict[str, list[ToolCall]] = {}
        for step in self.session.story.steps.values():
            if step.call.link and step.call.link in material.linked and step.call.link != self.session.id:
                calls.setdefault(step.call.link, []).append(step.call)
        for link, made in calls.items():
            wrote = {0: made[0]} | calls_that_wrote(material.linked[link], made)
            places = {key: self.places[call.anchor] for key, call in wrote.items() if call.anchor in self.places}
            yield CoveredSession(material.linked[link], places)

    def phrase(self, text: str, room: int) -> str:
        return phrase(relative_text(text, self.session.directory), room)

    def opening(self, text: str, room: int) -> str:
        """The start of a text, in quotation marks.

        It goes past the first sentence, which is often only “Good point.”
        """
        return f"“{self.phrase(opening_prose(text), room)}”"

    def at(self, turn: int) -> str:
        """The words that name a turn, or nothing if the summary has only that one."""
        return f" (turn {turn})" if self.turns.keys() - {turn} else ""
