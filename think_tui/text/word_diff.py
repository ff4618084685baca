"""What a revision changed, word by word."""

import re
from typing import Literal

from rapidfuzz.distance import Indel

Change = Literal["same", "removed", "added"]
_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:'\w+)?|[^\w\s]|\s+")
_MOST_TOKENS = 6000


def word_diff(old: str, new: str) -> list[tuple[Change, str]]:
    """Return runs of text: the `same` and `removed` ones make up `old`, and the `same` and `added` ones `new`."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    if len(before) + len(after) > _MOST_TOKENS:
        return [("removed", old), ("added", new)]
    runs: list[tuple[Change, str]] = []
    removed = added = ""
    for step in Indel.opcodes(before, after):
        gone, come = "".join(before[step.src_start : step.src_end]), "".join(after[step.dest_start : step.dest_end])
        # A shared space or comma between two changes would split them into fragments.
        if step.tag == "equal" and (any(map(str.isalnum, gone)) or not (removed or added)):
            runs += [("removed", removed), ("added", added), ("same", gone)]
            removed = added = ""
        else:
            removed, added = removed + gone, added + come
    runs += [("removed", removed), ("added", added)]
    return [run for run in runs if run[1]]
