"""A file's edits, composed into the one diff that leads from its first text to its last."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from think_tui.text import diff_notes

_PLACE = re.compile(r"@@ -\d{1,9}(?:,\d+)? \+(\d{1,9})")
_CONTEXT = 3
# A formatter moves lines by less than this. Farther off, the same text is another place.
_FARTHEST_SHIFT = 15
# Two stretches that share only a brace or a blank line need not be the same place.
_LEAST_SHARED_CHARS = 6


@dataclass(eq=False)
class Stretch:
    """Some lines of a file as they first were and now are. `line` is where they now start, if the log tells."""

    before: list[str]
    after: list[str]
    line: int | None
    calls: tuple[int, ...]

    @cached_property
    def bare_after(self) -> list[str]:
        return list(map(_bare, self.after))

    @cached_property
    def rows(self) -> list[str]:
        """Every line, behind its sign."""
        from rapidfuzz.distance import Indel

        rows: list[str] = []
        for tag, start, end, new_start, new_end in Indel.opcodes(self.before, self.after).as_list():
            rows += (f"{' ' if tag == 'equal' else '-'}{each}" for each in self.before[start:end])
            rows += (f"+{each}" for each in self.after[new_start:new_end] if tag != "equal")
        runs = re.finditer(r"[-+]+", "".join(row[0] for row in rows))
        for run in runs:
            rows[run.start() : run.end()] = sorted(rows[run.start() : run.end()], key=lambda row: row[0] == "+")
        return rows

    def hunks(self) -> Iterator[str]:
        """The changed lines as unified hunks. Only the lines that the file now has are numbered truly."""
        signs = "".join(row[0] for row in self.rows)
        for run in re.finditer(rf"[-+](?: {{0,{2 * _CONTEXT}}}[-+])*", signs):
            start = max(0, run.start() - _CONTEXT)
            line = self.line and self.line + start - signs.count("-", 0, start)
            yield "\n".join([f"@@ -{line} +{line} @@" if line else "@@", *self.rows[start : run.end() + _CONTEXT]])


class NetDiff:
    """Takes one file's diffs in order. It stays `is_whole` unless one of them was cut when it was stored."""

    def __init__(self) -> None:
        self.stretches: list[Stretch] = []
        self.is_whole = True
        self.calls: set[int] = set()

    @property
    def counts(self) -> tuple[int, int]:
        signs = "".join(row[0] for each in self.stretches for row in each.rows)
        return signs.count("+"), signs.count("-")

    def take(self, hunks: str, call: int) -> None:
        self.calls.add(call)
        self.is_whole &= diff_notes.CUT_HERE not in hunks
        for text in re.split(r"^(?=@@)", hunks, flags=re.MULTILINE):
            header, *rows = text.removesuffix("\n").split("\n")
            place = _PLACE.match(header)
            before = [row[1:].removesuffix("\r") for row in rows if row[:1] in " -"]
            after = [row[1:].removesuffix("\r") for row in rows if row[:1] in " +"]
            if before != after:
                self._add(Stretch(before, after, max(1, int(place[1])) if place else None, (call,)))

    def _add(self, new: Stretch) -> None:
        growth, line, kept = len(new.after) - len(new.before), new.line, []
        # `new.before` is the file's present text, until the earlier stretches in it are put back as they first were.
        bare = list(map(_bare, new.before))
        found = [(offset, each) for each in self.stretches if (offset := _offset(each, bare, new)) is not None]
        end = None
        for offset, earlier in sorted(found, key=lambda each: -each[0]):
            if end is None or offset + len(earlier.after) <= end:
                new, end = _joined(earlier, new, offset, len(bare)), offset
                kept.append(earlier)
        self.stretches = [each for each in self.stretches if each not in kept]
        for later in self.stretches:
            if line and later.line and later.line > line:
                later.line += growth
        if new.before != new.after:
            self.stretches.append(new)
        if all(each.line for each in self.stretches):
            self.stretches.sort(key=lambda each: each.line or 0)


def _bare(line: str) -> str:
    """The line without its spaces, which a formatter may have changed between two edits."""
    return "".join(line.split())


def _offset(earlier: Stretch, bare: list[str], new: Stretch) -> int | None:
    """Where an earlier stretch starts among the lines that a new one finds in the file. None if they do not meet."""
    theirs = earlier.bare_after
    if theirs == bare and (earlier.line == new.line or earlier.before == new.after):
        return 0
    if set(bare).isdisjoint(theirs):
        return None

    def shared(offset: int) -> list[str]:
        ours = bare[max(0, offset) : max(0, offset + len(theirs))]
        return ours if ours == theirs[max(0, -offset) : max(0, -offset) + len(ours)] else []

    if earlier.line and new.line and shared(earlier.line - new.line):
        return earlier.line - new.line
    offsets = [at for at, each in enumerate(bare) if each == theirs[0]]
    offsets += (-at for at, each in enumerate(theirs) if each == bare[0])
    best = max(offsets, key=lambda each: len("".join(shared(each))), default=0)
    lines = shared(best)
    if earlier.line and new.line and abs(earlier.line - new.line - best) > _FARTHEST_SHIFT:
        return None
    return best if len("".join(lines)) >= _LEAST_SHARED_CHARS or (lines and len(lines) == len(bare)) else None


def _joined(earlier: Stretch, new: Stretch, offset: int, found: int) -> Stretch:
    """One stretch for both. The first `found` lines of `new.before` were those in the file."""
    end = offset + len(earlier.after)
    above = earlier.after[: max(0, -offset)]
    below = earlier.after[found - offset :] if end > found else []
    before = [*new.before[: max(0, offset)], *earlier.before, *(new.before[end:] if end <= found else ())]
    line = new.line - len(above) if new.line else earlier.line and earlier.line - max(0, offset)
    calls = tuple(sorted({*earlier.calls, *new.calls}))
    return Stretch(before, [*above, *new.after, *below], line and max(1, line), calls)
