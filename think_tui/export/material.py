"""What an export is made from."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from think_tui.export.choices import Choices
from think_tui.export.screening import screened
from think_tui.session.attempts import Attempt, related_to, side_by_side
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.session.turns import Turn
from think_tui.store import forks
from think_tui.store.repository import SessionRepository
from think_tui.text.paths import home_pattern


@dataclass(frozen=True, slots=True)
class Material:
    """The session and the choices for one export. `linked` has the thinking sessions that its calls wrote to, by id.

    `attempts` are its forks, its parent and that one's other forks, for a summary of the whole.
    """

    session: Session
    choices: Choices
    now: float
    linked: Mapping[str, Session] = field(default_factory=dict)
    attempts: Sequence[Attempt] = ()

    @property
    def thoughts(self) -> Sequence[Thought]:
        """The thoughts in scope. A thinking session counts as one turn."""
        session, at = self.session, self.choices.at
        if self.choices.scope == "turn" and session.conversation:
            return session.story.turn_of(at).thoughts
        if self.choices.scope == "branch":
            return [session.thoughts[each] for each in session.branches[session.thoughts[at].branch].thoughts]
        return list(session.thoughts.values())

    @property
    def turns(self) -> Sequence[Turn]:
        """The turns that hold a thought in scope. A thinking session has none."""
        story = self.session.story
        if self.choices.scope == "session" or not story.turns:
            return story.turns
        return list(dict.fromkeys(story.turn_of(each.id) for each in self.thoughts))


def gather(repository: SessionRepository, session: Session, choices: Choices, now: float) -> Material:
    """The material for an export, with each session masked and stripped as the choices ask.

    Writers get nothing else, so none can give away what the choices leave out.
    """
    home = None if choices.form == "json" else home_pattern(os.path.expanduser("~"), session.directory)
    screen = partial(screened, repository.db, redact=choices.is_masked, with_private=choices.with_private, home=home)
    linked = {each.id: screen(each) for each in linked_sessions(repository, session)}
    is_summed_up = choices.form in ("markdown", "html") and choices.scope == "session"
    related = related_to(session, partial(forks.sessions_of, repository.db)) if is_summed_up else ()
    own = screen(session)
    attempts = [side_by_side(own, screen(each))[1] for each in map(repository.get, related) if each]
    return Material(own, choices, now, linked, attempts)


def linked_sessions(repository: SessionRepository, session: Session) -> list[Session]:
    links = dict.fromkeys(step.call.link for step in session.story.steps.values() if step.call.link)
    return [found for link in links if (found := repository.get(link))]
