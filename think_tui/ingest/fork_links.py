"""Linking a fork's session to its parent's, whichever of their logs is read first."""

from dataclasses import replace

from think_tui.clients.entries import Fork
from think_tui.session import rewound
from think_tui.session.activity import Notice
from think_tui.session.facts import Described, FilesSeen, Forked, Rewound, SeenFile
from think_tui.session.projection import Session
from think_tui.session.records import Remark
from think_tui.store import conversation_links, events, forks, steps
from think_tui.store.forks import ForkOrigin
from think_tui.store.repository import SessionRepository
from think_tui.text.display import mend

_NAME_CHARS = 200


class ForkLinks:
    """Keeps one conversation's links current while a batch of its log is written."""

    def __init__(self, repository: SessionRepository, session: Session) -> None:
        self._repository, self._db, self._session = repository, repository.db, session
        self._conversation = session.conversation or ""
        self._origin = self._stored = forks.find(self._db, self._conversation)
        if self._origin and session.fork is None:
            _link(repository, session, self._origin)

    def is_copied(self, at: float | None) -> bool:
        """Whether an entry of that time is known to be a copy of the parent's."""
        until = self._origin.until if self._origin else None
        return until is not None and at is not None and at <= until

    def belongs_to_parent(self, thinking_session: str, call: Remark | None) -> bool:
        """Whether a copied call wrote that session, and another conversation shows it already."""
        link = conversation_links.find(self._db, thinking_session) if call and self.is_copied(call.at) else None
        return link is not None and link.conversation != self._conversation

    def take(self, fork: Fork) -> None:
        """Take in what the log says of its parent. What we know of a fork that we made outranks that."""
        parent, known = mend(fork.conversation[:_NAME_CHARS]), self._origin
        if known is None and fork.copy:
            forks.take_over(self._db, self._conversation, fork.copy)
            known = self._origin = self._stored = forks.find(self._db, self._conversation)
            if known:
                _link(self._repository, self._session, known)
        # A log that is read again passes over the earlier records of the copy once more.
        if not (known and (known.point or (fork.at or 0) < (known.until or 0))):
            self._origin = ForkOrigin(self._conversation, parent, fork.at, fork.record and mend(fork.record[:200]))

    def finish(self) -> None:
        if self._origin:
            if self._origin != self._stored:
                forks.put(self._db, self._origin)
            _link(self._repository, self._session, self._origin)
            _copy_seen_changes(self._repository, self._session, self._repository.seq_before(self._session))
            if self._origin.rewind:
                _copy_rewind(self._repository, self._session, self._origin)

    def link_forks(self) -> None:
        """Link the forks of this conversation that were read before it, or that it has since gone past."""
        if waiting := forks.unsettled_of(self._db, self._conversation):
            self._repository.derive_now(self._session)
        for fork in filter(None, map(self._repository.get, waiting)):
            if origin := forks.find(self._db, fork.conversation or ""):
                _link(self._repository, fork, origin, self._session.id)
                _copy_seen_changes(self._repository, fork, 0)


def _link(repository: SessionRepository, session: Session, origin: ForkOrigin, parent: str | None = None) -> None:
    db, stored = repository.db, session.fork
    parent = parent or conversation_links.session_of(db, origin.parent)
    parent = None if parent == session.id else parent
    point = origin.point
    if parent and point in (None, "end"):
        is_settled = stored and stored.point not in (None, "end") and stored.until == origin.until
        point = stored.point if stored and is_settled else steps.point_after(db, parent, origin.record, origin.until)
    for folder in origin.left if stored is None else ():
        repository.record(session, Described(worktree=folder))
    if (forked := Forked(origin.parent, origin.record, parent, point, origin.until)) != stored:
        repository.record(session, forked)


def _copy_seen_changes(repository: SessionRepository, session: Session, after: int) -> None:
    """Give the inherited calls that ended after that seq what the parent's snapshots showed of them."""
    if not (session.fork and session.fork.session):
        return
    db, parent = repository.db, session.fork.session
    inherited = (each for each in session.story.steps.values() if each.turn.is_inherited and not each.seen)
    fresh = {(each.call_id, each.call.at): each for each in inherited if each.output_seq > after}
    if not fresh:
        return
    ours = {theirs: fresh[key].call.id for theirs, key in events.call_keys(db, parent).items() if key in fresh}
    copies = []
    for seen in events.last_about(db, parent, FilesSeen, ours):
        files = [SeenFile(*each) for each in seen.files]
        files = [each._replace(rivals=[ours[rival] for rival in each.rivals if rival in ours]) for each in files]
        copies.append(replace(seen, id=ours[seen.id], files=files, has_sequel=True))
    for seen in copies:
        seen.has_sequel = seen is not copies[-1]
        repository.record(session, seen)


def _copy_rewind(repository: SessionRepository, session: Session, origin: ForkOrigin) -> None:
    """Take back the inherited steps that stood rewound in the parent, since the fork's files lack their changes."""
    db, parent, after = repository.db, session.fork and session.fork.session, repository.seq_before(session)
    thoughts = [each for each in session.thoughts.values() if each.seq > after and session.is_inherited(each)]
    steps = [each for each in session.story.steps.values() if each.call.seq > after and each.turn.is_inherited]
    if not (isinstance(parent, str) and (thoughts or steps)):
        return
    for theirs in events.last_about(db, parent, Rewound, [origin.rewind]):
        keys, times = events.call_keys(db, parent), events.thought_times(db, parent)
        dead_keys, dead_times = set(map(keys.get, theirs.calls)), set(map(times.get, theirs.thoughts))
        calls = [each.call.id for each in steps if (each.call_id, each.call.at) in dead_keys]
        dead = [each.id for each in thoughts if each.at in dead_times and each.kind != "prompt"]
        if calls or dead:
            text, ours = f"You had rewound to {theirs.point} before this fork.", rewound.standing(session)
            on = (dead or [session.story.steps[calls[-1]].call.anchor])[-1]
            notice = session.remarks.get(ours.id) or repository.add(
                session, Notice(on=on, text=text, marker="rewind"), origin.until
            )
            repository.record(session, Rewound(notice.id, theirs.point, [*ours.thoughts, *dead], [*ours.calls, *calls]))
