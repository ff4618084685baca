"""Notes, vetoes, answers and pauses. A dialog's target is fixed when it opens, whatever arrives meanwhile."""

from typing import TYPE_CHECKING

from think_tui.errors import ThinkError
from think_tui.session.records import Note, Question
from think_tui.text.display import counted, first_sentence
from think_tui.ui.screens.writing import TextDialog

if TYPE_CHECKING:
    from think_tui.ui.app import ThinkApp


def note(ui: "ThinkApp") -> None:
    session, thought = ui.session, ui.view.thought

    def submit(text: str, private: bool) -> None:
        written = ui.steering.note(session.id, thought.id if thought else None, text, private)
        if not private and (obstacle := ui.feed.obstacle(session, written)):
            ui.main.flash(f"Queued, but {obstacle}.")

    title, about = (f"Note on {thought.number}", first_sentence(thought.text)) if thought else ("Note", session.title)
    ui.show(TextDialog(title, about, submit, private=False))


def _unsent(ui: "ThinkApp") -> Note:
    """The note under the cursor, else the last unsent one on this thought, else the session's last queued one."""
    row, thought = ui.view.row, ui.view.thought
    if row and isinstance(row.item, Note):
        if row.item.state == "delivered":
            raise ThinkError("That note has already reached the model.")
        return row.item
    here = [each for each in ui.session.on(thought.id if thought else 0, Note) if each.state != "delivered"]
    if found := here or [each for each in ui.session.all(Note) if each.state == "queued"]:
        return found[-1]
    raise ThinkError("There is no unsent note here.")


def edit_note(ui: "ThinkApp") -> None:
    session, target = ui.session, _unsent(ui)

    def submit(text: str, private: bool) -> None:
        ui.steering.edit(session.id, target.id, text, private)

    private = target.state == "private" if target.kind == "note" else None
    ui.show(TextDialog(f"Edit the {target.kind}", "", submit, target.text, private))


def withdraw(ui: "ThinkApp") -> None:
    target = _unsent(ui)
    ui.steering.withdraw(ui.session.id, target.id)
    ui.main.flash(f"Withdrew the {target.kind}: {first_sentence(target.text)}")


def veto(ui: "ThinkApp") -> None:
    session, thought = ui.session, ui.view.thought
    if thought is None:
        raise ThinkError("There is no thought here to veto.")
    later = sum(each > thought.id for each in session.branches[thought.branch].thoughts)
    title = f"Veto {thought.number}" + (f" and the {counted(later, 'step')} after it" if later else "") + ": why?"
    ui.show(
        TextDialog(title, first_sentence(thought.text), lambda text, _: ui.steering.veto(session.id, thought.id, text))
    )


def answer(ui: "ThinkApp") -> None:
    if not ui.session.question and (asking := [each for each in ui.feed.listings.values() if each.asking]):
        ui.view.open(asking[0].id)
    session, row = ui.library.require(ui.session.id), ui.view.row
    waiting = [each for each in session.all(Question) if each.state != "answered"]
    if not waiting:
        raise ThinkError("No question waits for an answer.")
    question = next((each for each in waiting if row and row.item is each), waiting[-1])

    def submit(text: str, _: bool) -> None:
        ui.steering.answer(session.id, text, question.id)

    ui.show(TextDialog(f"{session.client} asks", question.text[:2000], submit, options=question.options))


def pause(ui: "ThinkApp") -> None:
    session = ui.session
    if (hold := ui.feed.holds.get(session.id)) and hold.paused_by:
        ui.steering.resume(session.id)
        return
    ui.steering.pause(session.id)
    if session.conversation and (obstacle := ui.feed.obstacle(session)):
        ui.main.flash(f"Paused, but {obstacle}.")


def step(ui: "ThinkApp") -> None:
    if ui.view.playback:
        ui.view.play(ui.view.playback.position + 1)
    else:
        ui.steering.step(ui.session.id)


def review(ui: "ThinkApp") -> None:
    hold = ui.feed.holds.get(ui.session.id)
    wanted = not (hold and hold.review_by)
    ui.steering.review(ui.session.id, wanted)
    ui.main.flash("The agent will be held at its final thought." if wanted else "Review is off.")
