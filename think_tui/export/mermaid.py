"""Graphs, and a session's tree, as Mermaid flowcharts."""

import re
from collections.abc import Sequence

from think_tui.session.blocks import Edge, Graph
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.text.display import counted, first_sentence, shorten

# By default Mermaid refuses more than 500 edges or 50,000 characters.
_MOST_NODES = 240
_MOST_EDGES = 490
_LABEL_CHARS = 48
_UNSAFE = re.compile(r"""[!-&*+:-@\[-`{-~$\x7f-\xa0\ufb02¶°]|(?<=direction) """)
_STYLES = {"good": "stroke:#2da44e,stroke-width:3px", "bad": "stroke:#cf222e,stroke-dasharray:4 4"}


def _label(text: str) -> str:
    return '"' + (_UNSAFE.sub(lambda found: f"#{ord(found[0])};", shorten(text, _LABEL_CHARS)) or " ") + '"'


def flowchart(graph: Graph, direction: str = "TD") -> str:
    """Ids are our own and labels are escaped, so no text can become syntax."""
    ids = {key: f"n{at}" for at, key in enumerate(graph.nodes, 1)}
    lines = [f"flowchart {direction}"]
    loose = dict(graph.nodes)
    for at, (name, members) in enumerate(graph.groups, 1):
        if inside := [f"    {ids[key]}[{_label(loose.pop(key))}]" for key in members if key in loose]:
            lines += [f"  subgraph g{at}[{_label(name)}]", *inside, "  end"]
    lines += [f"  {ids[key]}[{_label(text)}]" for key, text in loose.items()]
    for edge in graph.edges[:_MOST_EDGES]:
        arrow = ("-.->" if edge.dotted else "-->") + (f"|{_label(edge.label)}|" if edge.label.strip() else "")
        lines.append(f"  {ids[edge.source]} {arrow} {ids[edge.target]}")
    if len(graph.edges) > _MOST_EDGES:
        lines.append(f"  more[{_label(counted(len(graph.edges) - _MOST_EDGES, 'more edge'))}]")
    for tone, style in _STYLES.items():
        if toned := [ids[key] for key, each in graph.tones.items() if each == tone]:
            lines += [f"  classDef {tone} {style}", f"  class {','.join(toned)} {tone}"]
    return "\n".join(lines) + "\n"


def session_chart(session: Session, path: Sequence[Thought] | None = None) -> str:
    """The whole tree, or just `path` as a line. A tree too large for Mermaid keeps its forks and ends."""
    thoughts = list(session.thoughts.values() if path is None else path)
    kept = thoughts if len(thoughts) <= _MOST_NODES else _landmarks(session, thoughts)
    graph = Graph(nodes={str(each.id): f"{each.number}. {first_sentence(each.text)}" for each in kept})
    above: dict[int | None, tuple[str, int]] = {}
    previous = None
    for thought in thoughts:
        key, link = str(thought.id), above.get(thought.parent if path is None else previous)
        previous = thought.id
        if key not in graph.nodes:
            above |= {thought.id: (link[0], link[1] + 1)} if link else {}
            continue
        above[thought.id] = (key, 0)
        if link:
            starts_branch = thought.branch and session.branches[thought.branch].thoughts[0] == thought.id
            label = counted(link[1], "step") if link[1] else thought.branch if starts_branch else ""
            graph.edges.append(Edge(link[0], key, label or ""))
        if str(thought.revises) in graph.nodes:
            graph.edges.append(Edge(key, str(thought.revises), "revises", dotted=True))
        if thought.id in session.dead or thought.id in session.winning:
            graph.tones[key] = "bad" if thought.id in session.dead else "good"
    if len(kept) < len(thoughts):
        graph.nodes["rest"] = f"{len(kept)} of {len(thoughts):,} thoughts shown"
    return flowchart(graph if graph.nodes else Graph(nodes={"none": "No thoughts yet"}))


def _landmarks(session: Session, thoughts: list[Thought]) -> list[Thought]:
    marks = {end for line in session.branches.values() for end in (line.fork, *line.thoughts[:1], *line.thoughts[-1:])}
    marks |= {thoughts[0].id, *session.winning, *(each.id for each in thoughts[:: max(1, len(thoughts) // 40)])}
    return [*[each for each in thoughts[:-1] if each.id in marks][: _MOST_NODES - 1], thoughts[-1]]
