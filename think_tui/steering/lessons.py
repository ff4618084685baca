"""What the person keeps for a project's later agents: a note, a veto, a dead end, or words of their own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from think_tui.errors import ThinkError
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Note
from think_tui.store import lessons, places
from think_tui.store.database import Database
from think_tui.store.lessons import MOST_BYTES, Lesson
from think_tui.store.repository import SessionRepository
from think_tui.text.display import clean, first_sentence, one_line

_QUOTE_CHARS = 120


def project_of(db: Database, session: Session | None = None) -> str:
    """The project of the session's directory, else of the current directory."""
    return places.of(db, (session and session.directory) or os.getcwd()).project


def add(db: Database, project: str, text: str) -> Lesson:
    """Add a lesson and return it. A duplicate stays as it is, or becomes the newest if it no longer fitted."""
    text = clean(text).strip()
    if not text:
        raise ThinkError("The lesson is blank.")
    if not lessons.fitting([Lesson(0, project, 0, text)]):
        raise ThinkError(
            f"The lesson is too long: it has {len(text.encode()):,} bytes, "
            f"and all of a project's lessons must fit in {MOST_BYTES:,}."
        )
    with db.transaction():
        known = lessons.of_project(db, project)
        if same := next((each for each in known if one_line(each.text) == one_line(text)), None):
            if same in lessons.fitting(known):
                return same
            lessons.remove(db, same.id)
        return lessons.add(db, project, text)


def keep_suggested(db: Database, project: str, remedy: str, text: str) -> Lesson:
    """Add a lesson in the words that the person has confirmed, and suggest its remedy no more."""
    with db.transaction():
        lessons.settle_suggestion(db, project, remedy)
        return add(db, project, text)


def remove(db: Database, project: str, lesson_id: int) -> Lesson:
    with db.transaction():
        lesson = next((each for each in lessons.of_project(db, project) if each.id == lesson_id), None)
        if lesson is None:
            raise ThinkError(f"This project has no lesson {lesson_id}.")
        lessons.remove(db, lesson.id)
        return lesson


def with_fit(db: Database, project: str) -> list[tuple[Lesson, bool]]:
    """The project's lessons, newest first, and whether an agent is still handed each."""
    known = lessons.of_project(db, project)
    fitting = len(lessons.fitting(known))
    return [(each, at < fitting) for at, each in enumerate(known)]


def remember_note(repository: SessionRepository, session_id: str, note_id: int) -> Lesson:
    """Keep a note or a veto as a lesson. If that fails, the error says that the note itself was kept."""
    session = repository.require(session_id)
    note = session.remarks.get(note_id)
    if not isinstance(note, Note) or note.is_gone:
        raise ThinkError("That note was withdrawn.")
    # Inside a caller's transaction, an error takes the note back too.
    with nullcontext() if repository.db.writing else _standing(note):
        if note.state == "private":
            raise ThinkError("A private note is never sent.")
        text = _ruled_out(_quote(session, note.on), note.text) if note.kind == "veto" else note.text
        return add(repository.db, project_of(repository.db, session), text)


def remember_dead_end(repository: SessionRepository, session_id: str, dead_end_id: int) -> Lesson:
    session = repository.require(session_id)
    dead_end = session.remarks.get(dead_end_id)
    if not isinstance(dead_end, DeadEnd) or dead_end.is_gone:
        raise ThinkError("That dead end is gone.")
    return add(repository.db, project_of(repository.db, session), wording_of(session, dead_end))


def wording_of(session: Session, dead_end: DeadEnd) -> str:
    """A dead end in words that make sense to an agent which never saw its session."""
    first = dead_end.thoughts[0] if dead_end.thoughts else None
    if dead_end.source == "veto":
        return _ruled_out(_quote(session, dead_end.on), dead_end.reason)
    # The last idea of a thought on the main line is its parent, if the thought itself only reports the failure.
    is_on_main = first in session.thoughts and session.thoughts[first].branch is None
    idea = first_sentence(dead_end.ideas[-1 if is_on_main else 0], _QUOTE_CHARS) if dead_end.ideas else ""
    idea = idea or _quote(session, first)
    # These reasons speak to the person, and a lesson speaks to the model.
    reason = dead_end.reason
    if dead_end.source in ("refusal", "rewind"):
        reason = reason.replace("You ", "The user ", 1)
    return f'Dead end: "{idea}" Why: {reason}' if idea and idea != one_line(reason) else f"Dead end: {reason}"


def _ruled_out(idea: str, reason: str) -> str:
    return f'Vetoed: "{idea}" Why: {reason}' if idea else f"Vetoed. {reason}"


def _quote(session: Session, thought_id: int | None) -> str:
    """A thought's first sentence. Empty for a prompt: a veto may hang on one, but does not rule it out."""
    thought = session.thoughts.get(thought_id or 0)
    return first_sentence(thought.text, _QUOTE_CHARS) if thought and thought.kind != "prompt" else ""


@contextmanager
def _standing(note: Note) -> Iterator[None]:
    try:
        yield
    except ThinkError as error:
        raise ThinkError(f"The {note.kind} was kept, but not as a lesson. {error}") from error
