"""Writing a transcript's entries into its session, each once."""

import re

from think_tui.calls.record_thought import record_advice, record_thought
from think_tui.clients.records import Entry, digest
from think_tui.coach import rules
from think_tui.config.settings import Settings
from think_tui.errors import Refusal
from think_tui.session.placement import next_on_line
from think_tui.session.projection import Session
from think_tui.session.records import Json, Notice, Thought, ToolCall
from think_tui.store import conversation_links, log_progress, session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.display import mend, shorten, strings_in
from think_tui.text.limits import TEXT_BYTES

NO_REASONING = (
    "The client recorded no reasoning text here: the model did not think, or the client keeps it hidden. "
    "Shown instead is what the model said and did."
)
_THINKING_TOOL = re.compile(r"(?:^|[_/.-])(?:sequential[_-]?thinking|think|trace|process_thought)$", re.IGNORECASE)
_OUR_OTHER_TOOLS = re.compile(
    r"(?:^|[_/.-])(?:extend_thought|consolidate_and_verify|recall_thought|ask_human|(?:reset|export)_session|criticize"
    r"|plan|search|generate_summary|clear_history|model|pattern|paradigm|debug|council|decide|reflect|hypothesis|debate"
    r"|map)$"
)
_SESSION_ID = re.compile(r'"session\\?"\s*:\s*\\?"([\w-]{1,64})\\?"')
_TELLING_ARGUMENTS = ("command", "cmd", "file_path", "absolute_path", "path", "pattern", "query", "url", "description")
# A model words these anew each time that it runs the same command.
_INCIDENTAL_ARGUMENTS = ("description", "justification", "timeout", "timeout_ms", "yield_time_ms")


