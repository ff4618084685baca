"""Who wrote a line of a file: the call, and the thought and the prompt behind it."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from think_tui import system
from think_tui.config.project import place_of
from think_tui.errors import ThinkError
from think_tui.session.activity import ToolCall
from think_tui.session.points import before_call
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.session.turns import Step
from think_tui.snapshots import places
from think_tui.snapshots.git import Git
from think_tui.snapshots.git_moves import brought_by_git, puts_files_back
from think_tui.snapshots.left_out import LARGEST_FILE, is_storable
from think_tui.snapshots.timeline import Interval, Timeline
from think_tui.store import conversation_links, step_rebuild
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, shorten
from think_tui.text.json import Json
from think_tui.text.secrets import mask
from think_tui.travel.line_trace import LineOrigin, trace_line
from think_tui.travel.logged_lines import logged_writer

_LARGEST_READ = 10 * LARGEST_FILE


class Writer(NamedTuple):
    """A call, with the last thought before it. That thought is in another session if it came through our tools."""

    session: Session
    step: Step
    thought: Thought | None

    @classmethod
    def of(cls, repository: SessionRepository, session: Session, step: Step) -> "Writer":
        call = step.call
        links = [each.link for each in session.on(call.anchor, ToolCall) if each.link and each.id < call.id]
        linked = repository.get(links[-1]) if links else None
        spoken = [each for each in linked.thoughts.values() if each.at <= call.at] if linked else []
        thought = spoken[-1] if spoken else session.thoughts.get(call.anchor)
        return cls(session, step, thought if thought and thought.kind != "prompt" else None)

    @property
    def point(self) -> str:
        return before_call(self.session, self.step).name

    def as_json(self) -> Json:
        thought, prompt = (each and mask(each.text)[0] for each in (self.thought, self.step.turn.prompt))
        keys = {"session": self.session.id, "at": self.point, "subject": self.step.subject or self.step.call.tool}
        return keys | {"thought": thought, "prompt": prompt, "action": self.step.call.id}


class Authorship(NamedTuple):
    """The calls that may have written a line. With none, `caution` says what is known instead.

    It `is_certain` that the first one did if no other call, in any log or none, may have.
    """

    line: str
    writers: Sequence[Writer] = ()
    caution: str = ""
    is_certain: bool = False
    is_from_snapshots: bool = True


def read_place(text: str) -> tuple[str, int]:
    """The file and the line of `FILE:LINE`. A column after it, as editors and compilers add, is passed over."""
    if not (found := re.fullmatch(r"(.+?):([0-9]{1,9})(?::[0-9]+)?:?", text, re.DOTALL)) or not int(found[2]):
        raise ThinkError(f"{shorten(text, 80)!r} names no line. Give FILE:LINE, such as shop.py:12.")
    return found[1], int(found[2])


def why(repository: SessionRepository, file: str, number: int) -> Authorship:
    """Find the call that wrote a line as it is on disk now."""
    file, text = system.real_path(file), _read(file)
    lines = text.removesuffix(b"\n").split(b"\n") if text else []
    if number > len(lines):
        raise ThinkError(f"{shorten(file, 200)} has only {counted(len(lines), 'line')}.")
    known = [each.worktree for each in places.every_place(repository.home)]
    own = place_of(os.path.dirname(file)).worktree
    worktree = (own if own in known else places.worktree_at(os.path.dirname(file), known)) or own
    tracer = _Tracer(repository, Timeline(places.place_for(repository.home, worktree)))
    path, start = (
        os.path.relpath(file, worktree).replace(os.sep, "/"),
        sum(len(each) + 1 for each in lines[: number - 1]),
    )
    shown = [each.decode(errors="replace") for each in lines]
    return tracer.explain(trace_line(tracer.timeline, path, text, start, tracer.was_carried), file, shown, number - 1)


def _read(file: str) -> bytes:
    if not os.path.isfile(file):
        raise ThinkError(f"There is no file {shorten(file, 200)}.")
    if os.path.getsize(file) > _LARGEST_READ:
        raise ThinkError(f"{shorten(file, 200)} is larger than the limit of 20 MiB.")
    return Path(file).read_bytes()


class _Tracer:
    """Sets the logs beside a work tree's snapshots, loading only the conversations that a line's trail meets."""

    def __init__(self, repository: SessionRepository, timeline: Timeline) -> None:
        self.timeline = timeline
        self._repository = repository
        self._sessions: dict[str, Session | None] = {}

    def _interval_at(self, end: int) -> Interval | None:
        """The interval that ends at a place, with the logs of all who were at work in it."""
        if (interval := self.timeline.interval_at(end)) is None:
            return None
        near = {each.conversation for each in (*interval.span, *(call.before for call in interval.calls))}
        for conversation in near - self._sessions.keys():
            found = conversation_links.session_of(self._repository.db, conversation)
            session = self._sessions[conversation] = self._repository.get(found) if found else None
            self.timeline.match(conversation, session.story.steps.values() if session else ())
        return self.timeline.interval_at(end)

    def was_carried(self, end: int, path: str) -> bool:
        if (interval := self._interval_at(end)) is None:
            return False
        is_put_back = any(puts_files_back(each.step) for each in interval.calls if each.step)
        return is_put_back or not interval.calls or self._came_by_git(interval, path)

    def explain(self, origin: LineOrigin, file: str, lines: list[str], at: int) -> Authorship:
        timeline, line = self.timeline, lines[at]
        interval = None if origin.end is None or origin.is_in_the_first else self._interval_at(origin.end)
        makers = interval.makers_of(origin.path) if interval else []
        is_by_git = interval is not None and self._came_by_git(interval, origin.path)
        writers = [
            Writer.of(self._repository, session, each.step)
            for each in makers
            if each.step and (session := self._sessions[each.before.conversation])
        ]
        if interval and writers and not (interval.has_gap or is_by_git):
            strangers = len(makers) - len(writers)
            caution = f"Or {counted(strangers, 'call')} in no log that was read." if strangers else ""
            return Authorship(line, writers, caution, is_certain=len(makers) == 1)
        unknown, since, until = self._in_words(origin, interval, bool(makers), is_by_git)
        for _ in step_rebuild.rebuild(self._repository, step_rebuild.sessions_due(self._repository.db)):
            pass
        if found := logged_writer(self._repository, file, timeline.place.worktree, lines, at, since, until):
            caution = "No snapshot shows this line being written here, so this goes by the diffs stored with the log."
            return Authorship(line, [Writer.of(self._repository, *found)], caution, True, False)
        return Authorship(line, (), unknown, is_from_snapshots=origin.end is not None)

    def _came_by_git(self, interval: Interval, path: str) -> bool:
        return path in brought_by_git(
            self.timeline.place.worktree, interval, self.timeline.trees.changes(interval.span)
        )

    def _in_words(
        self, origin: LineOrigin, interval: Interval | None, has_makers: bool, is_by_git: bool
    ) -> tuple[str, float, float]:
        """What is known of a line that no snapshot pins on a call, and between which times a logged call may have."""
        taken = [each for each in self.timeline.snapshots if each.tree]
        if not taken:
            return "There are no snapshots here, and no log shows an agent writing this line.", 0, math.inf
        if origin.is_in_the_first:
            return "No agent is known to have written this line: it is older than the first snapshot.", 0, taken[0].at
        if interval is None:
            if not self.timeline.trees.blobs_of(origin.path, [taken[-1].tree])[0] and self._is_left_out(origin.path):
                return "Snapshots leave this file out, and no log shows an agent writing this line.", 0, math.inf
            is_running = any(each.end is None for each in self.timeline.calls) or not self.timeline.snapshots[-1].tree
            told = (
                "Who wrote this line is not known yet" if is_running else "No agent is known to have written this line"
            )
            return f"{told}: it is newer than the last snapshot.", taken[-1].at, math.inf
        since, until = interval.span[0].at, interval.span[-1].at
        if is_by_git:
            return "No agent is known to have written this line: git brought it in.", 0, until
        if interval.has_gap:
            why = next((each.gap for each in interval.span if each.gap), "a hook did not run")
            return f"Who wrote this line is not known: a snapshot was missed there, as {why}.", since, until
        if has_makers:
            return "An agent's call wrote this line, but its log has not been read.", since, until
        return "No agent wrote this line: it came in outside any call.", since, until

    def _is_left_out(self, path: str) -> bool:
        """Whether a file that the last snapshot lacks is one that no snapshot would hold."""
        file, user = os.path.join(self.timeline.place.worktree, path), Git.of_the_user(self.timeline.place.worktree)
        return not is_storable(file, os.lstat(file)) or bool(user.run("check-ignore", "--", path, codes=(0, 1, 128)))
