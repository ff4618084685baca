"""`note`, `veto`, `answer`, `deny`, `pause`, `step`, `resume` and `review`."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing

from think_tui.agents import reach, status
from think_tui.clients.registry import client_logged_as
from think_tui.errors import ThinkError
from think_tui.session.records import Note
from think_tui.steering import lessons
from think_tui.steering.commands import Steering, thought_numbered
from think_tui.store import agents, conversation_links, held_calls, holds, session_list
from think_tui.store.held_calls import HeldCall
from think_tui.store.nearest import Distance, WorkingDirectory
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, shorten


class _SteeredSession:
    """The session that a command acts on."""

    def __init__(self, repository: SessionRepository, session_id: str) -> None:
        self.repository = repository
        self.steering = Steering(repository, "cli")
        self.session = repository.require(session_id)
        self.id = session_id

    @property
    def name(self) -> str:
        directory = self.session.directory
        is_away = directory and WorkingDirectory(self.repository.db).distance(directory) != Distance.WORKTREE
        return f"{self.id} (in {shorten(directory or '', 200)})" if is_away else self.id

    def with_thoughts(self) -> "_SteeredSession":
        """The session that holds the thoughts: this one, or for a conversation with no rows its thinking session."""
        if not ((listing := session_list.find(self.repository.db, self.id)) and listing.is_bare):
            return self
        return _SteeredSession(self.repository, session_list.last_written_of_agent(self.repository.db, self.id))

    def paused_session(self) -> str | None:
        return hold.session if (hold := self.steering.pause_of(self.id)) else None

    def warn(self, note: Note | None = None) -> None:
        """Say on stderr why the agent is out of reach, or why the note would not arrive whole."""
        if not (self.session.conversation or note):
            return
        db = self.repository.db
        monitor = status.AgentMonitor(db)
        if self.session.conversation and (reason := reach.why_unreachable(db, monitor, self.session)):
            _warn(f"its agent is {reason}.")
        elif note and (reason := reach.why_cut_short(monitor, self.session, note.text)):
            _warn(f"the text is {reason}.")

    def remember(self, note_id: int) -> str:
        lessons.remember_note(self.repository, self.id, note_id)
        return " Kept as a lesson."


def _warn(text: str) -> None:
    print(f"think-tui: {text}", file=sys.stderr)


def _command(act: Callable[[_SteeredSession, Namespace], str]) -> Callable[[Namespace], None]:
    def run(args: Namespace) -> None:
        with closing(SessionRepository(args.home)) as repository:
            print(act(_SteeredSession(repository, repository.resolve(args.session)), args))

    return run


def _subject(call: HeldCall) -> str:
    if call.kind == "turn_end":
        return "the end of the turn"
    return f"`{shorten(call.subject or call.tool, 80)}`" if call.subject or call.tool else "the held call"


@_command
def note(target: _SteeredSession, args: Namespace) -> str:
    if args.private and args.remember:
        raise ThinkError("A lesson is told to every new agent, so --remember cannot go with --private.")
    target = target.with_thoughts()
    thought = target.session.latest if args.on is None else thought_numbered(target.session, args.on)
    where = f"thought {thought.number} of {target.name}" if thought else target.name
    written = target.steering.note(target.id, thought.id if thought else None, args.text, args.private)
    kept = target.remember(written.id) if args.remember else ""
    if args.private:
        return f"Kept a private note on {where}."
    target.warn(written)
    return f"Queued a note on {where}.{kept}"


@_command
def veto(target: _SteeredSession, args: Namespace) -> str:
    target = target.with_thoughts()
    dead_end = target.steering.veto(target.id, thought_numbered(target.session, args.number).id, args.reason)
    kept = target.remember(dead_end.note) if args.remember and dead_end.note else ""
    written = target.session.remarks.get(dead_end.note or 0)
    target.warn(written if isinstance(written, Note) else None)
    if not dead_end.thoughts:
        return f"Vetoed what followed prompt {args.number} of {target.name}.{kept}"
    return f"Vetoed {counted(len(dead_end.thoughts), 'thought')} of {target.name}, from {args.number}.{kept}"


@_command
def answer(target: _SteeredSession, args: Namespace) -> str:
    target = target.with_thoughts()
    target.warn(target.steering.answer(target.id, args.text))
    return f"Queued the answer in {target.name}."


def deny(args: Namespace) -> None:
    with closing(SessionRepository(args.home)) as repository:
        session = _held_here(repository) if args.session is None else repository.resolve(args.session)
        target = _SteeredSession(repository, session)
        call = target.steering.deny(target.id, args.reason)
        paused = " It stays paused until `think-tui resume`." if target.paused_session() else ""
        print(f"Refused {_subject(call)} in {target.with_thoughts().name}.{paused}")


def _held_here(repository: SessionRepository) -> str:
    """The session of the held call nearest to this worktree. Raises if the call may be meant for someone else."""
    db, here = repository.db, WorkingDirectory(repository.db)
    held = filter(None, (session_list.find(db, each.session) for each in held_calls.undecided(db)))
    if (nearest := min(held, key=lambda each: here.distance(each.directory), default=None)) is None:
        raise ThinkError("No call is held.")
    distance = here.distance(nearest.directory)
    if distance == Distance.WORKTREE:
        return nearest.id
    # A call from elsewhere in the project is taken only while this worktree has no agent that may still run.
    has_own = any(each.state != "ended" for each in status.of_agents(db, time.time(), here, Distance.WORKTREE))
    if distance == Distance.PROJECT and not has_own:
        return nearest.id
    other = _SteeredSession(repository, nearest.id).with_thoughts()
    raise ThinkError(f"No call is held here. To refuse that of {other.name}, pass --session {other.id}.")


@_command
def pause(target: _SteeredSession, args: Namespace) -> str:
    target.steering.pause(target.id)
    target.warn()
    return f"Paused {target.name} until `think-tui resume`."


@_command
def step(target: _SteeredSession, args: Namespace) -> str:
    with target.repository.writing():
        held, paused = target.steering.held(target.id), target.paused_session()
        target.steering.step(target.id)
    if held and held[0].kind != "reply":
        return f"Let {_subject(held[0])} go in {target.name}."
    if held or paused:
        return f"Released one {'call' if target.session.conversation else 'reply'} of {target.name}."
    target.warn()
    return f"Paused {target.name}."


@_command
def resume(target: _SteeredSession, args: Namespace) -> str:
    with target.repository.writing():
        held, paused = target.steering.held(target.id), target.paused_session()
        target.steering.resume(target.id)
    calls = _subject(held[0]) if len(held) == 1 else counted(len(held), "held call")
    if not paused:
        return f"Let {calls} go in {target.name}." if held else f"{target.name} was not paused."
    has_own_call = any(each.kind != "reply" for each in held)
    return f"Resumed {target.name}, and let {calls} go." if has_own_call else f"Resumed {target.name}."


@_command
def review(target: _SteeredSession, args: Namespace) -> str:
    db = target.repository.db
    if args.session is None:
        # Prefer a hooked agent's conversation, as only a review there holds the end of the turn.
        for each in conversation_links.of_one_agent(db, target.id):
            if args.off and holds.of(db, each).review_by:
                target.steering.review(each, False)
            if (hooked := agents.of_session(db, each)) and not hooked.has_ended:
                target = _SteeredSession(target.repository, each)
    target.steering.review(target.id, not args.off)
    if not target.session.conversation:
        return f"{target.name} will {'not ' if args.off else ''}be held at its final thought."
    if args.off:
        return f"{target.name} will not be held at the end of its turn."
    agent = agents.find(db, target.session.conversation)
    if agent and not agent.has_ended:
        return f"{target.name} will be held as it is about to end its turn."
    if agent:
        return f"{target.name} has ended. If it is resumed, it will be held as it is about to end its turn."
    client = client_logged_as(target.session.client)
    remedy = f"run think-tui setup {client.name} --hooks" if client and client.hooks else "its client has none"
    return f"Review is on for {target.name}, but only a hook can hold the end of a turn, and none has run: {remedy}."
