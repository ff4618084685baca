"""How a turn ended, and whether its prompt asked for anything new."""

import re
from typing import NamedTuple

from think_tui.session.activity import Notice
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.session.turns import Turn

_ASSENT = (
    "y|yes|yeah|yep|yup|k|ok|okay|sure|fine|good|great|nice|cool|perfect|lgtm|looks|sounds|thanks|thank|you|please|pls"
    "|go|ahead|on|for|continue|proceed|resume|carry|keep|going|next|do|it|that|this|them|so|try|again|retry|now|then"
    "|and|let's|lets|can|the|a|all|these|changes|commit|push|create|open|pr|compact|hi|hello"
    "|approved?|agreed|implement|build|proposed|plan|with|your|suggestions?|as"
    "|ja|weiter|oui|continuer|sí|si|continúa|sim|да|продолжай|继续|好|好的|是|はい|続けて|네|계속"
)
_LONGEST_ASSENT = 60


class Ending(NamedTuple):
    """How a turn ended. `words` is its last message, and `calls_after` counts the calls that followed it."""

    words: Thought | None
    calls_after: int
    was_interrupted: bool

    @property
    def is_closed(self) -> bool:
        return self.words is not None and not (self.calls_after or self.was_interrupted)


def ending_of(session: Session, turn: Turn, agent: str | None = None) -> Ending:
    """Return how the turn ended for the main agent, or for the subagent `agent`."""
    own = [each for each in turn.thoughts if each.agent == agent]
    at = next((at for at in reversed(range(len(own))) if own[at].kind == "said" and own[at].text.strip()), None)
    since = {each.id for each in own[at:]}
    calls = sum(each.call.anchor in since and each.kind != "plan" for each in turn.steps)
    markers = (notice.marker for each in since for notice in session.on(each, Notice))
    return Ending(None if at is None else own[at], calls, "interruption" in markers)


def is_only_assent(prompt: str) -> bool:
    """Whether the prompt only agrees, or says to go on or to commit."""
    if len(prompt) > _LONGEST_ASSENT:
        return False
    return all(re.fullmatch(_ASSENT, word) for word in re.findall(r"[\w']+", prompt.lower().replace("’", "'")))
