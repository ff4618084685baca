"""Breakpoints on what a call turns out to have done: a check that it broke, or a file that it changed unannounced.

Each gives a text for the person: a sentence, and then each file as a `+++ PATH` line with its hunks.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from think_tui.errors import SnapshotError
from think_tui.session.changes import ChangeList
from think_tui.session.last_pass import pass_before_break
from think_tui.session.points import before_call, steps_between
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.snapshots.history import History
from think_tui.snapshots.journal import Snapshot
from think_tui.snapshots.places import SnapshotPlace
from think_tui.snapshots.timeline import Timeline
from think_tui.snapshots.trees import TreeChange
from think_tui.steering.matching import glob_matches
from think_tui.store import breakpoints
from think_tui.store.breakpoints import Breakpoint
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, listed, mend, one_line, shorten
from think_tui.text.secrets import mask

_MOST_CHARS = 60_000
_LONGEST_CALL_SECONDS = 86_400


def trip_on_paths(
    db: Database, session: str, place: SnapshotPlace, after: Snapshot, points: Sequence[Breakpoint]
) -> None:
    """Trip each path breakpoint that a call was watched for, if the call has changed a file that it covers."""
    timeline = Timeline(place, after.at - _LONGEST_CALL_SECONDS)
    if not (call := next((each for each in reversed(timeline.calls) if each.after == after), None)):
        return
    watched = [each for each in points if each.id in call.before.note("watches")]
    intervals = [each for each in timeline.during(call) if watched and not each.has_gap]
    made = [
        (change, len(makers))
        for interval in intervals
        for change in timeline.trees.changes(interval.span, with_hunks=True)
        if call in (makers := interval.makers_of(change.path, change.source))
    ]
    for point in watched:
        if covered := [(change, count) for change, count in made if _covers(point.path or "", place, change)]:
            who = "The last call" if all(count == 1 for _, count in covered) else "One of the last calls"
            sentence = f"{who} changed {listed((change.path for change, _ in covered), 4)}."
            breakpoints.trip(db, point.id, session, _text(sentence, ((each.path, each.hunks) for each, _ in covered)))


def _covers(pattern: str, place: SnapshotPlace, change: TreeChange) -> bool:
    names = [each for each in (change.path, change.source) if each]
    if pattern[:1] in "/~":
        pattern, names = os.path.expanduser(pattern), [*names, *(f"{place.worktree}/{each}" for each in names)]
    return any(glob_matches(pattern, each) for each in names)


def broken_check(home: Path, session_id: str, point: Breakpoint, since: float) -> str | None:
    """What to show, if a check that passed has failed since that time and since the breakpoint's last hit."""
    with closing(SessionRepository(home)) as repository:
        if (session := repository.get(session_id)) is None:
            return None
        story, last_hit = session.story, breakpoints.last_hit(repository.db, point.id, session_id)
        for step in reversed(story.steps.values()):
            is_new = step.output_seq > last_hit and step.call.at + (step.seconds or 0) >= max(since, point.created)
            if is_new and (passed := pass_before_break(story, step)):
                return _since_the_pass(home, session, passed, step)
    return None


def _since_the_pass(home: Path, session: Session, passed: Step, failed: Step) -> str:
    first, diffs, known = before_call(session, passed), None, "Since then"
    with suppress(SnapshotError):
        if history := History.of(home, session):
            span = history.span(history.place_at_checks(passed), history.place_at_checks(failed))
            diffs = [(each.path, each.hunks) for each in history.trees.changes(span, with_hunks=True)]
    if diffs is None:
        steps = [*steps_between(session, first, before_call(session, failed))[1:], failed]
        among, known = ChangeList(session.story.work.worktrees, steps), "By the log, since then"
        nets = ((each.path, among.net_diff(each.path, session.diffs_of)) for each in session.changes(among))
        diffs = [(path, "\n".join(text for each in net.stretches for text in each.hunks())) for path, net in nets]
    what = f"{listed(failed.failing, 3)} broke" if failed.failing else "A check broke"
    sentence = f"{what}: `{shorten(failed.check_key or failed.subject, 80)}` passed at {first.name}."
    return _text(f"{sentence} {known} {counted(len(diffs), 'file') if diffs else 'no file'} changed.", diffs)


def _text(sentence: str, diffs: Iterable[tuple[str, str]]) -> str:
    diffs = list(diffs)
    room = max(1000, _MOST_CHARS // max(1, len(diffs)))
    files = (f"+++ {one_line(path)}\n{hunks}" for path, hunks in diffs[: _MOST_CHARS // 1000])
    # Masked before it is cut, so that no secret is cut in two.
    cut = (_cut(mask(mend(each[: 2 * room]))[0], room) for each in files)
    return "\n".join([mask(mend(one_line(sentence)))[0], *cut])


def _cut(text: str, room: int) -> str:
    return text.rstrip("\n") if len(text) <= room else text[:room].rpartition("\n")[0] + "\n\\ The rest is not shown"
