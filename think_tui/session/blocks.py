"""The few shapes that every card is made of. The UI and the exports each know how to draw these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from think_tui.text.json import Json

Tone = Literal["plain", "good", "bad", "doubt"]
TONE_GLYPHS: dict[Tone, str] = {"good": "✓", "bad": "✗", "doubt": "?", "plain": "•"}


class Toned(NamedTuple):
    text: str
    tone: Tone


class Meter(NamedTuple):
    share: float
    text: str


Cell = str | Toned | Meter


class Prose(NamedTuple):
    label: str
    text: str


class Items(NamedTuple):
    label: str
    items: Sequence[str | Toned]
    numbered: bool = False


class Table(NamedTuple):
    label: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


class Edge(NamedTuple):
    source: str
    target: str
    label: str = ""
    dotted: bool = False


@dataclass
class Graph:
    """Nodes and edges to draw. `details` are further lines under a node's label."""

    label: str = ""
    nodes: dict[str, str] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    groups: list[tuple[str, list[str]]] = field(default_factory=list)
    tones: dict[str, Tone] = field(default_factory=dict)
    details: dict[str, Sequence[str]] = field(default_factory=dict)
    footnote: str = ""


Block = Prose | Items | Table | Graph


@dataclass
class Card:
    """What a method makes of a call: `data` and `warnings` for the model, `title` and `blocks` for the person."""

    title: str
    blocks: Sequence[Block | None]
    data: Json = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    confidence: float | None = None
    refuted: list[tuple[str, str]] = field(default_factory=list)
    progress: list[str] = field(default_factory=list)

    @property
    def shown(self) -> list[Block]:
        doubts = items("Warnings", [Toned(warning, "doubt") for warning in self.warnings])
        return [block for block in (*self.blocks, doubts) if block is not None]


def prose(label: str, text: str | None) -> Prose | None:
    return Prose(label, text) if text else None


def items(label: str, entries: Iterable[str | Toned | None], numbered: bool = False) -> Items | None:
    present = [entry for entry in entries if entry]
    return Items(label, present, numbered) if present else None


def table(label: str, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Table | None:
    return Table(label, header, rows) if rows else None


def share(fraction: float | None) -> Cell:
    return "" if fraction is None else Meter(fraction, f"{fraction:.0%}")


def joined(*parts: str | None, by: str = ", ") -> str:
    return by.join(part for part in parts if part)
