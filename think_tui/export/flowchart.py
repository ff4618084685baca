"""A graph as a Mermaid flowchart that GitHub will draw."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from think_tui.session.blocks import Edge, Graph
from think_tui.text.display import counted, shorten

# Mermaid's defaults. It counts characters as JavaScript does, so an emoji is two.
_MOST_CHARS = 50_000
_MOST_EDGES = 500
_LABEL_CHARS = 48
_DETAIL_CHARS = 100
_UNSAFE = re.compile(r"""[!-&*+:-@\[-`{-~$\x7f-\xa0\ufb02¶°]|(?<=direction) """)
_STYLES = {
    "good": "stroke:#2da44e,stroke-width:3px",
    "bad": "stroke:#cf222e,stroke-dasharray:4 4",
    "doubt": "stroke:#bf8700,stroke-width:2px",
}


def flowchart(graph: Graph, direction: str = "TD") -> str:
    """The graph's Mermaid source. A graph that is too large keeps its first nodes, and says how much is left out."""
    return _source(drawable(graph), direction)


def fits(graph: Graph) -> bool:
    return len(graph.edges) <= _MOST_EDGES and len(_source(graph).encode("utf-16-le")) <= 2 * _MOST_CHARS


def drawable(graph: Graph) -> Graph:
    if fits(graph):
        return graph
    place = {key: at for at, key in enumerate(graph.nodes)}
    # Each edge follows the later of its ends, so that any start of this list is a graph.
    parts: list[str | Edge] = [*graph.nodes, *graph.edges]
    parts.sort(key=lambda part: place[part] if isinstance(part, str) else max(place[part.source], place[part.target]))
    sizes = range(1, min(len(parts), _MOST_CHARS // 10))
    return _part_of(graph, parts[: bisect_left(sizes, True, key=lambda size: not fits(_part_of(graph, parts[:size])))])


def _part_of(graph: Graph, parts: Sequence[str | Edge]) -> Graph:
    nodes = {part: graph.nodes[part] for part in parts if isinstance(part, str)}
    edges = [part for part in parts if isinstance(part, Edge)]
    lost = {"node": len(graph.nodes) - len(nodes), "edge": len(graph.edges) - len(edges)}
    footnote = "Left out: " + ", ".join(counted(count, noun) for noun, count in lost.items() if count)
    return Graph(graph.label, nodes, edges, graph.groups, graph.tones, graph.details, footnote)


def label_of(text: str) -> str:
    """As much of a text as a node or an edge shows."""
    return shorten(text, _LABEL_CHARS)


def _quoted(*lines: str) -> str:
    escaped = (_UNSAFE.sub(lambda found: f"#{ord(found[0])};", line) for line in lines if line)
    return '"' + ("<br>".join(escaped) or " ") + '"'


def _source(graph: Graph, direction: str = "TD") -> str:
    """The Mermaid source of a graph that fits. Ids are our own and labels are escaped, so no text can become syntax."""
    ids = {key: f"n{at}" for at, key in enumerate(graph.nodes, 1)}
    details = {key: [shorten(line, _DETAIL_CHARS) for line in lines] for key, lines in graph.details.items()}
    loose = {key: f"{ids[key]}[{_quoted(label_of(text), *details.get(key, ()))}]" for key, text in graph.nodes.items()}
    lines = [f"flowchart {direction}"]
    for at, (name, members) in enumerate(graph.groups, 1):
        if inside := [f"    {loose.pop(key)}" for key in members if key in loose]:
            lines += [f"  subgraph g{at}[{_quoted(label_of(name))}]", *inside, "  end"]
    lines += [f"  {node}" for node in loose.values()]
    for edge in graph.edges:
        words = f"|{_quoted(label_of(edge.label))}|" if edge.label.strip() else ""
        lines.append(f"  {ids[edge.source]} {'-.->' if edge.dotted else '-->'}{words} {ids[edge.target]}")
    if graph.footnote:
        lines += [f"  footnote[{_quoted(graph.footnote)}]", "  style footnote fill:none,stroke:none"]
    for tone, style in _STYLES.items():
        if toned := [ids[key] for key in graph.nodes if graph.tones.get(key) == tone]:
            lines += [f"  classDef {tone} {style}", f"  class {','.join(toned)} {tone}"]
    return "\n".join(lines) + "\n"
