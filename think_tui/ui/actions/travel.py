"""Time travel: the diff between two points, the reason for a line, and the call that broke a check."""

import os
from contextlib import suppress

from think_tui.errors import SnapshotError, ThinkError
from think_tui.session.activity import ToolCall
from think_tui.session.last_pass import last_pass, pass_before_break
from think_tui.session.marks import Target
from think_tui.session.points import END, Point, before_call, before_thought, steps_between
from think_tui.session.projection import Session
from think_tui.session.turns import Step, Struggle
from think_tui.text.display import shorten
from think_tui.ui.context import Context


def _conversation(ui: Context) -> Session:
    if not ui.session.conversation:
        raise ThinkError("Only a followed conversation has a past to look into.")
    return ui.session


def _step_at_cursor(ui: Context) -> Step | None:
    row = ui.navigation.row
    item = ui.main.answer.target if ui.navigation.shows_answer else row.item if row and not row.session else None
    if isinstance(item, Struggle):
        return next((each for each in reversed(item.checks) if each.check == "failed"), None)
    return ui.session.story.steps.get(item.id) if isinstance(item, ToolCall) else None


def _failing_check(ui: Context) -> Step:
    """The failing check under the cursor, or else the worst that stands."""
    story, step = _conversation(ui).story, _step_at_cursor(ui)
    if step and step.verdict == "failed" and step.results:
        return step
    if failure := next((each for each in story.work.verdict.checks if each.state == "failed"), None):
        return story.steps[failure.call]
    last = next((each for each in reversed(story.steps.values()) if each.results), None)
    if last and pass_before_break(story, last):
        return last
    raise ThinkError("No check is failing. Move to one that failed, and try again.")


def since_pass(ui: Context) -> None:
    session, failed = _conversation(ui), _failing_check(ui)
    if (passed := last_pass(session.story, failed)) is None:
        raise ThinkError("This check has not passed in this conversation.")
    first, last = (_at_checks(session, each) for each in (passed.step, failed))
    _show_between(ui, first, last, f"Since it passed at {before_call(session, passed.step).name}")


def _at_checks(session: Session, step: Step) -> Point:
    return _after(session, step) if step.has_edited_before_checks else before_call(session, step)


def _after(session: Session, step: Step) -> Point:
    later = steps_between(session, before_call(session, step), END)[1:2]
    return before_call(session, later[0]) if later else END


def diff_between(ui: Context) -> None:
    session, step, thought = _conversation(ui), _step_at_cursor(ui), ui.navigation.thought
    if step:
        here = before_call(session, step)
    elif thought and ui.owner is session:
        here = before_thought(session, thought)
    else:
        raise ThinkError("Move to a thought or a call of the conversation first.")
    if ui.marked_point is None or ui.marked_point[0] is not session:
        ui.marked_point = session, here
        ui.flash(f"From {here.name}. Move to the other end, and press {ui.keymap.label('diff_between')} again.")
        return
    (first, last), ui.marked_point = sorted((ui.marked_point[1], here), key=lambda each: each.order), None
    # The later row's own change belongs to what the person has picked.
    last = _after(session, last.step) if last.step else last
    _show_between(ui, first, last, f"{first.name} to {last.name}")


def _show_between(ui: Context, first: Point, last: Point, title: str) -> None:
    from think_tui.snapshots.history import History
    from think_tui.travel.patch import changes_between
    from think_tui.ui.screens.changes import Changes, ChangeSpan

    session, others, told = ui.session, None, "The log shows no change"
    with suppress(SnapshotError):
        if history := History.of(ui.repository.home, ui.repository.require(session.id), os.getcwd()):
            others = list(history.changes_by_others(history.place_of(first), history.place_of(last)))
            told = "No file changed"
    span = ChangeSpan(title + ", by the log" * (others is None), changes_between(session, first, last), others or [])
    if span.others or session.changes(span.own):
        ui.show(Changes(session, [], span=span))
    else:
        ui.flash(f"{told} between {first.name} and {last.name}.")


def bisect(ui: Context) -> None:
    from think_tui.snapshots.history import History
    from think_tui.travel.bisect import BisectRequest
    from think_tui.travel.culprits import command_to_offer
    from think_tui.travel.trial import in_a_shell
    from think_tui.ui.screens.bisecting import Bisecting
    from think_tui.ui.screens.writing import TextDialog

    shown = _failing_check(ui)
    session = ui.repository.require(ui.session.id)
    failed = session.story.steps[shown.call.id]
    history, passed = History.required(ui.repository.home, session, failed.folder), last_pass(session.story, failed)
    good = passed.step if passed and passed.step in history.timeline.of_step else None

    def start(command: str, _: bool) -> None:
        if not command:
            raise ThinkError("The command is blank.")
        request = BisectRequest(in_a_shell(command), failed.folder or os.getcwd(), good, failed)
        screen = Bisecting(history, request, command)
        ui.app.call_next(ui.show, screen)

    since = f"its pass at {before_call(session, good).name}" if good else "the first snapshot"
    about = (
        f"Runs this command on a copy of your files, at points from {since} to its failure at "
        f"{before_call(session, failed).name}. It comes from the agent's log: read it first."
    )
    ui.show(TextDialog("Find the call that broke it", about, start, command_to_offer(failed), verb="run"))


def why(ui: Context) -> None:
    from think_tui.config.project import place_of
    from think_tui.travel import why as lines
    from think_tui.ui.screens.writing import LineDialog

    def go(text: str) -> None:
        (file, number), session = lines.read_place(text), ui.navigation.session
        directory = (session and session.directory) or os.getcwd()
        files = [os.path.join(each, file) for each in (os.getcwd(), directory, place_of(directory).worktree)]
        found = lines.why(ui.repository, next(filter(os.path.isfile, files), files[0]), number)
        if not found.writers:
            raise ThinkError(found.caution)
        # Once the dialog has closed, so that the main screen is drawn anew.
        ui.app.call_next(ui.attempt, lambda: arrive(text, found))

    def arrive(text: str, found: lines.Authorship) -> None:
        first, *others = found.writers
        ui.navigation.open_row(first.session.id, Target("remark", first.step.call.id))
        rivals = "".join(f", or {each.point} of {each.session.id}" for each in others)
        ui.flash(f"{shorten(text, 60)} is from this call{rivals}. {found.caution}")

    about = "Goes to the call that wrote a line as it is on disk now. Give FILE:LINE, such as shop.py:12."
    ui.show(LineDialog("Why is this line here?", about, "", go, verb="find"))


def snapshots(ui: Context) -> None:
    from think_tui.ui.screens.snapshot_usage import SnapshotUsage

    ui.show(SnapshotUsage())
