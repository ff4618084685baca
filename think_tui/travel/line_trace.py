"""Following one line of a file back through the snapshots, to where it first stands."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from think_tui.snapshots.timeline import Timeline

_MOST_BLOBS, _MOST_BYTES = 2000, 20_000_000


class LineOrigin(NamedTuple):
    """The line is in the snapshot at the place `end`, in the file `path`, and not in the one before.

    With no `end` it is in none, so it is newer than the last. If it `is_in_the_first`, none is older.
    """

    path: str
    end: int | None
    is_in_the_first: bool = False


def trace_line(
    timeline: Timeline, path: str, text: bytes, start: int, was_carried: Callable[[int, str], bool]
) -> LineOrigin:
    """Find where the line at the offset `start` of a file's present `text` came in.

    `was_carried` says that a file's change at a place is nobody's writing, as with a stash or a checkout. If
    it brings back a text that the file has had before, the search goes on from there.
    """
    snapshots = timeline.snapshots
    taken = [at for at in reversed(range(len(snapshots))) if snapshots[at].tree]
    newer: int | None = None
    blob = ""
    while taken:
        trees = list(dict.fromkeys(snapshots[at].tree for at in taken))
        blobs = dict(zip(trees, timeline.trees.blobs_of(path, trees), strict=True))
        texts = _Texts(timeline, list(dict.fromkeys(filter(None, blobs.values()))))
        places, taken, is_carried = taken, [], False
        for index, at in enumerate(places):
            if (older := blobs[snapshots[at].tree]) == blob and blob:
                newer, is_carried = at, False
            elif is_carried:
                continue
            elif older and (moved := line_before(texts.of(older), text, start)) is not None:
                newer, blob, text, start = at, older, texts.of(older), moved
            elif newer is not None and not older and (source := _renamed_from(timeline, path, at, newer)):
                path, taken = source, places[index:]
                break
            elif newer is not None and was_carried(newer, path):
                is_carried = True
            else:
                return LineOrigin(path, newer)
        if is_carried:
            return LineOrigin(path, newer)
    return LineOrigin(path, newer, is_in_the_first=newer is not None)


class _Texts:
    """The texts of blobs that are asked for in order. It holds a few at a time, so memory does not grow with them."""

    def __init__(self, timeline: Timeline, blobs: list[str]) -> None:
        self._trees, self._blobs, self._held = timeline.trees, blobs, dict[str, bytes]()
        self._count = 8

    def of(self, blob: str) -> bytes:
        if blob not in self._held:
            wanted = self._blobs[(at := self._blobs.index(blob)) : at + self._count]
            self._held = dict(zip(wanted, self._trees.contents(wanted), strict=True))
            size = max(map(len, self._held.values())) + 1
            self._count = max(1, min(4 * self._count, _MOST_BLOBS, _MOST_BYTES // size))
        return self._held[blob]


def _renamed_from(timeline: Timeline, path: str, older: int, newer: int) -> str | None:
    changes = timeline.trees.compare(timeline.snapshots[older].tree, timeline.snapshots[newer].tree)
    return next((each.source for each in changes if each.path == path), None)


def line_before(old: bytes, new: bytes, start: int) -> int | None:
    """The offset in `old` of the line that starts at that offset in `new`, or None if the line is new."""
    end = new.find(b"\n", start) + 1
    if end and old[:end] == new[:end]:
        return start
    # Where both ends fit, as with an added copy of the last lines, only a whole comparison can tell.
    shifted = start + len(old) - len(new)
    if start and shifted > 0 and old[shifted - 1 :] == new[start - 1 :] and old[:shifted] != new[:shifted]:
        return shifted
    old_lines, number = old.split(b"\n"), new.count(b"\n", 0, start)
    for old_start, new_start, size in _shared_runs(_bare(old), _bare(new)):
        if new_start <= number < new_start + size:
            return sum(len(each) + 1 for each in old_lines[: old_start + number - new_start])
    return None


def _bare(text: bytes) -> list[bytes]:
    """The lines without their ends, since a change of those writes no line."""
    return [each.removesuffix(b"\r") for each in text.removesuffix(b"\n").split(b"\n")] if text else []


def _shared_runs(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int, int]]:
    from rapidfuzz.distance import Indel

    return ((each.a, each.b, each.size) for each in Indel.opcodes(old, new).as_matching_blocks())
