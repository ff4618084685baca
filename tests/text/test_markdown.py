import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.strategies import hostile_text
from think_tui.text.markdown import block, cell, inline

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = ["\n", "\n\n", "# ", "## ", "> ", "- ", "1. ", "    ", "  ", "\t", "```", "~~~", "`", "===", "---", "a", "|"]
markdown_text = st.lists(st.sampled_from([*PIECES, "</details>", "<!--", "\\"]), max_size=25).map("".join)


def html(text, below=3):
    return PARSER.render(block(text, below)).replace("\n", "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Plan\nGo.\n### Step ##", "<h4>Plan</h4><p>Go.</p><h5>Step</h5>"),
        ("Plan\nof `<b>`\n===\nStep\n---", "<h4>Plan of <code>&lt;b&gt;</code></h4><h5>Step</h5>"),
        ("> # Plan\n> Step\n> ---", "<blockquote><h4>Plan</h4><h5>Step</h5></blockquote>"),
        ("- # Plan\n  - Step\n    ---", "<ul><li><h4>Plan</h4><ul><li><h5>Step</h5></li></ul></li></ul>"),
        ("# a\n## b\n### c\nx\n#### d\ny", "<h4>a</h4><h5>b</h5><h6>c</h6><p>x</p><p><strong>d</strong></p><p>y</p>"),
        ("a\n\n---\n\n#1 and #2", "<p>a</p><hr /><p>#1 and #2</p>"),
    ],
)
def test_headings_are_demoted(text, expected):
    assert html(text) == expected


def test_the_caller_says_how_far():
    assert (html("# Plan", 1), html("# Plan", 6)) == ("<h2>Plan</h2>", "<p><strong>Plan</strong></p>")


@pytest.mark.parametrize("text", ["```\n# a < b", "    # a < b", "> ```\n> # a < b\n> ```", "- ~~~\n  # a < b\n  ~~~"])
def test_a_comment_in_code_is_no_heading(text):
    assert html(text) == "<pre><code># a &lt; b</code></pre>"


@given(markdown_text | hostile_text)
def test_no_text_leaves_its_fold_or_its_section(text):
    tokens = PARSER.parse(f"<details>\n\n{block(text)}\n\n</details>\n\n### Next")
    inner = [child for token in tokens for child in token.children or ()]
    assert [(each.content, each.level) for each in tokens + inner if each.type.startswith("html")] == [
        ("<details>\n", 0),
        ("</details>\n", 0),
    ]
    assert [each.tag for each in tokens if each.type == "heading_open" and each.tag < "h4"] == ["h3"]


def test_a_code_span_keeps_its_bars():
    assert html("Run `ls | wc` now.\n\n| a |\n|---|\n| `b|c` `d\\|e` |").startswith(
        "<p>Run <code>ls | wc</code> now.</p>"
    )
    assert "<td><code>b|c</code> <code>d|e</code></td>" in html("| a |\n|---|\n| `b|c` `d\\|e` |")
    assert inline("`int | None`") == "`int | None`"
    assert "<td><code>a|b</code></td>" in PARSER.render(f"| a |\n|---|\n| {cell('`a|b`')} |")


ROW_PIECES = ["`", "`a|<b>`", "`<b>`", "|", "\\", " ", "\n", "\n-|-\n", "\n|-|\n", "\n#\n", "> ", "- "]


@given(st.lists(st.sampled_from(ROW_PIECES), max_size=12).map("".join), st.sampled_from([3, 6]))
def test_no_table_lets_html_out_of_a_code_span(text, below):
    assert "<b>" not in html(text, below)
    assert "<b>" not in PARSER.render(f"| a | b |\n|---|---|\n| {cell(text)} |")
