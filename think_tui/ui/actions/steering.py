"""Notes, vetoes, answers and pauses. A dialog's target is fixed when it opens, whatever arrives meanwhile."""

from think_tui.errors import ThinkError
from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.session.receipts import calls_under
from think_tui.session.records import DeadEnd, Note, Question, Thought
from think_tui.session.turns import Struggle
from think_tui.store import hook_stamps
from think_tui.store.held_calls import HeldCall
from think_tui.text.display import counted, first_sentence, shorten
from think_tui.ui.actions.project import remember
from think_tui.ui.context import Context
from think_tui.ui.render.steering import already_ran
from think_tui.ui.state.held import ShownHeldCall, held_on_screen, in_focus, with_logged
from think_tui.ui.state.items import dead_end_of

THINK_ALOUD = (
    "Before you go on, think aloud: say what you are about to do and why, which alternatives you weighed, "
    "and how confident you are, from 1 to 10."
)


def note(ui: Context) -> None:
    session, thought = ui.owner, ui.navigation.thought
    title, about = (f"Note on {thought.number}", first_sentence(thought.text)) if thought else ("Note", session.title)
    write_note(ui, session, thought, title, about)


def write_note(ui: Context, session: Session, thought: Thought | None, title: str, about: str) -> None:
    from think_tui.ui.screens.writing import TextDialog

    def submit(text: str, private: bool) -> None:
        written = ui.steering.note(session.id, thought.id if thought else None, text, private)
        if not private and (obstacle := ui.overview.obstacle(session, written)):
            ui.flash(f"Queued, but {obstacle}.")
        if dialog.remember:
            remember(ui, session, written.id)

    ui.show(dialog := TextDialog(title, about, submit, private=False, remember=False))


def think_aloud(ui: Context) -> None:
    session = ui.session
    if any(each.text == THINK_ALOUD and each.state == "queued" for each in session.all(Note)):
        raise ThinkError("A note that asks the model to think aloud is queued already.")
    obstacle = ui.overview.obstacle(session, ui.steering.note(session.id, None, THINK_ALOUD))
    ui.flash(f"Queued, but {obstacle}." if obstacle else "Queued a note that asks the model to think aloud.")


def _unsent(ui: Context) -> Note:
    """The note under the cursor, else the last unsent one on this thought, else the session's last queued one."""
    row, thought = ui.navigation.row, ui.navigation.thought
    if row and isinstance(row.item, Note):
        if row.item.state == "delivered":
            raise ThinkError("That note has already reached the model.")
        return row.item
    here = [each for each in ui.owner.on(thought.id if thought else 0, Note) if each.state != "delivered"]
    if found := here or [each for each in ui.owner.all(Note) if each.state == "queued"]:
        return found[-1]
    raise ThinkError("There is no unsent note here.")


def edit_note(ui: Context) -> None:
    from think_tui.ui.screens.writing import TextDialog

    session, target = ui.owner, _unsent(ui)

    def submit(text: str, private: bool) -> None:
        ui.steering.edit(session.id, target.id, text, private)

    private = target.state == "private" if target.kind == "note" else None
    ui.show(TextDialog(f"Edit the {target.kind}", "", submit, target.text, private))


def _dead_end_here(ui: Context) -> DeadEnd | None:
    """The dead end under the cursor, unless it is a veto or an unsent note stands nearer."""
    session, item = ui.owner, ui.navigation.row.item if ui.navigation.row else None
    found = item if isinstance(item, DeadEnd) else None
    if isinstance(item, ToolCall):
        found = dead_end_of(session, session.story.steps[item.id])
    elif isinstance(item, Thought) and all(each.state == "delivered" for each in session.on(item.id, Note)):
        found = session.dead.get(item.id)
    return found if found and found.source != "veto" else None


def withdraw(ui: Context) -> None:
    if dead_end := _dead_end_here(ui):
        ui.steering.lift(ui.owner.id, dead_end.id)
        ui.flash(f"Lifted the dead end: {first_sentence(dead_end.reason)}")
        return
    target = _unsent(ui)
    ui.steering.withdraw(ui.owner.id, target.id)
    ui.flash(f"Withdrew the {target.kind}: {first_sentence(target.text)}")


def _held(ui: Context) -> list[ShownHeldCall]:
    return held_on_screen(ui.navigation, ui.overview, ui.steering)


def veto(ui: Context) -> None:
    held = in_focus(ui.navigation, _held(ui))
    if held and held.can_be_refused:
        refuse(ui, held.call)
    else:
        _veto(ui, *_vetoed(ui))


def refuse(ui: Context, call: HeldCall) -> None:
    from think_tui.ui.screens.writing import TextDialog

    subject, was_told = shorten(call.subject or call.tool, 200), False

    def submit(text: str, _: bool) -> None:
        nonlocal was_told
        if was_told:
            ui.steering.note(call.session, None, _about_call(subject, text))
        elif any(each.wait == call.wait for each in ui.steering.held(call.session)):
            ui.steering.deny(call.session, text, call.wait)
        else:
            was_told = True
            raise ThinkError("That call is no longer held, and may have run. Enter sends this as a note instead.")

    ui.show(TextDialog("Refuse this call: why?", f"{subject}\nIt will not run, and the model is told why.", submit))


def _about_call(subject: str, text: str) -> str:
    """A note's text with the call that it is about in front. A blank text stays blank, so that it is refused."""
    return f"About `{subject}`: {text}" if subject and text.strip() else text


