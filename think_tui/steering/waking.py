"""Waking an agent that waits for a prompt. It is only given a prompt: the hook at that prompt hands the notes over."""

import os
import subprocess
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from think_tui import system
from think_tui.clients.hooks import HookEvent
from think_tui.clients.registry import client_logged_as
from think_tui.errors import StoreBusy, StoreError
from think_tui.steering.recipient import notes_for, recipient_of
from think_tui.store import agents, conversation_links, held_calls
from think_tui.store.agents import Agent
from think_tui.store.database import Database, store_file
from think_tui.store.note_queue import QueuedNote

WAKING_WORDS = "The user, watching in think-tui, has left you a note."
_POLL_SECONDS = 0.3
# The hook that ends the turn starts with the one that waits, and has the first claim on a note.
_SETTLE_SECONDS = 1.5
_COMMAND_SECONDS = 10


def wake_for(db: Database, session: str, note: int) -> None:
    """Run the client's command that wakes the session's idle agent, once the present transaction has ended."""
    for each in conversation_links.of_one_agent(db, session):
        if (agent := agents.of_session(db, each)) and agent.state == "prompt":
            client = client_logged_as(db.value("SELECT client FROM sessions WHERE id = ?", (each,)))
            if client and client.hooks and (command := client.hooks.waking_command(agent.conversation, WAKING_WORDS)):
                threading.Thread(target=_run, args=(db.home, agent.conversation, (session, note), command)).start()


def _run(home: Path, conversation: str, note: tuple[str, int], command: list[str]) -> None:
    """Run the waking command, if that note is first in the queue. If it fails, the note waits for the next prompt."""
    with suppress(StoreError, OSError, ValueError, subprocess.SubprocessError):
        with closing(Database(home)) as db, db.transaction():
            waiting = _notes_to_wake_for(db, agents.find(db, conversation))
        # One waking serves for all the notes that follow.
        if waiting[:1] == [note]:
            subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_COMMAND_SECONDS, check=False
            )


def wait_for_a_note(home: Path, event: HookEvent, process: int, patience: float, is_cut: Callable[[], bool]) -> bool:
    """Wait in the background until a note is queued for the idle agent. Returns whether one was.

    It gives up once the client has gone, or the hook of a later turn has taken over the wait.
    """
    if not os.path.exists(store_file(home)):
        return False
    deadline, me = time.monotonic() + patience, str(os.getpid())
    # One process may hold many conversations.
    (turn := home / f"waking-{process}-{zlib.crc32(event.conversation.encode()):x}").write_text(me)
    time.sleep(_SETTLE_SECONDS)
    with closing(Database(home)) as db:
        while _holder(turn) == me:
            with suppress(StoreBusy):
                agent = agents.find(db, event.conversation)
                is_idle = agent and not agent.has_ended and not _has_gone_on(agent, turn)
                is_wanted = bool(_notes_to_wake_for(db, agent))
                if (
                    is_wanted
                    or not is_idle
                    or is_cut()
                    or system.is_running(process) is False
                    or time.monotonic() > deadline
                ):
                    turn.unlink(missing_ok=True)
                    return is_wanted
            time.sleep(_POLL_SECONDS)
    return False


def has_a_note(home: Path, event: HookEvent) -> bool:
    """Whether a note is queued for the agent, which stays queued.

    Some clients must know before an answer ends whether its turn goes on.
    """
    if not os.path.exists(store_file(home)):
        return False
    with closing(Database(home)) as db:
        agent = agents.find(db, event.conversation)
        return bool(agent and _notes_for(db, agent, event.agent))


def _holder(turn: Path) -> str | None:
    """The id of the hook process that has the wait, as that process wrote it to the file."""
    with suppress(OSError):
        return turn.read_text()
    return None


def _has_gone_on(agent: Agent, turn: Path) -> bool:
    """Whether the agent is working on a prompt that came after the wait began."""
    return agent.state != "prompt" and agent.prompted > turn.stat().st_mtime


def _notes_to_wake_for(db: Database, agent: Agent | None) -> list[tuple[str, int]]:
    """The session and id of each note that is queued for an idle agent.

    There are none while a review holds the end of its turn, as that hook will deliver them.
    """
    if not agent or agent.state != "prompt" or any(each.session == agent.session for each in held_calls.undecided(db)):
        return []
    # The news of a rewind would set it to work again, so that waits for the person's next prompt.
    return [(each.session, each.note) for each in _notes_for(db, agent, None) if "rewind" not in each.message]


def _notes_for(db: Database, agent: Agent, subagent: str | None) -> list[QueuedNote]:
    return notes_for(db, recipient_of(db, agent, subagent, None))
