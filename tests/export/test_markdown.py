import json
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from markdown_it import MarkdownIt

from tests.support.agent import act_out, fresh_agent
from tests.support.data import HOSTILE, ROOT
from tests.support.demo import play_demo
from tests.support.exports import render
from tests.support.golden import check_golden
from tests.support.strategies import hostile_text, stories

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def everywhere(agent, text):
    agent.think(text, 1, goal=text, subSteps=[text], **{"custom " + text: text})
    agent.think(text, 2, branchFromThought=1, branchId=text, deadEnd=text)
    agent.call("decide", decisionStatement=text, options=[{"name": text}], criteria=[{"name": text}], scores=[
        {"optionId": text, "criterionId": text, "score": 1}
    ])  # fmt: skip
    elements = [{"id": text}, {"id": "end"}, {"source": text, "target": "end", "label": text}]
    agent.call(
        "map", operation="create", diagramId=text, elements=[*elements, {"label": text + "s", "contains": [text]}]
    )
    act = agent.audit([1], summary=text)
    return agent.dispatcher.repository.require(act["session"])


def outline_of(document):
    """Our headings, which end at h3, and diagrams. Fails if any text became HTML, an image, a link or a control."""
    tokens = PARSER.parse(document)
    inner = [child for token in tokens for child in token.children or ()]
    assert not {each.type for each in tokens + inner} & {"html_block", "html_inline", "image", "link_open"}
    assert not UNSAFE.search(document + "".join(each.content for each in inner))
    ours = [each for each in tokens if each.nesting >= 0 and each.tag not in ("h4", "h5", "h6")]
    return [(each.tag, each.info) for each in ours if each.type == "heading_open" or each.info.strip() == "mermaid"]


@given(hostile_text)
def test_no_text_changes_the_structure_of_a_document(text):
    with fresh_agent() as plain, fresh_agent() as agent:
        harmless, hostile = everywhere(plain, "x"), everywhere(agent, text)
        for winning in (False, True):
            assert outline_of(render(hostile, "markdown", winning)) == outline_of(render(harmless, "markdown", winning))
        assert not UNSAFE.search(render(hostile, "json") + render(hostile, "mermaid"))


@given(stories)
def test_any_session_has_a_heading_for_each_thought_and_ends_with_its_graph(story):
    with fresh_agent() as agent:
        act_out(agent, story)
        outline = outline_of(render(agent.session, "markdown"))
        assert outline.count(("h3", "")) == len(agent.session.thoughts)
        assert outline[-1] == ("code", "mermaid")


def test_code_and_angle_brackets_survive(agent):
    agent.think("Use `Vec<String>`, not Vec<u8>.\n```rust\nlet a = b < c;")
    html = PARSER.render(render(agent.session, "markdown"))
    assert "<code>Vec&lt;String&gt;</code>, not Vec&lt;u8&gt;." in html
    assert '<code class="language-rust">let a = b &lt; c;\n</code>' in html


@pytest.mark.parametrize(("name", "winning"), [("demo.md", False), ("demo-winning.md", True)])
def test_the_demo_reads_as_a_document(agent, still_clock, name, winning):
    play_demo(agent)
    check_golden(ROOT / "tests" / "export" / name, render(agent.session, "markdown", winning))


@pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "tests" / "node_modules" / "mermaid").exists()),
    reason="needs `npm install --prefix tests`",
)
def test_the_real_mermaid_parses_every_chart(agents):
    sessions = [everywhere(agents(), text) for text in (*HOSTILE, "direction LR", "style x:#1;", "$$x$$ ﬂ°")]
    long = agents()
    with long.dispatcher.repository.writing():
        for number in range(1, 900):
            long.think(
                f"Step {number}.",
                number,
                revisesThought=number - 1,
                branchFromThought=number % 3,
                branchId=f"b{number % 200}",
            )
    documents = [PARSER.parse(render(each, "markdown")) for each in (*sessions, long.session)]
    charts = [token.content for tokens in documents for token in tokens if token.info == "mermaid"]
    result = subprocess.run(
        ["node", ROOT / "tests" / "export" / "parse_mermaid.mjs"],
        input=json.dumps([*charts, 'flowchart TD\n a["]']),
        capture_output=True,
        text=True,
        check=True,
    )
    *faults, broken = json.loads(result.stdout)
    assert faults == [None] * (2 * len(sessions) + 1)
    assert broken


def test_a_branch_of_a_thinking_session_stands_alone_and_a_turn_is_all_of_it(agent, person):
    agent.chain("Checkout is slow.", "It scans the table.")
    agent.audit([1, 2])
    agent.think("Perhaps the cache.", 3, branchFromThought=1, branchId="cache")
    person.note(agent.id, 2, "Which table?")
    person.note(agent.id, 3, "It is warm.")
    branch = render(agent.session, "markdown", scope="branch", at=3, with_graph=False)
    assert "1 of 3 thoughts" in branch and "Perhaps the cache." in branch and "It is warm." in branch
    assert "table" not in branch
    assert "0 of the path's 2 thoughts" in render(agent.session, "markdown", True, scope="branch", at=3)
    assert render(agent.session, "markdown", scope="turn", at=3) == render(agent.session, "markdown")
