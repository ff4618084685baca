import pytest

from think_tui.text.display import opening_prose


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("## Fixed\nPrices are **whole** cents.", "Fixed: Prices are whole cents."),
        ("Done.\n\n| Old | New |\n|---|---|\n| 1 | 2 |\n\nIt is faster.", "Done. … It is faster."),
        ("A line that was\nwrapped by hand.", "A line that was wrapped by hand."),
        ("## Done", "Done"),
    ],
)
def test_a_message_reads_on_as_one_line(text, line):
    assert opening_prose(text) == line
