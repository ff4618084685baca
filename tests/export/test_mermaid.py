import json
import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.data import ROOT
from tests.support.exports import render
from tests.support.transcripts import subagent_of
from tests.support.work import Work
from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.export.flowchart import flowchart
from think_tui.session.blocks import Edge, Graph
from think_tui.session.events import Logged, Opened
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Thought

LABELS = st.sampled_from(["a", "", "|" * 60, "ﬂ" * 60, "😀" * 60, "An ordinary sentence of about this length."])


def read(chart):
    """Its nodes' labels, and its edges as the labels of their ends."""
    text = re.sub(r"#(\d+);", lambda found: chr(int(found[1])), chart)
    nodes = dict(re.findall(r'^ +(n\d+)\["(.*)"\]$', text, re.M))
    edges = re.findall(r"^  (n\d+) -\.?->.* (n\d+)$", text, re.M)
    return list(nodes.values()), [(nodes[a].split("<br>")[0], nodes[b].split("<br>")[0]) for a, b in edges]


def left_out(chart):
    footnote = "".join(re.findall(r'footnote\["(.*)"', chart)).replace("#58;", ":")
    return {noun: int(count.replace(",", "")) for count, noun in re.findall(r"(\d[\d,]*) (\w+?)s?\b", footnote)}


def assert_drawable(chart):
    assert len(chart.encode("utf-16-le")) // 2 <= 50_000
    assert len(read(chart)[1]) <= 500


@pytest.fixture
def conversation(repository, follow):
    work = Work()
    work.prompt("Fix the cart.")
    work.say("Looking.")
    work.tests("test_total")
    work.edit("cart.py", "total = 1", "total = 2")
    work.tests()
    fork = work.parent
    work.prompt("Rewrite it in Rust.")
    work.say("Starting over.")
    work.parent = fork
    work.prompt("Add a discount.")
    work.say("Adding it.")
    helper = subagent_of(work, "scout")
    helper.prompt("Find the price rules.")
    helper.say("They are in rules.py.")
    work.edit("rules.py", "rate = 0", "rate = 5", refusal="Not there.")
    work.tests("test_discount")
    (export,) = follow()
    return repository.require(export["session"]["id"])


def test_a_conversation_is_its_turns_and_what_branched_off_them(conversation):
    nodes, edges = read(render(conversation, "mermaid"))
    first, last = "Turn 1. Fix the cart.", "Turn 3. Add a discount."
    assert sorted(edges) == [
        (first, "Turn 2. Rewrite it in Rust."),
        (first, last),
        (first, "test_total fails"),
        (last, "Subagent, 2 steps"),
        (last, "test_discount fails"),
        (last, "✗ Refused"),
    ]
    assert {
        f"{first}<br>3 calls<br>1 file changed<br>tests pass",
        "Turn 2. Rewrite it in Rust.<br>rewound",
        "test_total fails<br>✓ fixed on try 1",
        "test_discount fails<br>✗ still failing",
        "✗ Refused<br>You refused the edit of rules.py: Not there.",
    } < set(nodes)


def test_winning_keeps_only_what_stands(conversation):
    chart = render(conversation, "mermaid", winning=True)
    assert "Rust" not in chart
    assert "Refused" not in chart
    assert "still failing" in chart


def test_a_scope_narrows_the_graph(conversation, agent):
    def labels(scope, text):
        at = next(each.id for each in conversation.thoughts.values() if each.text == text)
        return [each.split("<br>")[0] for each in read(render(conversation, "mermaid", scope=scope, at=at))[0]]

    assert labels("turn", "Looking.") == ["Turn 1. Fix the cart.", "test_total fails"]
    assert labels("branch", "Starting over.") == ["Turn 2. Rewrite it in Rust."]
    assert labels("branch", "They are in rules.py.") == ["Turn 3. Add a discount.", "Subagent, 2 steps"]
    agent.chain("Trunk.", "More trunk.")
    agent.think("Aside.", 3, branchFromThought=1, branchId="b")
    assert read(render(agent.session, "mermaid", scope="branch", at=3)) == (["3. Aside."], [])


