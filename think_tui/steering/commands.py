"""What the person does to a session: notes, vetoes, answers and pauses."""

from typing import Any

from think_tui.errors import ThinkError
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Json, Note, Question, Thought
from think_tui.store import holds, note_queue, session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.display import first_sentence
from think_tui.text.limits import check_text

_QUOTE_CHARS = 60


def message_for(session: Session, note: Note) -> Json:
    """A note as the model reads it under `human`."""
    message: Json = {"kind": note.kind}
    if thought := session.thoughts.get(note.on or 0):
        message |= {"on": thought.number, "quote": first_sentence(thought.text, _QUOTE_CHARS)}
        if len(session.by_number[thought.number]) > 1:
            message["branch"] = thought.branch or "main"
    if isinstance(question := session.remarks.get(note.question or 0), Question):
        message["quote"] = first_sentence(question.text, _QUOTE_CHARS)
    return message | {"text": note.text}


def thought_numbered(session: Session, number: int) -> Thought:
    if thought := session.numbered(number, session.last_id):
        return thought
    raise ThinkError(f"Session {session.id} has no thought {number}: {session.valid_range}.")


class Steering:
    def __init__(self, library: SessionRepository, maker: holds.Maker) -> None:
        self._library = library
        self._db = library.db
        self._maker = maker

    def note(self, session_id: str, on: int | None, text: str, private: bool = False) -> Note:
        with self._library.writing():
            return self._write(self._library.require(session_id), text, on=on, state="private" if private else "queued")

    def edit(self, session_id: str, note_id: int, text: str, private: bool) -> None:
        with self._library.writing():
            session, note = self._unsent(session_id, note_id)
            state = "private" if private and note.kind == "note" else "queued"
            self._library.update(session, note, text=_checked(text), state=state)
            for dead_end in _made_by(session, note):
                self._library.update(session, dead_end, reason=note.text)
            self._post(session, note)

    def withdraw(self, session_id: str, note_id: int) -> None:
        with self._library.writing():
            session, note = self._unsent(session_id, note_id)
            self._library.update(session, note, state="withdrawn")
            for dead_end in _made_by(session, note):
                self._library.update(session, dead_end, lifted=True)
            if question := session.remarks.get(note.question or 0):
                self._library.update(session, question, state="ended")
            self._post(session, note)

    def veto(self, session_id: str, thought_id: int, reason: str) -> DeadEnd:
        # Its patterns take long enough to compile that the UI's first paint would wait for them.
        from think_tui.coach import dead_ends

        with self._library.writing():
            session = self._library.require(session_id)
            note = self._write(session, reason, on=thought_id, kind="veto")
            covered = dead_ends.line_from(session, session.thoughts[thought_id])
            return self._library.add(
                session, DeadEnd, note=note.id, **dead_ends.describe(session, covered, note.text, "veto")
            )

    def answer(self, session_id: str, text: str, question_id: int | None = None) -> Note:
        """Answer that question, or the last one without an answer. It may have stopped waiting long ago."""
        with self._library.writing():
            session = self._library.require(session_id)
            waiting = [each for each in session.all(Question) if each.state != "answered"]
            question = next((each for each in reversed(waiting) if question_id in (None, each.id)), None)
            if question is None:
                raise ThinkError(f"Session {session_id} has no question that waits for an answer.")
            self._library.update(session, question, state="answered")
            return self._write(session, text, on=question.on, kind="answer", question=question.id)

    def pause(self, session_id: str) -> None:
        holds.change(self._db, session_id, paused_by=self._maker, passes=0)

    def resume(self, session_id: str) -> None:
        holds.change(self._db, session_id, paused_by=None, passes=0)

    def step(self, session_id: str) -> None:
        """Release one reply and hold the next. On a running session, hold the next."""
        with self._db.transaction():
            if (hold := holds.find(self._db, session_id)) and hold.paused_by:
                holds.change(self._db, session_id, passes=hold.passes + 1)
            else:
                self.pause(session_id)

    def review(self, session_id: str, wanted: bool) -> None:
        holds.change(self._db, session_id, review_by=self._maker if wanted else None)

    def end_what_needs_a_ui(self) -> None:
        """Pauses made in a UI, and questions, last only while one is open."""
        holds.end_those_of_the_ui(self._db)
        for listing in session_list.asking(self._db):
            with self._library.writing():
                session = self._library.require(listing.id)
                if session.question:
                    self._library.update(session, session.question, state="ended")

    def _write(self, session: Session, text: str, **fields: Any) -> Note:
        note = self._library.add(session, Note, text=_checked(text), **fields)
        self._post(session, note)
        return note

    def _post(self, session: Session, note: Note) -> None:
        if note.state == "queued" and not note.imported:
            thought = session.thoughts.get(note.on or 0)
            agent = thought.agent if thought else None
            note_queue.put(self._db, note_queue.QueuedNote(session.id, note.id, agent, message_for(session, note)))
        else:
            note_queue.remove(self._db, session.id, note.id)

    def _unsent(self, session_id: str, note_id: int) -> tuple[Session, Note]:
        session = self._library.require(session_id)
        note = session.remarks.get(note_id)
        if not isinstance(note, Note) or note.is_gone:
            raise ThinkError("That note was withdrawn.")
        if note.state == "delivered":
            raise ThinkError("That note has already reached the model. Write a new one instead.")
        return session, note


def _made_by(session: Session, veto: Note) -> list[DeadEnd]:
    return [each for each in session.all(DeadEnd) if each.note == veto.id]


def _checked(text: str) -> str:
    if not text.strip():
        raise ThinkError("The text is blank.")
    return check_text(text, "The text")
