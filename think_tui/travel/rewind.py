"""A rewind or its undo, from the preview to the dead branch in the tree and the word to the agent."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from think_tui.errors import ThinkError
from think_tui.session import rewound
from think_tui.session.activity import Notice
from think_tui.session.facts import Rewound
from think_tui.session.points import Point
from think_tui.session.projection import Session
from think_tui.session.records import Note
from think_tui.snapshots import places
from think_tui.snapshots.history import History
from think_tui.snapshots.journal import REWINDS, Snapshot, snapshots_in
from think_tui.snapshots.places import SnapshotPlace
from think_tui.snapshots.rewinding import PartlyRestored, RestorePlan, Restorer, undoable_in
from think_tui.snapshots.trees import TreeChange
from think_tui.steering.commands import Steering
from think_tui.store import conversation_links
from think_tui.store.holds import HoldSetter
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, listed, mend, one_line
from think_tui.travel.stillness import Stillness

_VERBS = {"added": "bring back", "deleted": "delete", "modified": "change", "renamed": "change"}
_MOST_NAMES = 30
# How long a running call gets to end.
PATIENCE_SECONDS = 10


class Rewind:
    """One rewind of a conversation's files to `point`, or with none the undo of one. `target` shows the files wanted.

    Call `prepare`, show its `preview`, and then `apply` or `cancel`.
    """

    def __init__(
        self,
        repository: SessionRepository,
        maker: HoldSetter,
        session: Session,
        place: SnapshotPlace,
        target: Snapshot,
        point: Point | None,
    ) -> None:
        self._repository, self._session, self._target, self._point = repository, session, target, point
        self._steering = Steering(repository, maker)
        self._restorer = Restorer(place, session.conversation or "")
        self._stillness = Stillness(repository, self._steering, place)
        self.worktree = place.worktree
        self._plan: RestorePlan | None = None
        self._rescued: Path | None = None

    @classmethod
    def to(cls, repository: SessionRepository, maker: HoldSetter, history: History, point: Point) -> "Rewind":
        target = history.timeline.snapshots[history.place_of(point)]
        return cls(repository, maker, history.session, history.timeline.place, target, point)

    @classmethod
    def undoing(cls, repository: SessionRepository, maker: HoldSetter, worktrees: Sequence[str]) -> "Rewind":
        """The undo of the last rewind in the first of those work trees that has one, whichever conversation's it is."""
        for place in (places.place_for(repository.home, each) for each in worktrees):
            for before in undoable_in(place)[-1:]:
                found = conversation_links.session_of(repository.db, before.conversation.removeprefix(REWINDS))
                if session := repository.get(found or ""):
                    return cls(repository, maker, session, place, before, None)
        raise ThinkError("There is no rewind to undo here.")

    @property
    def plan(self) -> RestorePlan:
        assert self._plan, "`prepare` comes first"
        return self._plan

    @property
    def title(self) -> str:
        return f"Rewind to {self._point.name}" if self._point else "Undo the last rewind"

    @property
    def changes_nothing(self) -> bool:
        """Whether the files are as at the point already. An undo always has its record to close."""
        return not (self.plan.changes or self.plan.is_undo)

    @property
    def paused(self) -> list[str]:
        """The sessions of the agents that were at work, and are now paused."""
        return self._stillness.working

    def prepare(self, patience: float | None) -> None:
        """Pause the agents, wait so many seconds for their calls, and plan. With None, it only plans."""
        try:
            if patience is not None:
                self._stillness.pause()
                self._stillness.wait(patience)
            restorer = self._restorer
            self._plan = plan = restorer.plan(self._target) if self._point else restorer.plan_undo(self._target)
            if self._point:
                contents = {each.path: (each.new, each.old) for each in plan.changes}
                self._plan = plan._replace(edited=sorted(rewound.not_only_the_agents(self._session, contents)))
        except BaseException:
            self.cancel()
            raise

    def cancel(self) -> None:
        self._stillness.release()

    def preview(self) -> list[str]:
        """A line for each file that would change. Those with edits that are not the agent's come first."""
        plan = self.plan
        doubtful = set(plan.edited)
        remark = "changed since the rewind" if plan.is_undo else "has edits that are not this agent's"
        changes = sorted(plan.changes, key=lambda each: (each.path not in doubtful, each.path))
        return [
            f"{_VERBS[each.status]:<10} {one_line(each.path)}{_counts(each)}"
            + f"  ! {remark}" * (each.path in doubtful)
            for each in changes
        ]

    def cautions(self) -> list[str]:
        plan, told = self.plan, []
        if plan.spared:
            told.append(f"Left as they are, as no snapshot holds what is or was there: {listed(plan.spared)}.")
        if plan.has_head_moved:
            told.append(
                "HEAD has moved since then, by a commit or a checkout. It stays, so git will show these changes."
            )
        return told

    def apply(self) -> None:
        """Put the files back, and record it. The agents stay paused, so that the person can say what to do instead."""
        if self.changes_nothing:
            self._stillness.keep()
            return
        try:
            before, self._rescued = self._restorer.restore(self.plan, self._check)
        except PartlyRestored:
            self._stillness.keep()
            raise
        except BaseException:
            self.cancel()
            raise
        self._stillness.keep()
        with self._repository.writing():
            self._record(before.at)

    def outcome(self) -> list[str]:
        what = "it replaced or could not write" if self.plan.is_undo else "had edits that are not this agent's"
        kept = [f"The files that {what} are also kept in {self._rescued}"] if self._rescued else []
        return [f"Put back {counted(len(self.plan.changes), 'file')}.", *kept]

    def _check(self) -> None:
        # An agent may have been given a prompt while the person read the preview.
        self._stillness.pause()
        self._stillness.wait(0)

    def _record(self, at: float) -> None:
        """Tell of it in its own conversation, and in each other one whose work in this tree it has undone."""
        repository, target = self._repository, self._target
        restored, own = {each.path for each in self.plan.changes}, repository.require(self._session.id)
        if self._point:
            state = rewound.to_point(own, self._point, target.at, self.plan.spared)
        else:
            state = rewound.overwritten(own, target.at, restored)
        self._tell(own, self._note_down(own, state, at))
        conversations = {
            each.conversation for each in snapshots_in(self._restorer.place, 0 if self.plan.is_undo else target.at)
        }
        others = {conversation_links.session_of(repository.db, each) or "" for each in conversations} | {*self.paused}
        for other in filter(None, map(repository.get, sorted(others - {own.id}))):
            state = rewound.overwritten(other, target.at, restored)
            if other.id in self.paused or list(state.calls) != list(rewound.standing(other).calls):
                self._tell(other, self._note_down(other, state, at))

    def _note_down(self, session: Session, state: Rewound, at: float) -> Notice:
        count, where = len(self.plan.changes), "" if session.id == self._session.id else f" of {self._session.id}"
        what = f"You rewound to {self._point.name}{where}" if self._point else f"You undid the rewind{where}"
        notice = Notice(on=session.tip(None), text=f"{what}: {counted(count, 'file')} put back.", marker="rewind")
        self._repository.add(session, notice, at)
        self._repository.record(session, replace(state, id=notice.id, files=count))
        return notice

    def _tell(self, session: Session, notice: Notice) -> None:
        unsent = [each for each in session.all(Note) if each.rewind and each.state == "queued" and not each.imported]
        if self._point is None and unsent and unsent[-1].at >= self._target.at:
            # The agent never heard of the rewind, so for it nothing has happened.
            self._steering.withdraw(session.id, unsent[-1].id)
        elif self.plan.changes:
            self._steering.tell_of_rewind(session, notice.id, self._news(session), session.id in self.paused)

    def _news(self, session: Session) -> str:
        """What the model is told. It knows no step numbers, so the point is named by what came next."""
        if self._point is None:
            opening = "The rewind is undone, so these files are again as they were before it."
        elif session.id == self._session.id:
            opening = (
                f"The files are as they stood {rewound.in_words(session, self._point)}. Your later changes are gone."
            )
        else:
            opening = "The files are as they stood earlier."
        groups = {"Changed": "modified", "Deleted": "deleted", "Brought back": "added"}
        named = {
            label: [each.path for each in self.plan.changes if each.status == kind] for label, kind in groups.items()
        }
        lists = [f"{label}: {listed(paths, _MOST_NAMES)}." for label, paths in named.items() if paths]
        lists += [f"Not put back: {listed(self.plan.spared, _MOST_NAMES)}."] * bool(self.plan.spared)
        return mend(" ".join([opening, *lists, "Read a file again before you rely on it."]))[:4000]


def worktrees_to_undo_in(repository: SessionRepository, session_name: str | None) -> list[str]:
    """Where to look for a rewind to undo: here, or where the named conversation has worked."""
    here = places.worktree_at(os.getcwd())
    if here and not session_name:
        return [here]
    session = repository.require(repository.resolve_conversation(session_name))
    return sorted(
        places.worktrees_with_snapshots(repository.home, session.conversation or ""), key=lambda each: each != here
    )


def _counts(change: TreeChange) -> str:
    counts = [f"+{change.added}"] * bool(change.added) + [f"−{change.removed}"] * bool(change.removed)
    return f"  {' '.join(counts)}" if counts else ""
