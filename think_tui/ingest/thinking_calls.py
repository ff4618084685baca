"""Calls in a log that went to a thinking server: ours become links, and another's become thoughts."""

import re

from think_tui.clients.entries import Call
from think_tui.errors import Refusal
from think_tui.mcp.calls.record_thought import record_thought
from think_tui.session.facts import CallEnded
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.session.turns import Step
from think_tui.store import conversation_links, log_progress, session_list
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository
from think_tui.text.limits import TEXT_BYTES

_THINKING_TOOL = re.compile(r"(?:^|[_/.-])(?:sequential[_-]?thinking|think|trace|process_thought)$", re.IGNORECASE)
_READING_TOOL = re.compile("export_session|recall_thought|generate_summary")
_SESSION_ID = re.compile(r'"session\\?"\s*:\s*\\?"([\w-]{1,64})\\?"')


def holds_a_thought(call: Call) -> bool:
    return "thought" in call.arguments and bool(_THINKING_TOOL.search(call.tool) or call.tool.startswith("mcp"))


def linked_session(db: Database, conversation: Session, action: int, reply: str) -> str | None:
    """The id of our session that a call's reply names. A deleted one counts, or its thoughts would come back."""
    # The reply's lists `human` and `matches` name other sessions.
    outer = re.sub(r'"(?:human|matches)\\?"\s*:\s*\[\s*\{.*?(?:\}\s*\]|\Z)', "", reply[:TEXT_BYTES], flags=re.DOTALL)
    named = (each for each in _SESSION_ID.findall(outer) if each != conversation.id)
    found = next((each for each in named if session_list.is_taken(db, each)), None)
    if found and _only_reads(conversation.story.steps.get(action)):
        link = conversation_links.find(db, found)
        return found if link and link.conversation == conversation.conversation else None
    return found


def _only_reads(step: Step | None) -> bool:
    """Whether the call is to a tool that only reads. For a script, its source is searched for the tool's name."""
    if step is None:
        return False
    is_script = "mcp__" in step.subject and not step.call.tool.startswith("mcp")
    return _READING_TOOL.search(step.subject if is_script else step.call.tool) is not None


def settle_as_thought(
    repository: SessionRepository, session: Session, action: int, line: str | None, agent: str | None, at: float | None
) -> Thought | None:
    """Make an ordinary thought of a thinking call that did not reach our store."""
    if (arguments := log_progress.take_undecided(repository.db, session.id, action)) is None:
        return None
    from think_tui.arguments.lenient import read_arguments
    from think_tui.arguments.thought import StagedThought

    try:
        args = read_arguments(StagedThought, arguments, [])
    except Refusal:
        return None
    repository.record(session, CallEnded(action, "thought"))
    args.next_thought_needed = True
    return record_thought(repository, session, args, [], line, at, agent=agent)
