"""What changed between two points of a conversation."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from think_tui.session.changed_files import is_under
from think_tui.session.changes import Change, ChangeList, counts_in_words, total_in_words
from think_tui.session.points import END, Point, steps_between
from think_tui.session.projection import Session
from think_tui.snapshots.history import History
from think_tui.snapshots.trees import shifted_in
from think_tui.text.display import counted, listed, one_line


class Patch(NamedTuple):
    """A patch or its summary, and what a person should know of it."""

    text: bytes
    cautions: list[str]


def changes_between(session: Session, first: Point, last: Point) -> ChangeList:
    """What the conversation's own calls changed from one point to a later one."""
    steps = (each for each in steps_between(session, first, last) if not each.turn.is_rewound or each.seen)
    return ChangeList(session.story.work.worktrees, steps)


def patch_from_snapshots(history: History, first: Point, last: Point, paths: Sequence[str], as_stat: bool) -> Patch:
    """The patch that turns the files at one point into those at the other. `paths` are from the work tree."""
    start, end = (
        history.after_rewinds(history.place_of(each)) if each is END else history.place_of(each)
        for each in (first, last)
    )
    span, others = history.span(start, end), dict[str, list[str]]()
    unstored = [path for each in span[1:] for path, _ in each.note("unstored") if _is_among(path, paths)]
    for change, maker in history.changes_by_others(start, end):
        if _is_among(change.path, paths) and change.path not in unstored:
            others.setdefault(maker, []).append(change.path)
    cautions = [f"Changed {maker}: {listed(dict.fromkeys(names), 6)}." for maker, names in others.items()]
    if unstored:
        cautions.append(
            f"Changed too, but secret or over 2 MiB, and so left out: {listed(dict.fromkeys(unstored), 6)}."
        )
    if shifted := shifted_in(span) - {*unstored}:
        changes = history.trees.compare(span[0].tree, span[-1].tree)
        differing = (path for each in changes for path in (each.path, each.source) if path)
        if ignored := [each for each in differing if each in shifted and _is_among(each, paths)]:
            cautions.append(f"Ignored at some point, and so left out: {listed(ignored, 6)}.")
    return Patch(history.trees.patch(span, paths, as_stat), cautions)


def patch_from_log(session: Session, first: Point, last: Point, paths: Sequence[str], as_stat: bool) -> Patch:
    """The patch as far as the stored diffs tell it."""
    among = changes_between(session, first, last)
    changes = [each for each in session.changes(among) if _is_among(each.path, paths)]
    if as_stat:
        lines = [f" {one_line(each.path)} | {counts_in_words(each) or 'changed'}" for each in changes]
        return Patch("".join(f"{each}\n" for each in (*lines, f" {total_in_words(changes)}") if lines).encode(), [])
    texts = {each.path: "".join(_file_patch(session, among, each)) for each in changes}
    lacking = [each.path for each in changes if not (texts[each.path] and among.files[each.path].has_diffs)]
    cautions = [f"It lacks changes to {counted(len(lacking), 'file')}: {listed(lacking, 6)}."] if lacking else []
    return Patch("".join(texts.values()).encode(), cautions)


def _file_patch(session: Session, among: ChangeList, change: Change) -> Iterator[str]:
    hunks = [text for each in among.net_diff(change.path, session.diffs_of).stretches for text in each.hunks()]
    old, new, growth = one_line(change.source or change.path), one_line(change.path), 0
    if hunks or (change.source and not new.endswith("/")):
        yield f"diff --git a/{old} b/{new}\n"
        yield {"added": "new file mode 100644\n", "deleted": "deleted file mode 100644\n"}.get(change.status, "")
        yield f"rename from {old}\nrename to {new}\n" if change.source else ""
    if hunks:
        yield "--- /dev/null\n" if change.status == "added" else f"--- a/{old}\n"
        yield "+++ /dev/null\n" if change.status == "deleted" else f"+++ b/{new}\n"
    for header, *rows in (each.split("\n") for each in hunks):
        before, after = (sum(row[0] != sign for row in rows) for sign in "+-")
        # Git looks for a hunk's lines around its number, unless that is 1.
        line = int(header.split()[2]) if header != "@@" else 1 if change.status in ("added", "deleted") else 2 + growth
        yield f"@@ -{max(1, line - growth) if before else 0},{before} +{max(1, line) if after else 0},{after} @@\n"
        yield from (f"{row}\n" for row in rows)
        growth += after - before


def _is_among(path: str, patterns: Sequence[str]) -> bool:
    return not patterns or any(is_under(path, each) or fnmatchcase(path, each) for each in patterns)
