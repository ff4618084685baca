"""The agent that a hook speaks to, and the sessions that are its own."""

from typing import TYPE_CHECKING, NamedTuple

from think_tui.store import agents, conversation_links, places
from think_tui.store.agents import Agent
from think_tui.store.database import Database

if TYPE_CHECKING:
    from think_tui.store.note_queue import QueuedNote

_MOST_CLEARS = 20


class Listener(NamedTuple):
    """`session` is its conversation's, and `agent` is set for a subagent.

    `conversations` adds those that its process cleared, and any copy that the person steers. `sessions` adds what this
    agent wrote to our tools, and `family` is the present conversation with all that any of its agents wrote. `began` is
    when the conversation did.
    """

    session: str
    agent: str | None
    conversations: list[str]
    sessions: list[str]
    family: list[str]
    projects: list[str]
    began: float


def listener_of(db: Database, known: Agent, agent: str | None, directory: str | None) -> Listener:
    line = [known]
    while len(line) < _MOST_CLEARS and (earlier := agents.find(db, line[-1].predecessor or "")):
        line.append(earlier)
    copies = conversation_links.steered_copies(db, known.conversation)
    conversations = list(dict.fromkeys([*(each.session for each in line), *copies]))
    links = [link for each in line for link in conversation_links.of_conversation(db, each.conversation)]
    rows = db.run("SELECT directory, created FROM sessions WHERE id = ?", (known.session,))
    first_directory, began = rows[0] if rows else (None, known.since)
    # An agent that has changed its directory is still under the rules of the project that it started in.
    directories = dict.fromkeys(filter(None, (first_directory, directory)))
    return Listener(
        known.session,
        agent,
        conversations,
        [*conversations, *(link.session for link in links if link.agent == agent)],
        [known.session, *(link.session for link in links if link.conversation == known.conversation)],
        list(dict.fromkeys(places.of(db, each).project for each in directories)),
        began,
    )


def notes_for(db: Database, listener: Listener) -> "list[QueuedNote]":
    """A conversation's queue is shared by its agents, and each takes only its own."""
    # A usual run of the hook has no notes, and does without this import.
    from think_tui.store import note_queue

    waiting = (each for session in listener.sessions for each in note_queue.waiting_in(db, session))
    return [each for each in waiting if each.session not in listener.conversations or each.agent == listener.agent]
