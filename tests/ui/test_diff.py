import pytest
from hypothesis import given
from hypothesis import strategies as st

from think_tui.text.hunks import parse_hunks
from think_tui.ui.render.diff import digits_of, hunk_lines
from think_tui.ui.render.lines import width_of
from think_tui.ui.render.styles import Styles
from think_tui.ui.themes import THEMES

STYLES = Styles(THEMES["dark"])


def drawn(diff, width=40, path="a.py"):
    hunks = parse_hunks(diff)
    return [line for hunk in hunks for line in hunk_lines(path, hunk, STYLES, width, digits_of(hunks))]


def plain(lines):
    return ["".join(each.text for each in line).rstrip() for line in lines]


def test_lines_are_numbered_by_their_own_side_and_lose_only_the_shared_indent():
    diff = "@@ -8,2 +9,2 @@ def f():\n \tif a:\n-\t\tb\n+\t\tc\n\\ No newline at end of file\n"
    assert plain(drawn(diff)) == [" 9   if a:", " 9 -   b", "10 +   c", "     No newline at end of file"]


def test_a_hunk_whose_place_is_unknown_has_no_numbers():
    assert plain(drawn("@@\n--- a\n+++ b")) == ["- -- a", "+ ++ b"]


def test_a_removed_quote_does_not_colour_what_is_added():
    added = drawn('@@\n-"""open\n+return 1')[1]
    assert next(each for each in added if each.text == "return").style.color == STYLES.human.color


@pytest.mark.parametrize("path", ["a.py", "a.go", "Makefile", "a.unknown"])
@given(code=st.text("ab \t'\"#(结🐢", max_size=120), width=st.integers(20, 100))
def test_wrapping_loses_nothing_and_signs_every_line(path, code, width):
    lines = drawn(f"@@\n+{code}", width, path)
    assert {width_of(line) for line in lines} == {width}
    assert all(line.startswith("+") for line in plain(lines))
    assert "".join("".join(line[1:].split()) for line in plain(lines)) == "".join(code.split())
