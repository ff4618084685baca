"""Going between agents, and steering them from the board."""

import time

from think_tui.agents.status import AgentStatus
from think_tui.errors import ThinkError
from think_tui.text.display import shorten
from think_tui.ui.actions import steering
from think_tui.ui.context import Context
from think_tui.ui.state.held import ShownHeldCall


def attention(ui: Context) -> None:
    current = ui.navigation.session.id if ui.navigation.session else None
    if needing := sorted(
        (each.id for each, _ in ui.overview.needing(time.time())), key=lambda each: each <= (current or "")
    ):
        ui.navigation.open(needing[0], follow=True)
    else:
        ui.flash("No session needs you.")


def agents(ui: Context) -> None:
    _show_board(ui, ui.overview.all_projects)


def all_projects(ui: Context) -> None:
    _show_board(ui, all_projects=True)


def copy_resume(ui: Context) -> None:
    _copy_resume(ui, ui.session.id)


def _show_board(ui: Context, all_projects: bool) -> None:
    from think_tui.ui.screens.board import AgentAction, Board

    def open_live(ui: Context, agent: AgentStatus) -> None:
        board.close()
        ui.navigation.open(agent.session, follow=True)

    actions: dict[str, AgentAction] = {
        "open": open_live,
        "note": _note,
        "veto": _refuse,
        "answer": _answer,
        "pause": _pause,
        "step": _step,
        "copy_resume": lambda ui, agent: _copy_resume(ui, agent.session),
    }
    ui.show(board := Board(actions, all_projects))


def _copy_resume(ui: Context, session: str) -> None:
    from think_tui.agents.resuming import resume_line
    from think_tui.ui import external

    external.copy(ui.app, line := resume_line(ui.repository.db, session))
    ui.flash(f"Copied: {line}")


def _name(agent: AgentStatus) -> str:
    return shorten(agent.place or agent.client, 24)


def _note(ui: Context, agent: AgentStatus) -> None:
    steering.write_note(ui, ui.repository.require(agent.session), None, f"Note to {_name(agent)}", agent.title)


def _refuse(ui: Context, agent: AgentStatus) -> None:
    key = ui.keymap.label
    if not (held := ui.steering.held(agent.session)):
        if agent.condition == "permission":
            raise ThinkError("Its client is asking, so refuse it in that window.")
        raise ThinkError(f"No call is held. {key('pause')} holds the next one.")
    if not ShownHeldCall(held[0]).can_be_refused:
        raise ThinkError(f"There is no call to refuse. {key('note')} writes a note.")
    steering.refuse(ui, held[0])


def _answer(ui: Context, agent: AgentStatus) -> None:
    asking = (listing for each in agent.sessions if (listing := ui.overview.listings.get(each)) and listing.asking)
    session = next((ui.repository.require(each.id) for each in asking), None)
    if session and session.question:
        steering.write_answer(ui, session, session.question)
    elif agent.condition in ("permission", "answer"):
        raise ThinkError("Its client is asking, so answer in that window.")
    else:
        raise ThinkError("No question waits for an answer.")


def _pause(ui: Context, agent: AgentStatus) -> None:
    if agent.is_paused or agent.state == "held":
        for session in {agent.session, *(each for each in agent.sessions if each in ui.overview.holds)}:
            ui.steering.resume(session)
    elif agent.state == "ended":
        raise ThinkError("That agent has ended.")
    else:
        steering.pause_session(ui, ui.repository.require(agent.session))


def _step(ui: Context, agent: AgentStatus) -> None:
    if agent.state == "ended":
        raise ThinkError("That agent has ended.")
    ui.steering.step(agent.session)