class ConversationWriter:
    """Use inside one transaction of the library."""

    def __init__(self, library: SessionRepository, settings: Settings, session: Session) -> None:
        self._library = library
        self._db = library.db
        self._settings = settings
        self._session = session

    def write(self, entry: Entry) -> None:
        entry = entry._replace(key=mend(entry.key)[:300], agent=entry.agent and mend(entry.agent)[:100])
        if entry.kind == "result":
            self._result(entry)
            return
        if entry.kind != "call" and not entry.text.strip():
            return
        key = f"{entry.kind}/{entry.key}"
        seen = log_progress.versions(self._db, self._session.id, key)
        version = "" if entry.kind == "call" else digest(entry.text)
        if any(each.digest == version for each in seen):
            return
        if entry.kind == "call":
            item, seq = self._call(entry), 0
        elif entry.kind == "notice":
            item, seq = self._library.add(self._session, Notice, entry.at, text=entry.text).id, 0
        elif seen:
            item, seq = seen[-1].item, self._rewrite(seen[-1], _within_limit(entry.text))
        else:
            item, seq = self._node(entry)
        log_progress.remember(self._db, self._session.id, key, log_progress.Seen(version, item, seq))

    def _rewrite(self, before: log_progress.Seen, text: str) -> int:
        thought = self._session.thoughts.get(before.item)
        data = {"id": before.item, "number": thought and thought.number, "text": text, "replaces": before.seq}
        return self._library.record(self._session, "rewrite", data)

    def _line(self, agent: str | None) -> Json:
        """Where that agent's next node goes. A subagent's branch forks from where the main line stands."""
        branch = f"subagent {agent}" if agent and agent != "subagent" else agent
        is_new = branch is not None and branch not in self._session.branches
        return {"branch": branch, "parent": self._session.tip(None if is_new else branch), "agent": agent}

    def _node(self, entry: Entry) -> tuple[int, int]:
        assert entry.kind in ("prompt", "native", "said")
        if entry.kind == "prompt":
            for action in log_progress.undecided(self._db, self._session.id, entry.agent):
                self._settle_as_thought(action, entry)
        elif entry.kind == "said":
            self._explain_missing_reasoning(entry)
        fields = next_on_line(self._session, _within_limit(entry.text), entry.kind) | self._line(entry.agent)
        thought = self._library.add_thought(self._session, fields, entry.at)
        seq = self._session.seq
        if entry.kind == "native":
            self._coach(thought)
        return thought.id, seq

    def _explain_missing_reasoning(self, entry: Entry) -> None:
        if not self._session.steps and not any(each.text == NO_REASONING for each in self._session.all(Notice)):
            self._library.add(self._session, Notice, entry.at, text=NO_REASONING)

    def _coach(self, thought: Thought) -> None:
        advice = rules.advise(rules.Review(self._session, thought, self._settings.coach), rules.FOR_CONVERSATIONS)
        record_advice(self._library, self._session, thought.id, advice, thought.at)

    def _call(self, entry: Entry) -> int:
        self._explain_missing_reasoning(entry)
        arguments = entry.arguments or {}
        is_thinking = "thought" in arguments and (_THINKING_TOOL.search(entry.text) or entry.text.startswith("mcp"))
        essential = {name: value for name, value in arguments.items() if name not in _INCIDENTAL_ARGUMENTS}
        action = self._library.add(
            self._session,
            ToolCall,
            entry.at,
            on=self._line(entry.agent)["parent"],
            tool=shorten(entry.text, 100),
            text="" if is_thinking else _gist_of(arguments),
            digest=digest([entry.text, essential]),
        )
        if is_thinking:
            log_progress.keep_undecided(self._db, self._session.id, action.id, entry.agent, arguments)
        return action.id

    def _result(self, entry: Entry) -> None:
        calls = log_progress.versions(self._db, self._session.id, f"call/{entry.key}")
        if not calls or log_progress.versions(self._db, self._session.id, f"result/{entry.key}"):
            return
        action_id = calls[0].item
        log_progress.remember(self._db, self._session.id, f"result/{entry.key}", log_progress.Seen("", action_id, 0))
        action = self._session.remarks.get(action_id)
        tool = action.tool if isinstance(action, ToolCall) else ""
        may_be_ours = action_id in log_progress.undecided(
            self._db, self._session.id, entry.agent
        ) or _OUR_OTHER_TOOLS.search(tool)
        if may_be_ours and (linked := self._linked_session(entry.text)):
            log_progress.take_undecided(self._db, self._session.id, action_id)
            conversation_links.put(
                self._db, conversation_links.Link(linked, self._session.conversation or "", entry.agent, True)
            )
            self._library.record(
                self._session, "update", {"id": action_id, "state": "done", "link": linked, "text": ""}
            )
        elif not self._settle_as_thought(action_id, entry):
            outcome = {"state": "failed", "result": shorten(entry.text, 300)} if entry.failed else {"state": "done"}
            self._library.record(self._session, "update", {"id": action_id, **outcome})
            if entry.failed and isinstance(action, ToolCall):
                advice = rules.failing_again(self._session, action, self._settings.coach)
                record_advice(self._library, self._session, action.on, [advice] if advice else [], entry.at)

    def _linked_session(self, result: str) -> str | None:
        """A deleted session counts too, or following would bring its thoughts back."""
        known = [each for each in _SESSION_ID.findall(_outer_keys(result)) if session_list.is_taken(self._db, each)]
        return next((each for each in known if each != self._session.id), None)

    def _settle_as_thought(self, action_id: int, entry: Entry) -> bool:
        """Make an ordinary thought of a thinking call that did not reach our store."""
        if (arguments := log_progress.take_undecided(self._db, self._session.id, action_id)) is None:
            return False
        from think_tui.arguments.lenient import read_arguments
        from think_tui.arguments.thought import StagedThought

        try:
            args = read_arguments(StagedThought, arguments, [])
        except Refusal:
            return False
        self._library.record(self._session, "update", {"id": action_id, "state": "thought"})
        line = self._line(entry.agent)["branch"]
        args.next_thought_needed = True
        self._coach(record_thought(self._library, self._session, args, [], line, entry.at, agent=entry.agent))
        return True


def _outer_keys(result: str) -> str:
    """A reply without its lists, where `human` and `matches` name other sessions."""
    return re.sub(r'"(?:human|matches)\\?"\s*:\s*\[.*?\}\s*\]', "", result[:TEXT_BYTES], flags=re.DOTALL)


def _within_limit(text: str) -> str:
    encoded = mend(text).encode()
    if len(encoded) <= TEXT_BYTES:
        return mend(text)
    return encoded[: TEXT_BYTES - 100].decode(errors="ignore") + "\n\n[Cut at the limit of 256 KiB.]"


def _gist_of(arguments: Json) -> str:
    value = next((arguments[name] for name in _TELLING_ARGUMENTS if arguments.get(name)), None)
    if isinstance(value, list):
        runs_shell = len(value) == 3 and value[1] in ("-lc", "-c")
        value = " ".join(map(str, value[2:] if runs_shell else value))
    text = str(value or next(iter(strings_in(arguments)), ""))
    return shorten(", ".join(re.findall(r"^\*\*\* \w+ File: (.+)", text, re.MULTILINE)) or text, 200)
