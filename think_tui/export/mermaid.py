"""A session's graph: a thinking session's thoughts, or a conversation's turns with what branched off them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from think_tui.export.flowchart import fits, flowchart
from think_tui.export.material import Material
from think_tui.session.blocks import TONE_GLYPHS, Edge, Graph, Tone, joined
from think_tui.session.captions import describe
from think_tui.session.projection import Session
from think_tui.session.records import Branch, DeadEnd
from think_tui.session.turns import Turn
from think_tui.session.winning_path import standing, winning_path
from think_tui.text.display import counted, first_sentence
from think_tui.text.paths import relative_text

_MOST_WHOLE = 240
_MOST_ABRIDGED = 80
_SAMPLES = 20
_PLURALS = {"branch": "branches"}


@dataclass(slots=True, kw_only=True)
class _Node:
    """A node of the graph.

    If not all can be drawn, those of the highest `weight` stay. The trunk's `line` has no name.
    """

    key: str
    noun: str
    label: str
    details: Sequence[str] = ()
    tone: Tone = "plain"
    parent: str | None = None
    edge: str = ""
    line: str = ""
    dotted: bool = False
    revises: str | None = None
    weight: tuple[int, ...] = ()


def session_chart(material: Material) -> str:
    nodes = _turns(material) if material.session.conversation else _thoughts(material)
    if not nodes:
        return flowchart(Graph(nodes={"none": "Nothing here stands" if material.thoughts else "No thoughts yet"}))
    relative = partial(relative_text, directory=material.session.directory)
    for node in nodes:
        node.label, node.details = relative(node.label), [relative(each) for each in node.details]
    ranked = [each.key for each in sorted(nodes, key=lambda each: each.weight, reverse=True)]
    size = len(nodes) if len(nodes) <= _MOST_WHOLE else _MOST_ABRIDGED
    while not fits(graph := _graph(nodes, set(ranked[:size]))):
        size = size * 9 // 10
    return flowchart(graph)


def _graph(nodes: Sequence[_Node], kept: set[str]) -> Graph:
    graph = Graph()
    above: dict[str | None, tuple[str, int]] = {}
    for node in nodes:
        link = above.get(node.parent)
        if node.key not in kept:
            above |= {node.key: (link[0], link[1] + 1)} if link else {}
            continue
        above[node.key] = (node.key, 0)
        graph.nodes[node.key], graph.details[node.key], graph.tones[node.key] = node.label, node.details, node.tone
        if link:
            words = joined(node.edge, f"{link[1]:,} left out" if link[1] else None)
            graph.edges.append(Edge(link[0], node.key, words, node.dotted))
        if node.revises and node.revises in kept:
            graph.edges.append(Edge(node.key, node.revises, "revises", dotted=True))
    # Mermaid puts a node to the left of those that follow it. With every branch on one side, the trunk would drift.
    lines = {each.key: each.line for each in nodes if each.key in kept}
    late = set([*dict.fromkeys(filter(None, lines.values()))][1::2])
    graph.nodes = dict(sorted(graph.nodes.items(), key=lambda node: lines[node[0]] in late))
    graph.edges.sort(key=lambda edge: lines[edge.target] in late)
    if lost := Counter(each.noun for each in nodes if each.key not in kept):
        graph.footnote = "Left out: " + joined(*(counted(n, noun, _PLURALS.get(noun)) for noun, n in lost.items()))
    return graph


def _thoughts(material: Material) -> list[_Node]:
    """The nodes of a thinking session's tree, or of its winning path.

    The ends weigh most, then the audited path, then the newest branches.
    """
    session, thoughts, winning = material.session, material.thoughts, material.choices.winning
    if winning:
        in_scope = set(thoughts)
        thoughts = [each for each in winning_path(session) if each in in_scope]
    weights = {each.id: (1, each.id) for each in thoughts[:: max(1, len(thoughts) // _SAMPLES)]}
    for at, line in enumerate(session.branches.values()):
        weights |= {end: (2, at) for end in (line.fork, *line.thoughts[:1], *line.thoughts[-1:]) if end}
    audited = [each for each in thoughts if each.id in session.winning]
    weights |= {each.id: (3, each.id) for each in audited[:: 1 + len(audited) // _MOST_ABRIDGED * 2]}
    weights |= {each.id: (4, 0) for each in (*thoughts[:1], *thoughts[-1:])}
    nodes: list[_Node] = []
    for thought in thoughts:
        dead_end = session.dead.get(thought.id)
        ends_here = dead_end and dead_end.thoughts[-1] == thought.id
        starts_branch = session.branches[thought.branch].thoughts[:1] == [thought.id]
        nodes.append(
            _Node(
                key=str(thought.id),
                noun="thought",
                label=f"{thought.number}. {first_sentence(thought.text)}",
                details=[f"✗ {first_sentence(dead_end.reason)}"] if dead_end and ends_here else (),
                tone="bad" if dead_end else "good" if thought.id in session.winning else "plain",
                parent=nodes[-1].key if winning and nodes else str(thought.parent),
                edge=thought.branch or "" if starts_branch else "",
                line=thought.branch or "",
                revises=str(thought.revises),
                weight=weights.get(thought.id, (0, thought.id)),
            )
        )
    return nodes


def _turns(material: Material) -> list[_Node]:
    """The nodes of a conversation: its live turns as the trunk, and off each a column for each kind of branch."""
    story, winning = material.session.story, material.choices.winning
    numbers = {turn: number for number, turn in enumerate(story.turns, 1)}
    turns = [each for each in material.turns if not (winning and each.is_rewound)]
    in_scope = {0, *(each.id for each in material.thoughts)}
    asides: dict[Turn, list[_Node]] = defaultdict(list)
    for anchor, aside in _asides(material, turns):
        if anchor in in_scope:
            asides[story.turn_of(anchor)].append(aside)
    ends = [*turns[:1], *[each for each in turns if not each.is_rewound][-1:]]
    nodes: list[_Node] = []
    trunk = None
    for turn in turns:
        node = _turn(turn, numbers[turn], material.session)
        if turn.is_rewound:
            before = story.turn_of(fork) if (fork := turn.thoughts[0].parent) else None
            node.parent = f"turn {numbers[before]}" if before else None
            node.edge = "" if before and before.is_rewound else "rewound"
        else:
            node.parent, trunk = trunk, node.key
        # What went wrong weighs more than what went well, and a turn as much as its heaviest branch.
        heaviest = max((_weight(each) for each in asides[turn]), default=0)
        node.weight = (3 if turn in ends else max(heaviest, turn.is_rewound), numbers[turn], len(asides[turn]))
        nodes.append(node)
        columns: dict[str, str] = {}
        for at, aside in enumerate(asides[turn]):
            aside.key, aside.line, aside.dotted = f"{node.key}.{at}", node.line or f"{node.key} {aside.noun}", True
            aside.parent, columns[aside.noun] = columns.get(aside.noun, node.key), aside.key
            aside.weight = (_weight(aside), numbers[turn], at)
            nodes.append(aside)
    return nodes


def _weight(aside: _Node) -> int:
    return 2 if aside.tone == "bad" else 1


def _turn(turn: Turn, number: int, session: Session) -> _Node:
    asked = first_sentence(relative_text(turn.prompt.text, session.directory)) if turn.prompt else None
    verdict, files = session.story.verdict_after(turn), session.changes_in(turn)
    details = [
        "rewound" if turn.is_rewound else "",
        counted(len(turn.steps), "call") if turn.steps else "",
        f"{counted(len(files), 'file')} changed" if files else "",
        verdict.label if verdict else "",
    ]
    return _Node(
        key=f"turn {number}",
        noun="turn",
        label=joined(f"Turn {number}", asked, by=". "),
        details=details,
        tone="bad" if turn.is_rewound else "plain",
        line=turn.thoughts[0].branch or "" if turn.is_rewound else "",
        dotted=turn.is_rewound,
    )


def _aside(noun: str, label: str, detail: str, tone: Tone = "plain") -> _Node:
    return _Node(key="", noun=noun, label=label, details=[detail], tone=tone)


def _asides(material: Material, turns: Sequence[Turn]) -> Iterator[tuple[int, _Node]]:
    """The nodes that branch off those turns, each with the id of the thought that it hangs on."""
    session, winning = material.session, material.choices.winning
    for each in (struggle for turn in turns for struggle in turn.struggles):
        told = f"{TONE_GLYPHS[each.tone]} {each.outcome}"
        yield each.checks[0].call.anchor, _aside("struggle", each.name, told, each.tone)
    yield from _lines(session, winning)
    heard = {session.story.turn_of(each.id) for each in material.thoughts if each.agent}
    linked = dict(material.linked)
    for step in (step for turn in turns for step in turn.steps):
        if step.kind == "agent" and step.subject and step.turn not in heard and step.call.state != "refused":
            yield step.call.anchor, _aside("subagent", "Subagent", first_sentence(step.subject))
        if thinking := linked.pop(step.call.link or "", None):
            detail = joined(first_sentence(thinking.title, 70), counted(thinking.steps, "thought"), by=" · ")
            yield step.call.anchor, _aside("thinking session", "Thinking", detail)
            yield from ((step.call.anchor, node) for _, node in _lines(thinking, winning))


def _lines(session: Session, winning: bool) -> Iterator[tuple[int, _Node]]:
    """The nodes of a session's subagents, branches and dead ends, each with the id of the thought that it hangs on.

    Rewound turns are drawn as turns, and a dead branch as its dead end.
    """
    for line in session.branches.values():
        if line.name and line.thoughts and standing(session, line) != "dead end":
            yield line.thoughts[0], _line(session, line)
    for dead_end in () if winning else session.all(DeadEnd):
        if dead_end.source != "rewind":
            what = session.thoughts[dead_end.thoughts[0]].text if dead_end.thoughts and not dead_end.evidence else ""
            label = joined(f"✗ {describe(dead_end).label}", first_sentence(what), by=": ")
            yield dead_end.anchor, _aside("dead end", label, dead_end.reason, "bad")


def _line(session: Session, line: Branch) -> _Node:
    first, steps = session.thoughts[line.thoughts[0]], counted(len(line.thoughts), "step")
    if first.agent:
        return _aside("subagent", f"Subagent, {steps}", first_sentence(first.text))
    stands = standing(session, line)
    return _aside("branch", f"Branch: {line.name}", f"{steps} · {stands}", "good" if stands == "chosen" else "plain")
