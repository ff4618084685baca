"""Steering through a client's hooks. This runs on every tool call of an agent, so it imports little."""

import json
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from think_tui.store import conversation_links, holds, note_queue
from think_tui.store.database import Database
from think_tui.store.presence import Presence

# The clients end a hook after 600 s.
HOLD_SECONDS = 570
_POLL_SECONDS = 0.05
_CLIENTS = {
    "PreToolUse": "claude-code",
    "PostToolUse": "claude-code",
    "BeforeTool": "gemini-cli",
    "AfterTool": "gemini-cli",
}
_OUR_TOOLS = ("mcp__think__", "mcp_think_")
_STILL_PAUSED = "The user has paused you in think-tui. Stop here, and wait for their word."


def handle(home: Path, event: dict[str, Any], emit: Callable[[str], None]) -> None:
    """Hold the agent while its session is paused, then `emit` its queued notes. It never decides on a permission."""
    name, conversation = event.get("hook_event_name"), event.get("session_id")
    if name not in _CLIENTS or not isinstance(conversation, str) or not (home / "think.db").exists():
        return
    if not (marker := conversation_links.hook_marker(home, _CLIENTS[name])).exists():
        marker.touch(0o600)
    if str(event.get("tool_name", "")).startswith(_OUR_TOOLS):
        return
    with closing(Database(home)) as db:
        if holds.are_none(db) and note_queue.is_empty(db):
            return
        agent = event.get("agent_id") or None
        followed = conversation_links.session_of(db, conversation)
        linked = [link.session for link in conversation_links.of_conversation(db, conversation) if link.agent == agent]
        sessions = [followed, *linked] if followed else linked
        is_free = _wait(db, sessions, takes_step=name in ("PreToolUse", "BeforeTool"))
        # Gemini CLI shows the model nothing that a BeforeTool hook says.
        if name == "BeforeTool":
            return
        with db.transaction():
            letters = [
                letter
                for session in sessions
                for letter in note_queue.waiting_in(db, session)
                if session != followed or letter.agent == agent
            ]
            for letter in letters:
                note_queue.deliver(db, letter)
            if lines := [_worded(letter.message) for letter in letters] + ([] if is_free else [_STILL_PAUSED]):
                # Said before the commit: if the client has gone, the notes stay queued.
                emit(json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": "\n".join(lines)}}))


def _wait(db: Database, sessions: list[str], takes_step: bool) -> bool:
    """Only the hook before a tool uses up a step, so that one step is one tool call."""

    def may_go() -> bool:
        if holds.is_blocked(db, sessions):
            return False
        with db.transaction():
            return holds.admit(db, sessions) if takes_step else True

    if may_go():
        return True
    deadline = time.monotonic() + HOLD_SECONDS
    with closing(Presence(db.home, "hook")) as process:
        hold = holds.pausing(db, sessions)
        wait = holds.begin_wait(db, hold.session if hold else sessions[0], process.name)
        try:
            while time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
                if may_go():
                    return True
        finally:
            holds.end_wait(db, wait)
    return False


def _worded(message: dict[str, Any]) -> str:
    about = f' "{message["quote"]}"' if "quote" in message else ""
    opening = {
        "note": f"wrote a note{' on' + about if about else ''}",
        "veto": f"vetoed your line of thought{about}. Drop it. Their reason",
        "answer": f"answered{about}",
    }[message["kind"]]
    return f"The user, watching in think-tui, {opening}: {message['text']}"
