"""Plans, and the evidence that a web search leaves."""

from collections.abc import Sequence
from typing import ClassVar, Self

from pydantic import Field

from think_tui.arguments.lenient import ArgumentObject
from think_tui.methods.base import Method
from think_tui.session.blocks import Card, Prose, joined, prose
from think_tui.text.display import counted, first_sentence


class WrittenPlan(Method):
    strict: ClassVar[bool] = False
    plan: str

    def work_out(self, history: Sequence[Self]) -> Card:
        return Card(first_sentence(self.plan), [Prose("Plan", self.plan)])


class WebResult(ArgumentObject):
    title: str = ""
    url: str = ""
    content: str = ""


class WebSearch(Method):
    query: str
    results: list[WebResult] = Field(default_factory=list)

    def work_out(self, history: Sequence[Self]) -> Card:
        sources = [prose(each.title or "Result", joined(each.url, each.content, by="\n\n")) for each in self.results]
        return Card(
            f"{first_sentence(self.query)} ({counted(len(self.results), 'result')})",
            [Prose("Query", self.query), *sources],
            {"results": [each.model_dump() for each in self.results]},
        )
