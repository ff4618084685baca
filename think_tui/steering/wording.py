"""What a model is told through a hook, and what the person reads of a call that was stopped."""

from collections.abc import Sequence
from typing import Any

from think_tui.errors import ThinkError
from think_tui.session.facts import DID_NOT_RUN, StopCause

_USER = "The user, watching in think-tui,"
STILL_PAUSED = "The user has paused you in think-tui. Stop here, and wait for their word."
VETO_FOLLOWS = f"{DID_NOT_RUN} {_USER} vetoed your line of thought. Their reason comes with your next call."


def note(message: dict[str, Any]) -> str:
    """The line that gives a model a note, a veto or an answer."""
    if "rewind" in message:
        return f"{_USER} put files back: {message['text']}"
    about = f' "{message["quote"]}"' if "quote" in message else ""
    opening = {
        "note": f"wrote a note{' on' + about if about else ''}",
        "veto": f"vetoed your line of thought{about}. Drop it. Their reason",
        "answer": f"answered{about}",
    }[message["kind"]]
    return f"{_USER} {opening}: {message['text']}"


def refusal(cause: StopCause, reason: str, lines: Sequence[str] = ()) -> str:
    """The reason that a model is given for a call that did not run.

    `lines` are the notes that go with it. For a veto, the first is the veto, unless that went with another call.
    """
    opening = {
        "veto": [] if reason else [f"{_USER} vetoed the line of thought behind it, as you were told beside this."],
        "person": [f"{_USER} refused it. Their reason: {reason}"],
        "breakpoint": [f"{_USER} set a breakpoint that refuses it. Their reason: {reason}"],
        "timeout": [STILL_PAUSED],
        "rewind": [] if reason else [f"{_USER} put files back after you issued it, as you were told beside this."],
        "fork": [reason],
    }[cause]
    return f"{DID_NOT_RUN} " + "\n".join([*opening, *lines])


def undecided(fault: BaseException) -> str:
    """The reason for refusing a call that the gate could not decide."""
    return (
        f"{DID_NOT_RUN} The user has a breakpoint, a pause or a veto here, and think-tui could not apply it. "
        f"{_explained(fault)} Stop, and pass this on to the user: it is theirs to mend."
    )


def unrecorded(fault: BaseException) -> str:
    """What follows a refusal that the gate decided, but could not store."""
    return f"think-tui could not record this. {_explained(fault)}"


def unwatched(fault: BaseException) -> str:
    """The warning for the person, when the hook failed at a call that nothing was set to stop."""
    return f"think-tui cannot watch this agent. {_explained(fault)} No breakpoint, pause or veto stands, so it goes on."


def _explained(fault: BaseException) -> str:
    if isinstance(fault, ThinkError):
        return f"{fault!s:.600}"
    return f"Its hook failed ({type(fault).__name__}: {fault!s:.200}). Run `think-tui doctor`."


def stop_row(cause: StopCause, subject: str, reason: str) -> str:
    """The row that tells the person of a call that was stopped."""
    return {
        "veto": f"Your veto stopped `{subject}`: {reason}",
        "person": f"You refused `{subject}`: {reason}",
        "breakpoint": f"A breakpoint refused `{subject}`: {reason}",
        "timeout": f"Refused `{subject}`, which its client would not hold any longer. The agent was told to wait.",
        "rewind": f"Your rewind stopped `{subject}`.",
        "fork": f"Refused `{subject}`, which names the folder that this fork has left.",
    }[cause].removesuffix(": ")


def ran_unheld(command: str, is_sure: bool) -> str:
    """Why the next call is stopped, when a command that meets a breakpoint could not be."""
    from think_tui.text.display import mend, shorten
    from think_tui.text.secrets import mask

    shown = shorten(mask(mend(command[:2000]))[0], 200)
    ran = "already ran" if is_sure else "may have run"
    return f"`{shown}` {ran}: it was typed into an open shell, where nothing can hold it."