def session_of(size, label, every, conversation=None):
    """Each `every`th thought revises another, on a branch that is given up."""
    session = Session("s")
    events = [Opened(client="c", directory=None, conversation=conversation)]
    for at in range(1, size + 1):
        kind = "prompt" if conversation else "thought"
        events.append(thought := Thought(id=at, number=at, text=label, parent=at - 1 or None, kind=kind))
        if at % every == 0 and at > 1:
            thought.revises, thought.branch = at - 1, None if conversation else f"{label}{at}"
            events.append(DeadEnd(id=at, on=at, thoughts=[at], reason=label * 2))
    for seq, event in enumerate(events):
        session.apply(Logged(seq, 0, event, None))
    return session


@settings(max_examples=25)
@given(st.sampled_from([1, 30, 119, 240, 241, 900]), LABELS, st.integers(1, 9), st.sampled_from([None, "c"]))
def test_any_session_is_drawable_keeps_its_ends_and_counts_what_it_left_out(size, label, every, conversation):
    session = session_of(size, label, every, conversation)
    chart = render(session, "mermaid")
    assert_drawable(chart)
    nodes, _ = read(chart)
    assert len(nodes) + sum(left_out(chart).values()) == size + (len(session.all(DeadEnd)) if conversation else 0)
    assert {"1", str(size)} <= {found[1] for each in nodes if (found := re.match(r"(?:Turn )?(\d+)", each))}


def graph_of(nodes, edges, label, grouped=False):
    keys = [str(at) for at in range(nodes)]
    links = [Edge(keys[at % nodes], keys[at * 7 % nodes], label) for at in range(edges)]
    return Graph("", dict.fromkeys(keys, label), links, [(label, [key]) for key in keys if grouped])


@settings(max_examples=20)
@given(st.sampled_from([1, 40, 400, 5500]), st.sampled_from([0, 90, 500, 501, 2000]), LABELS, st.booleans())
def test_any_diagram_is_drawable_and_counts_what_it_left_out(nodes, edges, label, grouped):
    chart = flowchart(graph_of(nodes, edges, label, grouped))
    assert_drawable(chart)
    shown, lost = [len(each) for each in read(chart)], left_out(chart)
    assert [shown[0] + lost.get("node", 0), shown[1] + lost.get("edge", 0)] == [nodes, edges]
    assert not lost or shown[1] == 500 or len(chart.encode("utf-16-le")) // 2 > 49_000


@pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "tests" / "node_modules" / "mermaid").exists()),
    reason="needs `npm install --prefix tests`",
)
def test_the_real_mermaid_takes_a_conversation_and_graphs_at_the_limit(conversation):
    full = flowchart(graph_of(40, 900, "a"))
    charts = [render(conversation, "mermaid"), render(session_of(900, "|" * 60, 2, "c"), "mermaid"), full]
    result = subprocess.run(
        ["node", ROOT / "tests" / "export" / "parse_mermaid.mjs"],
        input=json.dumps(charts),
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(result.stdout) == [None] * 3


def test_branches_take_turns_to_come_before_and_after_the_trunk(agent):
    agent.chain("One.")
    for at in (2, 4):
        agent.think("Aside.", at, branchFromThought=at - 1, branchId=f"b{at}", deadEnd="No.")
        agent.think("Trunk.", at + 1)
    assert [each[0] for each in read(render(agent.session, "mermaid"))[0]] == list("12354")


def test_a_linked_thinking_session_has_its_place_in_the_graph_and_its_card_once(agent, repository, follow):
    work = Work()
    work.prompt("Why is it slow?")
    for findings in ("The cache is cold.", "The pool is full."):
        arguments = {"approachName": "backtracking", "issue": "Slow checkout", "findings": findings}
        work.call("mcp__think-tui__debug", arguments, json.dumps(agent.call("debug", **arguments)))
    (export,) = follow()
    document = formats.render(repository, repository.require(export["session"]["id"]), Choices()).text
    assert read(document)[1] == [("Turn 1. Why is it slow?", "Thinking")]
    assert document.count("**Findings**") == 1
    assert "findings The cache is cold. → The pool is full." in document
