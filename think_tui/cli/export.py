"""`think-tui export`."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from think_tui.cli.catch_up import catch_up
from think_tui.errors import ThinkError
from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.export.material import Material, gather
from think_tui.session.projection import Session
from think_tui.session.records import Note
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, listed, shorten


def run(args: Namespace) -> None:
    path = Path(args.output) if args.output and args.output != "-" else None
    form = args.format or (formats.form_of(path) if path else "markdown")
    with_private = args.private or (form == "json" and not args.no_private)
    choices = Choices(form=form, winning=args.winning, with_private=with_private, redact=not args.no_redact)
    catch_up(args)
    with closing(SessionRepository(args.home)) as repository:
        session = repository.require(repository.resolve(args.session))
        material = gather(repository, session, _scoped(choices, session, args.turn, args.branch), time.time())
        document = formats.document_of(material)
        cautions = [*_about_secrets(document, choices), *_about_private_notes(repository, material, document)]
    if path:
        formats.save(path, document.text)
    else:
        sys.stdout.write(document.text)
        sys.stdout.flush()
    for caution in cautions:
        print(f"think-tui: {caution}", file=sys.stderr)


def _scoped(choices: Choices, session: Session, turn: int | None, branch: str | None) -> Choices:
    if turn is None and branch is None:
        return choices
    if choices.form == "json":
        raise ThinkError("JSON holds the whole session or its winning path, so it takes no --turn or --branch.")
    if turn is not None:
        return replace(choices, scope="turn", at=_start_of_turn(session, turn))
    lines = {
        "main" if name is None else name: line.thoughts for name, line in session.branches.items() if line.thoughts
    }
    if branch not in lines:
        others = f" It has {listed(lines, 12)}." if lines else ""
        raise ThinkError(f"Session {session.id} has no branch {shorten(branch or '', 40)!r}.{others}")
    return replace(choices, scope="branch", at=lines[branch][-1])


def _start_of_turn(session: Session, number: int) -> int:
    if not session.conversation:
        raise ThinkError(f"Session {session.id} is not a conversation, so it has no turns. Try --branch.")
    turns = session.story.turns
    if not 1 <= number <= len(turns):
        raise ThinkError(f"Session {session.id} has no turn {number}: it has {counted(len(turns), 'turn')}.")
    return next((each.id for each in turns[number - 1].thoughts), 0)


def _about_secrets(document: formats.Document, choices: Choices) -> Iterator[str]:
    if not document.masked:
        return
    told = formats.masking_told(document.masked)
    if choices.is_masked:
        yield f"{told}. Secrets of other kinds may remain."
    elif not choices.redact:
        yield f"{told}. That was done as the log was read, and --no-redact cannot undo it."


def _about_private_notes(
    repository: SessionRepository, material: Material, document: formats.Document
) -> Iterator[str]:
    """Yield a warning if the export holds private notes, found by comparing it with an export that has none."""
    sessions = [material.session, *material.linked.values()]
    if material.choices.with_private and any(note.state == "private" for each in sessions for note in each.all(Note)):
        live, is_json = repository.require(material.session.id), material.choices.form == "json"
        public = gather(repository, live, replace(material.choices, with_private=False), material.now)
        if formats.document_of(public).text != document.text:
            yield "This export holds private notes or marks." + (" --no-private leaves them out." if is_json else "")
