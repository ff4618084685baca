"""Hunks for an edit that a log gives as its old and new text, or as a diff."""

from difflib import unified_diff

from think_tui.text.diff_notes import ADDED

# Matching lines takes more than linear time, so past this many pairs the changed stretch is shown as replaced whole.
_MOST_PAIRS = 250_000
_CONTEXT = 3


def hunks_in(diff: str) -> str:
    """A unified diff without its header."""
    _, opening, hunks = diff.partition("\n@@")
    return "@@" + hunks.removesuffix("\n") if opening else ""


def replacement(old: str, new: str) -> str:
    """The hunks that turn `old` into `new`, with no line numbers. Empty if no line changes."""
    before, after = _lines(old), _lines(new)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    removed, added = before[head : len(before) - tail], after[head : len(after) - tail]
    if len(removed) * len(added) > _MOST_PAIRS:
        return "\n".join(["@@", *_signed(removed, added)])
    start, spare = max(0, head - _CONTEXT), max(0, tail - _CONTEXT)
    if set(removed).isdisjoint(added):
        # No line is left to match, as in most edits.
        above = [f" {line}" for line in before[start:head]]
        below = [f" {line}" for line in before[len(before) - tail : len(before) - spare]]
        return "\n".join(["@@", *above, *_signed(removed, added), *below]) if removed or added else ""
    before, after = before[start : len(before) - spare], after[start : len(after) - spare]
    lines = list(unified_diff(before, after, n=_CONTEXT, lineterm=""))[2:]
    return "\n".join(["@@" if line[:2] == "@@" else line for line in lines])


def _signed(removed: list[str], added: list[str]) -> list[str]:
    return [f"-{line}" for line in removed] + [f"+{line}" for line in added]


def creation(content: str) -> str:
    """The hunk of a file that is known to be new."""
    lines = _lines(content)
    return "\n".join([f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines)]) if lines else ADDED


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _shared(before: list[str], after: list[str]) -> int:
    """How many lines the two lists have in common at their start."""
    differing = (place for place, (one, other) in enumerate(zip(before, after, strict=False)) if one != other)
    return next(differing, min(len(before), len(after)))
