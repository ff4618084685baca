"""The words and glyphs for an agent's state."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, get_args

from think_tui.agents.activity import Activity, Condition, State
from think_tui.store.session_list import Listing


class StateWords(NamedTuple):
    """`phrase` is for a line of text, and `label` for a narrow column."""

    glyph: str
    phrase: str
    label: str


_WORDS: dict[Condition, StateWords] = {
    "held": StateWords("‖", "held", "held"),
    "permission": StateWords("?", "waiting for permission", "permission"),
    "answer": StateWords("?", "waiting for an answer", "question"),
    "loop": StateWords("!", "working in a loop", "in a loop"),
    "prompt": StateWords("›", "waiting for a prompt", "your turn"),
    "working": StateWords("●", "working", "working"),
    "idle": StateWords("◦", "idle", "idle"),
    "ended": StateWords("■", "ended", "ended"),
}
_CHAIN_ENDS = {"finished": StateWords("✓", "finished", "done"), "closed": StateWords("◦", "closed", "closed")}


def words_for(activity: Activity) -> StateWords:
    """The words for that state. A wait that no hook has confirmed ends in a question mark."""
    words = _WORDS[activity.condition]
    if activity.is_inferred and activity.state == "waiting":
        return StateWords(words.glyph, f"{words.phrase}?", f"{words.label}?")
    return words


def chain_end(listing: Listing, activity: Activity) -> StateWords | None:
    """The words for a finished or closed session, which lists show beside the state of an agent that has stopped."""
    return None if activity.is_running else _CHAIN_ENDS.get(listing.state)


def shows_pause(activity: Activity) -> bool:
    """Whether a pause is worth a word beside that state. `held` says it already, and an ended agent makes no call."""
    return activity.state not in ("held", "ended")


def how_many_need(needing: int, agents: int) -> str:
    if agents == 1:
        return "1 agent needs you"
    return f"{needing} of {agents} agents {'needs' if needing == 1 else 'need'} you"


def count_by_state(agents: Iterable[Activity]) -> dict[State, int]:
    """How many agents are in each state that has any, the most urgent state first."""
    counts = Counter(each.state for each in agents)
    return {state: counts[state] for state in get_args(State) if counts[state]}