def _vetoed(ui: Context) -> tuple[Thought, str]:
    """The thought that a veto starts from, and the call that it is about, if it is about one."""
    session, thought, row = ui.owner, ui.navigation.thought, ui.navigation.row
    if thought is None or row is None:
        raise ThinkError("There is no thought here to veto.")
    if not session.conversation:
        return thought, ""
    turn, call = session.story.turn_of(thought.id), row.item
    if isinstance(call, Struggle) or (thought is turn.prompt and not isinstance(call, ToolCall)):
        # Neither the person's own words nor what came before a struggle is the agent's line of thought.
        later = [each for each in turn.thoughts[turn.thoughts.index(thought) + 1 :] if each.branch == thought.branch]
        if later and not (isinstance(call, Struggle) and call.checks[-1].call.anchor == thought.id):
            return later[0], ""
        if not turn.steps:
            raise ThinkError("That is your own prompt, and the agent has done nothing about it yet.")
        call = call.checks[-1].call if isinstance(call, Struggle) else turn.steps[-1].call
    if isinstance(call, ToolCall):
        return thought, shorten(session.story.steps[call.id].subject or call.tool, 120)
    return thought, ""


def _veto(ui: Context, thought: Thought, subject: str) -> None:
    from think_tui.coach.dead_ends import line_from
    from think_tui.ui.screens.writing import TextDialog

    session = ui.owner
    covered = line_from(session, session.thoughts[thought.id])
    host = ui.repository.get(ui.overview.listed_as(session.id)) or session
    held = [each for each in with_logged(host, ui.steering.held(session.id)) if each.can_be_refused]
    waiting = {each.logged for each in held}
    ran = [each for each in calls_under(session, {thought.id, *covered}, host) if each.call not in waiting]
    ran.sort(key=lambda each: each.subject != subject)
    about = [
        subject or first_sentence(thought.text),
        _reach(session, thought, covered),
        held and f"It stops the held call: {shorten(held[0].call.subject or held[0].call.tool, 120)}",
        ran and f"! Too late to stop, and a veto undoes nothing. It {already_ran(ran, host.directory, 120)}",
    ]
    later = len(covered) - 1
    title = f"Veto {thought.number}" + (f" and the {counted(later, 'step')} after it" if later else "")

    def submit(text: str, _: bool) -> None:
        dead_end = ui.steering.veto(session.id, thought.id, _about_call(subject, text))
        if dialog.remember and dead_end.note:
            remember(ui, session, dead_end.note)

    title = "Veto this call" if thought.kind == "prompt" and subject else title
    item = ui.navigation.row.item if ui.navigation.row else None
    step = session.story.steps.get(item.id) if isinstance(item, ToolCall) else None
    reason = f"It broke {step.bisected.broke or 'the check'}. " if step and step.bisected else ""
    lines = "\n".join(each for each in about if isinstance(each, str) and each)
    ui.show(dialog := TextDialog(f"{title}: why?", lines, submit, reason, remember=False))


def _reach(session: Session, thought: Thought, covered: list[int]) -> str:
    from think_tui.coach.dead_ends import struggle_around

    if not session.conversation:
        return ""
    first, last = (session.thoughts[covered[at]].number for at in (0, -1))
    struggle = struggle_around(session, thought)
    end = f"the struggle ({struggle.name})" if struggle else "this subagent's line" if thought.agent else "this turn"
    return f"Strikes out {first if first == last else f'{first} to {last}'}, to the end of {end}."


def answer(ui: Context) -> None:
    if not ui.session.question and (asking := [each for each in ui.overview.listings.values() if each.asking]):
        ui.navigation.open(asking[0].id)
    session, row = ui.repository.require(ui.session.id), ui.navigation.row
    waiting = [each for each in session.all(Question) if each.state != "answered"]
    if not waiting:
        raise ThinkError("No question waits for an answer.")
    here: object = row.item if row else None
    write_answer(ui, session, next((each for each in waiting if each is here), waiting[-1]))


def write_answer(ui: Context, session: Session, question: Question) -> None:
    from think_tui.ui.screens.writing import TextDialog

    def submit(text: str, _: bool) -> None:
        ui.steering.answer(session.id, text, question.id)

    ui.show(TextDialog(f"{session.client} asks", question.text[:2000], submit, options=question.options))


def pause(ui: Context) -> None:
    session = ui.session
    if _held(ui) or ((hold := ui.overview.holds.get(session.id)) and hold.paused_by):
        ui.steering.resume(session.id)
    else:
        pause_session(ui, session)


def pause_session(ui: Context, session: Session) -> None:
    ui.steering.pause(session.id)
    if session.conversation and (obstacle := ui.overview.obstacle(session)):
        ui.flash(f"Paused, but {obstacle}.")


def step(ui: Context) -> None:
    if ui.navigation.playback:
        ui.navigation.play(ui.navigation.playback.position + 1)
        return
    held = _held(ui)
    if (here := in_focus(ui.navigation, held)) and here is not held[0]:
        raise ThinkError(f"An earlier call is held, and goes first. {ui.keymap.label('latest')} shows it.")
    ui.steering.step(ui.session.id)


def review(ui: Context) -> None:
    session = ui.session
    hold = ui.overview.holds.get(session.id)
    wanted = not (hold and hold.review_by)
    ui.steering.review(session.id, wanted)
    if not wanted:
        ui.flash("Review is off.")
    elif not session.conversation:
        ui.flash("The agent will be held at its final thought.")
    elif hook_stamps.are_in_force(ui.repository.home, session.client):
        ui.flash("The agent will be held as it is about to end its turn.")
    else:
        ui.flash("Review is on, but only a hook can hold the end of a turn, and none has run. See think-tui doctor.")
