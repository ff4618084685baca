"""A document's cards as Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from think_tui.export.flowchart import drawable, flowchart, label_of
from think_tui.session.blocks import Block, Cell, Graph, Items, Meter, Prose, Toned, items
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.text.markdown import block, cell, fenced, inline, item
from think_tui.text.paths import relative_text

_TONE_MARKS = {"good": "✓ ", "bad": "✗ ", "doubt": "? ", "plain": ""}


def text_of(value: Cell) -> str:
    if isinstance(value, Meter):
        return f"{'█' * round(value.share * 10)} {value.text}".strip()
    return _TONE_MARKS[value.tone] + value.text if isinstance(value, Toned) else value


def drawn(shape: Block, directory: str | None = None) -> Iterator[str]:
    def told(value: Cell) -> str:
        return relative_text(text_of(value), directory)

    yield f"**{inline(told(shape.label))}**"
    if isinstance(shape, Prose):
        yield block(told(shape.text))
    elif isinstance(shape, Items):
        marks = (f"{at}." if shape.numbered else "-" for at in range(1, len(shape.items) + 1))
        yield "\n".join(f"{mark} {item(told(entry))}" for mark, entry in zip(marks, shape.items, strict=True))
    elif isinstance(shape, Graph):
        yield fenced(flowchart(replace(shape, nodes={key: told(text) for key, text in shape.nodes.items()})), "mermaid")
    else:
        header, *rows = (
            "| " + " | ".join(cell(told(each)) for each in row) + " |" for row in (shape.header, *shape.rows)
        )
        yield "\n".join([header, "|" + " --- |" * len(shape.header), *rows])


class DocumentCards:
    """The cards of one document. Each appears once, as it ended, in the place of its last version there."""

    def __init__(self, session: Session, thoughts: Iterable[Thought]) -> None:
        self._session = session
        self._present = {each for each in thoughts if each.kind == "card"}
        self._blocks: dict[Thought, list[Block]] = {}
        self._versions: dict[Thought, list[Thought]] = {}
        self._place_of: dict[Thought, Thought] = {}
        by_tool: dict[str, list[Thought]] = defaultdict(list)
        for card in sorted(self._present, key=lambda each: each.id):
            by_tool[card.tool or ""].append(card)
        for tool, cards in by_tool.items():
            self._add(tool, cards)

    def later_place(self, thought: Thought) -> Thought | None:
        """The later version of a card, in whose place it appears."""
        place = self._place_of.get(thought)
        return None if place is thought else place

    def absent_versions(self, card: Thought) -> list[Thought]:
        """The card's versions that lie outside the document, whose remarks are shown with this one."""
        return [each for each in self._versions.get(card, ()) if each not in self._present]

    def blocks(self, card: Thought) -> list[Block]:
        """A card's shapes. One that is not among these cards, or no longer validates, shows as on screen."""
        from think_tui.methods import card_of

        return self._blocks.get(card) or card_of(self._session, card).shown

    def body(self, card: Thought) -> list[str]:
        if last := self.later_place(card):
            return [f"_Shown as it ended, at card {last.number}._"]
        return [part for shape in self.blocks(card) for part in drawn(shape, self._session.directory)]

    def _add(self, tool: str, cards: Sequence[Thought]) -> None:
        # Only here, as the methods take long to import and most sessions have no card.
        from think_tui.methods import METHODS, arguments_of
        from think_tui.methods.changes import history_of

        session = self._session
        stored = (each for (name, _), versions in session.cards.items() if name == tool for each in versions)
        calls = {each: call for each in sorted(stored, key=lambda each: each.id) for call in arguments_of([each])}
        places = {each.card_id or each.id: each for each in cards if each in calls}
        groups = {}
        for place in sorted(places.values(), key=lambda each: each.id):
            every = [each for each in session.cards[tool, place.card_id] if each in calls] if place.card_id else [place]
            while every[-1] is not place and _was_given_up(session, every[-1]):
                del calls[every.pop()]
            self._place_of |= dict.fromkeys(every, place)
            groups[place] = every
        if not groups:
            return
        self._versions |= groups
        endings = METHODS[tool].endings([[calls[each] for each in own] for own in groups.values()], [*calls.values()])
        for (place, versions), ending in zip(groups.items(), endings, strict=True):
            blocks = [part for shape in ending.shown for part in _in_full(shape)]
            shown = "\n".join(text for shape in blocks for text in _texts(shape))
            history = history_of([(each.number, calls[each]) for each in versions], shown)
            self._blocks[place] = [*blocks, *filter(None, [*history, _leads(versions) if tool == "decide" else None])]


def _was_given_up(session: Session, version: Thought) -> bool:
    """Whether the version is a dead end. A refuted hypothesis does not count, as that is how its card ended."""
    return version.id in session.dead and session.dead[version.id].source != "hypothesis"


def _leads(versions: Sequence[Thought]) -> Block | None:
    """The list of the options that led a decision in turn, read from the ends of its versions' titles."""
    leads = [(each.number, each.text.rpartition(" → ")[2]) for each in versions if " → " in each.text]
    turns = [new for old, new in pairwise(leads) if old[1] != new[1]]
    return items("In the lead", [f"From card {number}: {lead}" for number, lead in [*leads[:1], *turns] if turns])


def _in_full(shape: Block) -> Iterator[Block]:
    """The block and, after a graph, a list of the text that the graph has no room for."""
    yield shape
    if isinstance(shape, Graph):
        part, names = drawable(shape), shape.nodes
        edges = set(part.edges)
        rest = [text for key, text in names.items() if key not in part.nodes or _is_cut(text)]
        rest += [
            f"{label_of(names[edge.source])} → {label_of(names[edge.target])}" + (edge.label and f": {edge.label}")
            for edge in shape.edges
            if edge not in edges or _is_cut(edge.label)
        ]
        rest += [name for name, members in shape.groups if _is_cut(name) or part.nodes.keys().isdisjoint(members)]
        yield from filter(None, [items("Not drawn in full", rest)])


def _is_cut(text: str) -> bool:
    return label_of(text) != " ".join(text.split())


def _texts(shape: Block) -> Iterator[str]:
    yield shape.label
    if isinstance(shape, Prose):
        yield shape.text
    elif isinstance(shape, Items):
        yield from map(text_of, shape.items)
    elif isinstance(shape, Graph):
        yield from (*shape.nodes.values(), *(each.label for each in shape.edges), *(name for name, _ in shape.groups))
    else:
        yield from (text_of(each) for row in shape.rows for each in row)
