"""Words are the same by the quick road for English as by the one for every script."""

import re
import sys

from think_tui.text import words as module
from think_tui.text.words import words


def test_no_sign_is_part_of_a_word():
    signs = re.findall(f"[{module._SIGNS}]", "".join(map(chr, range(sys.maxunicode))))
    assert "—" in signs
    for sign in signs:
        text = f"The C++{sign}pool{sign}{sign}of c{sign} F#"
        # A Greek word sends the text down the other road.
        assert words(text) == words(f"{text} λ")[:-1] == ["the", "c++", "pool", "of", "c", "f#"], ascii(sign)
