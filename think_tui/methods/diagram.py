"""`map`: the diagram that a run of changes leaves, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from think_tui.arguments.lenient import ArgumentObject
from think_tui.methods.base import Iteration, Method, Slot, Texts
from think_tui.session.blocks import Card, Edge, Graph, items, prose
from think_tui.text.display import counted, listed, shorten

_MOST_CYCLES = 10


class Element(ArgumentObject):
    id: str | None = None
    type: Literal["node", "edge", "container", "annotation"] | None = None
    label: str | None = None
    properties: dict[str, Any] = Field(default_factory=dict)
    source: str | None = None
    target: str | None = None
    contains: Texts

    @property
    def key(self) -> str:
        return self.id or (f"{self.source}->{self.target}" if self.source or self.target else self.label or "")

    @property
    def kind(self) -> str:
        return self.type or ("edge" if self.source or self.target else "container" if self.contains else "node")

    @property
    def caption(self) -> str:
        return self.label or str(self.properties.get("label") or "")

    def over(self, old: Self | None) -> Self:
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return old.model_copy(update=given | {"properties": old.properties | self.properties}) if old else self


class DiagramChange(Method):
    echoed: ClassVar[tuple[str, ...]] = (
        "diagram_id",
        "diagram_type",
        "operation",
        "iteration",
        "next_operation_needed",
    )

    operation: Literal["create", "update", "delete", "transform", "observe"]
    diagram_id: str
    diagram_type: Literal["graph", "flowchart", "stateDiagram", "conceptMap", "treeDiagram", "custom"] | None = None
    elements: list[Element] = Field(default_factory=list)
    transformation_type: Literal["rotate", "move", "resize", "recolor", "regroup"] | None = None
    observation: str | None = None
    insight: str | None = None
    hypothesis: str | None = None
    iteration: Iteration = None
    next_operation_needed: bool | None = None

    @property
    def card_id(self) -> str:
        return self.diagram_id

    def updates(self, state: Mapping[Slot, Any]) -> Iterator[tuple[Slot, Any]]:
        yield from self._fields_but("elements")
        if self.operation == "delete" and not self.elements:
            yield from [(slot, None) for slot in state if slot[0] == "element"]
        for each in self.elements:
            slot = ("observed element" if self.operation == "observe" else "element", each.key)
            yield slot, None if self.operation == "delete" else each.over(state.get(slot))
            if self.operation == "delete":
                # Keep what the call says of the element that it deletes.
                yield ("deleted element", each.key), each

    def work_out(self, history: Sequence[Self]) -> Card:
        elements = _replay(history)
        places = {key: each for key, each in elements.items() if each.kind in ("node", "container")}
        edges = {key: each for key, each in elements.items() if each.kind == "edge"}
        dangling = [key for key, each in edges.items() if each.source not in places or each.target not in places]
        sound = [Edge(e.source or "", e.target or "", e.caption) for key, e in edges.items() if key not in dangling]
        touched = {end for edge in sound for end in (edge.source, edge.target)}
        lonely = [key for key, each in places.items() if each.kind == "node" and key not in touched]
        loops = cycles((edge.source, edge.target) for edge in sound)
        names = {key: each.caption or key for key, each in places.items()}
        drawn = {key: names[key] for key, each in places.items() if each.kind == "node" or key in touched}
        groups = [(names[key], each.contains) for key, each in places.items() if each.kind == "container"]
        counts = Counter(each.kind for each in elements.values())
        card = Card(
            f"{shorten(self.diagram_id, 60)} ({counted(counts['node'], 'node')}, {counted(counts['edge'], 'edge')})",
            [
                Graph("Diagram", drawn, sound, groups) if drawn else None,
                prose("Observation", self.observation),
                prose("Insight", self.insight),
                prose("Hypothesis", self.hypothesis),
                items(
                    "Annotations", [each.caption or key for key, each in elements.items() if each.kind == "annotation"]
                ),
                items("Cycles", [" -> ".join(names[key] for key in (*loop, loop[0])) for loop in loops]),
                prose("Unconnected", ", ".join(names[key] for key in lonely) if sound else None),
            ],
            {
                "counts": {f"{kind}s": counts[kind] for kind in ("node", "edge", "container", "annotation")},
                "danglingEdges": dangling,
                "cycles": loops,
                "unconnectedNodes": lonely,
            },
        )
        ends = [end for key in dangling for end in (edges[key].source, edges[key].target) if end not in places]
        ends += [member for _, members in groups for member in members if member not in elements]
        if ends:
            card.warnings.append(f"Unknown node {listed(dict.fromkeys(ends))}; it takes effect once that id arrives.")
        if self.operation != "create" and len(history) == 1:
            card.warnings.append(f"Diagram {listed([self.diagram_id])} was not created before.")
        elif self.operation == "delete":
            before = _replay(history[:-1])
            if absent := [each.key for each in self.elements if each.key not in before]:
                card.warnings.append(f"Unknown element {listed(absent)}; nothing to delete.")
        return card


def _replay(history: Sequence[DiagramChange]) -> dict[str, Element]:
    elements: dict[str, Element] = {}
    for change in history:
        if change.operation == "delete" and not change.elements:
            elements.clear()
        for each in change.elements if change.operation != "observe" else ():
            elements[each.key] = each.over(elements.get(each.key))
            if change.operation == "delete":
                del elements[each.key]
    return elements


def cycles(edges: Iterable[tuple[str, str]]) -> list[list[str]]:
    """Up to ten cycles, each found after an edge of the one before is taken away."""
    sources: dict[str, dict[str, None]] = {}
    for source, target in edges:
        sources.setdefault(source, {})
        sources.setdefault(target, {})[source] = None
    found: list[list[str]] = []
    while len(found) < _MOST_CYCLES:
        try:
            TopologicalSorter(sources).prepare()
        except CycleError as error:
            *loop, start = error.args[1]
            found.append(loop)
            del sources[start][loop[-1]]
        else:
            break
    return found
