"""What the person does to a session: notes, vetoes, answers and pauses."""

from typing import Literal

from think_tui.errors import ThinkError
from think_tui.session.events import DeadEndLifted, DeadEndReworded, NoteEdited, NoteWithdrawn, QuestionClosed
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Note, Question, Thought
from think_tui.store import conversation_links, held_calls, holds, note_queue, session_list
from think_tui.store.held_calls import HeldCall
from think_tui.store.repository import SessionRepository
from think_tui.text.display import first_sentence
from think_tui.text.json import Json
from think_tui.text.limits import check_text

_QUOTE_CHARS = 60


def message_for(session: Session, note: Note) -> Json:
    """A note as the model reads it under `human`."""
    message: Json = {"kind": note.kind}
    if note.rewind:
        return message | {"rewind": True, "text": note.text}
    thought = session.thoughts.get(note.on or 0)
    # A veto of a call may hang on the person's own prompt, which the model must not be told to drop.
    if thought and not (note.kind == "veto" and thought.kind == "prompt"):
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
    def __init__(self, repository: SessionRepository, maker: holds.HoldSetter) -> None:
        self._repository = repository
        self._db = repository.db
        self._maker = maker

    def note(self, session_id: str, on: int | None, text: str, private: bool = False) -> Note:
        with self._repository.writing():
            note = Note(on=on, text=_checked(text), state="private" if private else "queued")
            return self._write(self._repository.require(session_id), note)

    def tell_of_rewind(self, session: Session, notice: int, text: str, is_at_work: bool) -> None:
        """Queue the news of a rewind. For an agent at work it is a veto, since its next call rests on the old files."""
        kind: Literal["veto", "note"] = "veto" if is_at_work else "note"
        self._write(session, Note(on=session.tip(None), text=text, kind=kind, rewind=notice))

    def edit(self, session_id: str, note_id: int, text: str, private: bool) -> None:
        with self._repository.writing():
            session, note = self._unsent(session_id, note_id)
            is_private = private and note.kind == "note"
            self._repository.record(session, NoteEdited(note.id, _checked(text), "private" if is_private else "queued"))
            for dead_end in session.vetoed_by(note):
                self._repository.record(session, DeadEndReworded(dead_end.id, note.text))
            self._post(session, note)

    def withdraw(self, session_id: str, note_id: int) -> None:
        with self._repository.writing():
            session, note = self._unsent(session_id, note_id)
            self._repository.record(session, NoteWithdrawn(note.id))
            for dead_end in session.vetoed_by(note):
                self._repository.record(session, DeadEndLifted(dead_end.id))
            if question := session.remarks.get(note.question or 0):
                self._repository.record(session, QuestionClosed(question.id, "ended"))
            self._post(session, note)

    def veto(self, session_id: str, thought_id: int, reason: str) -> DeadEnd:
        """Mark a thought and what follows on its branch (in a conversation, within its turn) as a dead end."""
        # Imported late: its patterns are slow to compile, and would delay the UI's first paint.
        from think_tui.coach import dead_ends

        with self._repository.writing():
            session = self._repository.require(session_id)
            note = self._write(session, Note(on=thought_id, text=_checked(reason), kind="veto"))
            covered = dead_ends.line_from(session, session.thoughts[thought_id])
            dead_end = dead_ends.covering(session, covered, note.text, "veto")
            if session.thoughts[covered[0]].kind == "prompt":
                # The agent has stated no idea yet, and the person's own words are not struck out.
                dead_end.thoughts, dead_end.ideas = [], []
            dead_end.note = note.id
            return self._repository.add(session, dead_end)

    def lift(self, session_id: str, dead_end_id: int) -> None:
        with self._repository.writing():
            session = self._repository.require(session_id)
            dead_end = session.remarks.get(dead_end_id)
            if not isinstance(dead_end, DeadEnd) or dead_end.is_gone:
                raise ThinkError("That dead end is gone already.")
            if dead_end.note:
                raise ThinkError("A veto's dead end goes when the veto is withdrawn.")
            self._repository.record(session, DeadEndLifted(dead_end_id))

    def answer(self, session_id: str, text: str, question_id: int | None = None) -> Note:
        """Answer that question, or the last unanswered one, even if the model has stopped waiting."""
        with self._repository.writing():
            session = self._repository.require(session_id)
            waiting = [each for each in session.all(Question) if each.state != "answered"]
            question = next((each for each in reversed(waiting) if question_id in (None, each.id)), None)
            if question is None:
                raise ThinkError(f"Session {session_id} has no question that waits for an answer.")
            self._repository.record(session, QuestionClosed(question.id, "answered"))
            return self._write(session, Note(on=question.on, text=_checked(text), kind="answer", question=question.id))

    def pause(self, session_id: str) -> None:
        with self._db.transaction():
            holds.put(self._db, holds.of(self._db, session_id)._replace(paused_by=self._maker, passes=0))

    def unpause(self, session_id: str) -> None:
        """End a session's pause. Unlike `resume`, it lets no call go that a breakpoint holds."""
        with self._db.transaction():
            holds.put(self._db, holds.of(self._db, session_id)._replace(paused_by=None, passes=0))

    def held(self, session_id: str) -> list[HeldCall]:
        """The calls of that session's agent that wait for the person, oldest first."""
        own = conversation_links.of_one_agent(self._db, session_id)
        return [each for each in held_calls.undecided(self._db) if each.session in own]

    def pause_of(self, session_id: str) -> holds.Hold | None:
        """The pause on that session, else on another of its agent's."""
        own = sorted(conversation_links.of_one_agent(self._db, session_id), key=lambda each: each != session_id)
        return next((hold for each in own if (hold := holds.find(self._db, each)) and hold.paused_by), None)

    def resume(self, session_id: str) -> None:
        """End the agent's pause, and let its held calls go."""
        with self._db.transaction():
            for call in self.held(session_id):
                held_calls.put(self._db, call._replace(verdict="go"))
            for each in conversation_links.of_one_agent(self._db, session_id):
                if each == session_id or holds.find(self._db, each):
                    holds.put(self._db, holds.of(self._db, each)._replace(paused_by=None, passes=0))

    def deny(self, session_id: str, reason: str, wait: str | None = None) -> HeldCall:
        """Refuse that held call, or the oldest."""
        with self._db.transaction():
            call = next((each for each in self.held(session_id) if wait in (None, each.wait)), None)
            if call is None:
                raise ThinkError("That call is no longer held." if wait else f"No call of {session_id} is held.")
            held_calls.put(self._db, call._replace(verdict="refuse", reason=_checked(reason)))
            return call

    def step(self, session_id: str) -> None:
        """Let one call go. A paused agent's next one is held again, and a running agent is paused."""
        with self._db.transaction():
            if held := self.held(session_id):
                held_calls.put(self._db, held[0]._replace(verdict="go"))
            elif hold := self.pause_of(session_id):
                holds.put(self._db, hold._replace(passes=hold.passes + 1))
            else:
                self.pause(session_id)

    def review(self, session_id: str, wanted: bool) -> None:
        with self._db.transaction():
            holds.put(self._db, holds.of(self._db, session_id)._replace(review_by=self._maker if wanted else None))

    def end_questions(self) -> None:
        """Close the open questions, which wait only while a UI is open."""
        for listing in session_list.asking(self._db):
            with self._repository.writing():
                session = self._repository.require(listing.id)
                if session.question:
                    self._repository.record(session, QuestionClosed(session.question.id, "ended"))

    def _write(self, session: Session, note: Note) -> Note:
        self._post(session, self._repository.add(session, note))
        return note

    def _post(self, session: Session, note: Note) -> None:
        if note.state == "queued" and not note.imported:
            thought = session.thoughts.get(note.on or 0)
            agent = thought.agent if thought else None
            note_queue.put(self._db, note_queue.QueuedNote(session.id, note.id, agent, message_for(session, note)))
            from think_tui.steering.waking import wake_for

            wake_for(self._db, session.id, note.id)
        else:
            note_queue.remove(self._db, session.id, note.id)

    def _unsent(self, session_id: str, note_id: int) -> tuple[Session, Note]:
        session = self._repository.require(session_id)
        note = session.remarks.get(note_id)
        if not isinstance(note, Note) or note.is_gone:
            raise ThinkError("That note was withdrawn.")
        if note.state == "delivered":
            raise ThinkError("That note has already reached the model. Write a new one instead.")
        return session, note


def _checked(text: str) -> str:
    if not text.strip():
        raise ThinkError("The text is blank.")
    return check_text(text, "The text")
