"""`note`, `veto`, `answer`, `pause`, `step`, `resume` and `review`."""

import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing

from think_tui.session.projection import Session
from think_tui.steering.commands import Steering, thought_numbered
from think_tui.store import holds
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted
from think_tui.ui.state.overview import StoreOverview


def _command(act: Callable[[Steering, Session, Namespace], str]) -> Callable[[Namespace], None]:
    def run(args: Namespace) -> None:
        with closing(SessionRepository(args.home)) as library:
            session = library.require(library.resolve(args.session))
            args.hold = holds.find(library.db, session.id)
            print(act(Steering(library, "cli"), session, args))
            if session.conversation and not getattr(args, "private", False):
                (feed := StoreOverview(library)).poll()
                if obstacle := feed.obstacle(session):
                    print(f"think-tui: its agent is {obstacle}.", file=sys.stderr)

    return run


@_command
def note(steering: Steering, session: Session, args: Namespace) -> str:
    thought = session.latest if args.on is None else thought_numbered(session, args.on)
    steering.note(session.id, thought.id if thought else None, args.text, args.private)
    where = f"thought {thought.number} of {session.id}" if thought else session.id
    return f"Kept a private note on {where}." if args.private else f"Queued a note on {where}."


@_command
def veto(steering: Steering, session: Session, args: Namespace) -> str:
    dead_end = steering.veto(session.id, thought_numbered(session, args.number).id, args.reason)
    return f"Vetoed {counted(len(dead_end.thoughts), 'thought')} of {session.id}, from {args.number}."


@_command
def answer(steering: Steering, session: Session, args: Namespace) -> str:
    steering.answer(session.id, args.text)
    return f"Queued the answer in {session.id}."


@_command
def pause(steering: Steering, session: Session, args: Namespace) -> str:
    steering.pause(session.id)
    return f"Paused {session.id} until `think-tui resume`."


@_command
def step(steering: Steering, session: Session, args: Namespace) -> str:
    steering.step(session.id)
    return f"Released one reply of {session.id}." if args.hold and args.hold.paused_by else f"Paused {session.id}."


@_command
def resume(steering: Steering, session: Session, args: Namespace) -> str:
    steering.resume(session.id)
    return f"Resumed {session.id}." if args.hold and args.hold.paused_by else f"{session.id} was not paused."


@_command
def review(steering: Steering, session: Session, args: Namespace) -> str:
    steering.review(session.id, not args.off)
    return f"{session.id} will {'not ' if args.off else ''}be held at its final thought."
