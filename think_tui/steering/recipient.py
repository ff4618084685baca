"""The agent that a hook speaks to, and the sessions that are its own."""

from typing import TYPE_CHECKING, NamedTuple

from think_tui.store import agents, conversation_links, places
from think_tui.store.agents import Agent
from think_tui.store.database import Database

if TYPE_CHECKING:
    from think_tui.store.note_queue import QueuedNote

_MOST_CLEARS = 20


class Recipient(NamedTuple):
    """The agent that a hook speaks to. `session` is its conversation's, and `agent` is set for a subagent.

    `conversations` has `session`, those that the same process cleared before it, and any copy that the person steers.
    `sessions` has those, and the sessions that this agent wrote with our tools.
    `family` has `session`, and the sessions that any agent of this conversation wrote with our tools.
    `began` is when the conversation began. It `is_fork` if we forked it, and `is_moved` if into another folder.
    """

    session: str
    agent: str | None
    conversations: list[str]
    sessions: list[str]
    family: list[str]
    projects: list[str]
    began: float
    is_fork: bool = False
    is_moved: bool = False


def recipient_of(db: Database, tracked: Agent, agent: str | None, directory: str | None) -> Recipient:
    chain = [tracked]
    while len(chain) < _MOST_CLEARS and (earlier := agents.find(db, chain[-1].predecessor or "")):
        chain.append(earlier)
    copies = conversation_links.steered_copies(db, tracked.conversation)
    conversations = list(dict.fromkeys([*(each.session for each in chain), *copies]))
    links = [link for each in chain for link in conversation_links.of_conversation(db, each.conversation)]
    rows = db.run("SELECT directory, created FROM sessions WHERE id = ?", (tracked.session,))
    first_directory, began = rows[0] if rows else (None, tracked.since)
    # An agent that has changed its directory is still under the rules of the project that it started in.
    directories = dict.fromkeys(filter(None, (first_directory, directory)))
    sql = "SELECT left_folders != '[]' FROM forks WHERE conversation = ? AND folder IS NOT NULL"
    is_moved = db.value(sql, (tracked.conversation,))
    return Recipient(
        tracked.session,
        agent,
        conversations,
        [*conversations, *(link.session for link in links if link.agent == agent)],
        [tracked.session, *(link.session for link in links if link.conversation == tracked.conversation)],
        list(dict.fromkeys(places.of(db, each).project for each in directories)),
        began,
        is_fork=is_moved is not None,
        is_moved=bool(is_moved),
    )


def notes_for(db: Database, recipient: Recipient) -> "list[QueuedNote]":
    """The queued notes that are for this agent. A conversation's agents share one queue."""
    # A usual run of the hook has no notes, and does without this import.
    from think_tui.store import note_queue

    waiting = (each for session in recipient.sessions for each in note_queue.waiting_in(db, session))
    return [each for each in waiting if each.session not in recipient.conversations or each.agent == recipient.agent]
