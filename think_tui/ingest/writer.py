"""Writing a log's entries into its session, each once."""

import json
from collections.abc import Sequence
from typing import assert_never

from think_tui.clients.entries import (
    About,
    Call,
    Entry,
    Fork,
    Keyed,
    Marker,
    Moved,
    Plan,
    Result,
    Rewind,
    Text,
    Usage,
    ledger_key,
)
from think_tui.clients.reader import Origin
from think_tui.clients.records import digest
from think_tui.clients.registry import client_logged_as
from think_tui.clients.tools import Edit
from think_tui.coach import rules, work_rules
from think_tui.coach.dead_end_matcher import DeadEndMatcher
from think_tui.coach.review import Review
from think_tui.config.settings import Settings
from think_tui.ingest import advice, call_ends, fitting, gate_refusals, thinking_calls
from think_tui.ingest.fitting import safe
from think_tui.ingest.fork_links import ForkLinks
from think_tui.ingest.worktrees import ConversationPlace
from think_tui.mcp.calls import project_memory
from think_tui.mcp.calls.record_thought import record_advice
from think_tui.session import facts
from think_tui.session.activity import MarkerKind, Notice, Tokens
from think_tui.session.events import Event, Retracted, Rewritten
from think_tui.session.facts import CallEnded, CallStarted
from think_tui.session.placement import next_on_line
from think_tui.session.projection import Session
from think_tui.session.records import Nudge, Thought
from think_tui.snapshots.places import worktrees_with_snapshots
from think_tui.store import conversation_links, lessons, log_progress
from think_tui.store.log_progress import EntryVersion
from think_tui.store.repository import SessionRepository
from think_tui.text.display import mend, shorten
from think_tui.text.secrets import first_text, masked

NO_REASONING = "The client recorded no reasoning text here."
_MARKERS = {
    "interruption": "You interrupted the agent.",
    "compaction": "The client compacted the conversation.",
    "rewind": "You rewound the conversation.",
}
# A model words these anew each time that it runs the same command.
_INCIDENTAL_ARGUMENTS = ("description", "justification", "timeout", "timeout_ms", "yield_time_ms")
# The ledger version of calls and results. Those that store 1 wrote lack it, and are read again for their facts.
_WITH_FACTS = "facts"
_MOST_PLAN_ITEMS = 200
_NAME_CHARS = 200
_CALLS_THAT_MAY_BE_OPEN = 200


class ConversationWriter:
    """Writes one batch of entries. Use it inside one transaction of the repository, and `finish` before that ends.

    `position` is the last thought that this reading of the log has passed on the main line.
    """

    def __init__(
        self,
        repository: SessionRepository,
        settings: Settings,
        session: Session,
        origin: Origin,
        position: int | None,
        is_import: bool,
    ) -> None:
        self.position = position
        self._repository = repository
        self._db = repository.db
        self._settings = settings.coach
        self._session = session
        self._origin = origin
        self._is_import = is_import
        self._ledger = log_progress.VersionCache(self._db, session.id)
        self._matcher = DeadEndMatcher()
        # By the thought, the call and the model that spent them, and the size of their request.
        self._tokens: dict[tuple[int | None, int | None, str | None, int], Tokens] = {}
        self._about = About()
        # By the id of a call in this batch. Its result often gives the same edits again.
        self._edits: dict[int, Sequence[Edit]] = {}
        self._forks = ForkLinks(repository, session)
        self._oldest_open_call = session.last_remark - _CALLS_THAT_MAY_BE_OPEN
        self._place = ConversationPlace(repository, session)

    def write(self, entry: Entry, offset: int) -> None:
        if isinstance(entry, Keyed):
            agent = entry.agent or self._origin.agent
            entry.key, entry.agent = ledger_key(entry.key), agent and mend(agent)[:100]
            entry.record, entry.model = _name(entry.record), _name(entry.model)
        match entry:
            case Text():
                self._text(entry)
            case Call():
                self._call(entry, offset)
            case Result() if entry.is_later_news:
                self._later_news(entry)
            case Result():
                self._result(entry)
            case Marker():
                if self._is_new("marker", entry):
                    self._mark(entry, entry.kind)
            case Rewind():
                self._rewind(entry)
            case Plan():
                if entry.agent is None and self._is_new("plan", entry, digest(entry.items)):
                    self._record(
                        facts.PlanSet([(safe(text, 300), state) for text, state in entry.items[:_MOST_PLAN_ITEMS]])
                    )
            case Usage():
                self._usage(entry, self._tip(entry))
            case About():
                self._about.title = entry.title or self._about.title
                self._about.git_branch = entry.git_branch or self._about.git_branch
            case Fork():
                if self._origin.agent is None:
                    self._forks.take(entry)
            case Moved():
                if self._origin.agent is None:
                    self._place.move_to(mend(entry.directory[:4096]))
            case _:
                assert_never(entry)

    def finish(self) -> None:
        """Store the tokens, fork, title and branch, which nearly every record repeats, once for the batch."""
        self._ledger.flush()
        for (thought, action, model, context), tokens in self._tokens.items():
            self._record(facts.TokensUsed(*tokens, thought=thought, action=action, model=model, context=context))
        self._forks.finish()
        story, about = self._session.story, self._about
        title = about.title and shorten(safe(about.title, 1000), 200)
        git_branch = about.git_branch and shorten(safe(about.git_branch, 1000), 200)
        is_news = (title or story.title, git_branch or story.git_branch) != (story.title, story.git_branch)
        if is_news and self._origin.agent is None:
            self._record(facts.Described(title, git_branch))
        if self._session.directory is None and self._origin.directory:
            self._place.set_directory(self._origin.directory)
        self._read_snapshots()
        self._forks.link_forks()

    def _read_snapshots(self) -> None:
        if worktrees_with_snapshots(self._repository.home, self._session.conversation or ""):
            # Imported late, as many conversations have none.
            from think_tui.ingest.seen_changes import SnapshotReader

            SnapshotReader(self._repository, self._session, self._oldest_open_call).read()

    def _record(self, event: Event) -> int:
        return self._repository.record(self._session, event)

    def _versions(self, kind: str, key: str) -> list[EntryVersion]:
        return self._ledger.versions(f"{kind}/{key}")

    def _remember(self, kind: str, key: str, seen: EntryVersion) -> None:
        self._ledger.remember(f"{kind}/{key}", seen)

    def _is_new(self, kind: str, entry: Keyed, version: str = "") -> bool:
        if any(each.digest == version for each in self._versions(kind, entry.key)):
            return False
        self._remember(kind, entry.key, EntryVersion(version, 0, 0))
        return True

    def _line_of(self, agent: str | None) -> str | None:
        """The name of a subagent's branch. One that began without a label goes on without."""
        if not agent or agent == "subagent":
            return agent
        plain, label = f"subagent {agent}", self._origin.label
        if not label or plain in self._session.branches:
            return plain
        return f"{shorten(safe(label, 1000), 60)} ({plain})"

    def _tip(self, entry: Keyed) -> int | None:
        """Return the thought that the entry follows: the end of its agent's line, unless later ones are stored."""
        session = self._session
        if entry.agent and (own := session.tip(self._line_of(entry.agent))):
            return own
        tip = session.thoughts.get(session.tip(None) or 0)
        if tip is None or entry.at is None or tip.at <= entry.at:
            return session.tip(None)
        if entry.agent is None:
            return self.position
        # A subagent's own log may be read long after its parent's. It forks from where the parent stood then.
        line = filter(None, map(session.thoughts.get, reversed(session.branches[None].thoughts)))
        return next((each.id for each in line if each.at <= entry.at), tip.id)

    def _text(self, entry: Text) -> None:
        if not entry.text.strip() or (entry.kind == "prompt" and gate_refusals.is_ours(entry.text)):
            return
        seen, version = self._versions(entry.kind, entry.key), digest(entry.text)
        if not seen:
            item, seq = self._add_thought(entry)
            self._remember(entry.kind, entry.key, EntryVersion(version, item, seq))
        elif all(each.digest != version for each in seen):
            before = seen[-1]
            seq = self._record(Rewritten(before.item, fitting.thought_text(entry.text)))
            self._remember(entry.kind, entry.key, EntryVersion(version, before.item, seq))
        if seen and entry.agent is None:
            self.position = seen[-1].item if self._comes_later(seen[-1].item) else self.position

    def _comes_later(self, thought_id: int) -> bool:
        """Return whether the thought lies past `position`. A client may write an old record again."""
        thought, passed = self._session.thoughts.get(thought_id), self._session.thoughts.get(self.position or 0)
        if thought and passed:
            return (
                thought.branch is None and (thought.at, thought.id) >= (passed.at, passed.id)
            ) or thought.id == passed.id + 1
        return True

    def _add_thought(self, entry: Text) -> tuple[int, int]:
        session = self._session
        if entry.kind == "prompt":
            # A turn's verdict is settled as the next one begins.
            self._read_snapshots()
            for action in log_progress.undecided(self._db, session.id, entry.agent):
                self._settle_as_thought(action, entry)
        else:
            self._carry_on(entry)
        thought = next_on_line(session, fitting.thought_text(entry.text), entry.kind, self._line_of(entry.agent))
        thought.parent, thought.agent = self._tip(entry), entry.agent
        thought.record, thought.model = entry.record, entry.model
        self._repository.add(session, thought, entry.at)
        seq = session.seq
        self._coach(thought)
        return thought.id, seq

    def _carry_on(self, entry: Text | Call) -> None:
        """Update what the model's next entry settles: stopped calls, the no-reasoning notice, `false_success`."""
        session = self._session
        for action, refused in gate_refusals.left_unanswered(session, entry.at):
            self._record(gate_refusals.ending(action, refused))
        is_reasoning = isinstance(entry, Text) and entry.kind == "native"
        if not session.story.has_reasoning and (is_reasoning or not session.spoken):
            # It is among the first remarks, so the search ends early however many notices follow.
            notices = (each for each in session.remarks.values() if isinstance(each, Notice) and not each.is_gone)
            notice = next((each for each in notices if each.topic == "no_reasoning"), None)
            if is_reasoning:
                if notice:
                    self._record(Retracted(notice.id))
            elif notice is None:
                client = client_logged_as(session.client)
                remedy = client.reasoning_advice() if client else None
                text = f"{NO_REASONING} {remedy or ''}".strip()
                self._repository.add(session, Notice(on=self._tip(entry), text=text, topic="no_reasoning"), entry.at)
        for nudge in session.last(Nudge, 3):
            if nudge.rule == "false_success" and entry.agent is None and nudge.on == session.tip(None):
                self._record(Retracted(nudge.id))

    def _coach(self, thought: Thought) -> None:
        if thought.branch is None:
            self.position = thought.id
        if thought.kind == "prompt":
            return
        elsewhere = project_memory.returns(self._db, self._session, thought)
        review = Review(self._session, thought, self._settings, self._matcher, elsewhere=elsewhere)
        nudges = rules.advise(review, "conversation")
        if thought.kind == "said" and thought.agent is None:
            nudges += filter(None, [work_rules.false_success(self._session, thought, self._settings)])
        record_advice(self._repository, self._session, thought.id, nudges, thought.at)

    def _call(self, entry: Call, offset: int) -> None:
        seen = self._versions("call", entry.key)
        if any(each.digest == _WITH_FACTS for each in seen):
            return
        self._place.learn_from(entry, self._origin.directory_hash)
        is_thinking = thinking_calls.holds_a_thought(entry)
        started = self._start_of(entry, is_thinking)
        if seen:
            started.id = seen[0].item
            self._record(started)
        else:
            self._carry_on(entry)
            started.on = self._tip(entry)
            self._repository.add(self._session, started, entry.at)
            if is_thinking:
                arguments = masked(entry.arguments)
                log_progress.keep_undecided(self._db, self._session.id, started.id, entry.agent, arguments)
        self._edits[started.id] = entry.edits
        self._remember("call", entry.key, EntryVersion(_WITH_FACTS, started.id, offset))

    def _start_of(self, entry: Call, is_thinking: bool) -> CallStarted:
        essential = {name: value for name, value in entry.arguments.items() if name not in _INCIDENTAL_ARGUMENTS}
        diffs, files = fitting.diffs_and_files(entry.edits)
        is_elsewhere = entry.kind == "command" and entry.directory != self._session.directory
        return CallStarted(
            tool=shorten(entry.tool, 100),
            call_id=safe(entry.call_id, fitting.CALL_ID_CHARS),
            kind="plan" if entry.is_dialog else entry.kind,
            subject="" if is_thinking else safe(entry.subject or _first_text(entry), fitting.COMMAND_CHARS),
            digest=digest([entry.tool, entry.subject, None if entry.kind == "command" else essential]),
            diffs=diffs,
            files=files,
            record=entry.record,
            model=entry.model,
            directory=safe(entry.directory, 1000) if is_elsewhere and entry.directory else None,
        )

    def _result(self, entry: Result) -> None:
        calls, seen = self._versions("call", entry.key), self._versions("result", entry.key)
        if not calls or any(each.digest == _WITH_FACTS for each in seen):
            return
        session, action = self._session, calls[0].item
        self._remember("result", entry.key, EntryVersion(_WITH_FACTS, action, 0))
        step = session.story.steps.get(action)
        if stopped := gate_refusals.read(entry, session.story):
            log_progress.take_undecided(self._db, session.id, action)
            self._record(gate_refusals.ending(action, stopped))
            return
        may_be_thinking = step is None or step.kind == "other"
        if may_be_thinking and not seen and self._went_to_a_thinking_server(action, entry):
            return
        # Store 1 recorded whether this was a thinking call, which the result alone does not show.
        is_settled = seen and (step is None or step.call.link or step.call.is_gone)
        if entry.edits and entry.edits == self._edits.get(action):
            entry.edits = ()
        if not is_settled:
            self._record(call_ends.end_of(action, entry, step))
        if step:
            nudges = work_rules.on_call(session, step, self._settings)
            nudges = [each for each in nudges if not (seen and each.rule == "loop")]
            record_advice(self._repository, session, step.call.on, nudges, entry.at)
            # An import tells the model nothing.
            if not (self._is_import or self._forks.is_copied(step.call.at)):
                advice.queue(self._db, session, step, entry, self._settings)

    def _later_news(self, entry: Result) -> None:
        calls = self._versions("call", entry.key)
        step = self._session.story.steps.get(calls[0].item) if calls else None
        if not (step and step.is_shell and step.is_backgrounded):
            return
        if self._is_new("news", entry, digest([entry.exit_code, entry.output])):
            news = call_ends.with_what_was_known(entry, step, self._session.evidence(step).output)
            self._record(call_ends.end_of(step.call.id, news, step))

    def _went_to_a_thinking_server(self, action: int, entry: Result) -> bool:
        if linked := thinking_calls.linked_session(self._db, self._session, action, entry.output):
            log_progress.take_undecided(self._db, self._session.id, action)
            if self._forks.belongs_to_parent(linked, self._session.remarks.get(action)):
                self._record(CallEnded(action, "done"))
                return True
            link = conversation_links.Link(linked, self._session.conversation or "", entry.agent, True)
            conversation_links.put(self._db, link)
            self._record(CallEnded(action, "done", link=linked))
            return True
        return self._settle_as_thought(action, entry)

    def _settle_as_thought(self, action: int, entry: Keyed) -> bool:
        line = self._line_of(entry.agent)
        thought = thinking_calls.settle_as_thought(self._repository, self._session, action, line, entry.agent, entry.at)
        if thought:
            self._coach(thought)
        return thought is not None

    def _mark(self, entry: Keyed, kind: MarkerKind, first: int | None = None) -> None:
        notice = Notice(on=self._tip(entry), text=_MARKERS[kind], marker=kind, first=first)
        self._repository.add(self._session, notice, entry.at)
        if kind == "compaction":
            lessons.set_forgotten(self._db, self._session.id, entry.agent, notice.at)

    def _rewind(self, entry: Rewind) -> None:
        if entry.agent or not self._is_new("rewind", entry):
            return
        story = self._session.story
        if entry.first is not None:
            keys = [
                ("prompt", entry.first),
                ("native", f"{entry.first}/0"),
                ("said", entry.first),
                ("native", entry.first),
            ]
            first = next((seen.item for kind, key in keys for seen in self._versions(kind, ledger_key(key))), None)
        elif entry.is_cut_out:
            prompts = (turn.prompt for turn in story.turns if turn.prompt and not turn.is_rewound)
            later = (each for each in prompts if each.id > (self.position or 0) and each.at <= (entry.at or 0))
            first = next((each.id for each in later), None)
        else:
            passed = story.turns[: story.turns.index(story.turn_of(self._tip(entry) or 0)) + 1]
            standing = [turn.prompt.id for turn in passed if turn.prompt and not turn.is_rewound]
            first = next(iter(standing[-entry.turns :]), None) if entry.turns > 0 else None
        before = self._session.thoughts.get(first or 0)
        self._mark(entry, "rewind", first)
        self.position = before.parent if before else self.position

    def _usage(self, entry: Usage, thought: int | None) -> None:
        """Add the tokens that were not counted before to that thought's last call, or else to the thought."""
        given = (entry.input, entry.output, entry.cached, entry.cache_writes, entry.hour_cache_writes)
        tokens = Tokens._make(min(max(each, 0), 10**9) for each in given)
        # Store 2 knew only the first three figures, and its versions must still match.
        seen, version = self._versions("usage", entry.key), f"{tokens.input},{tokens.output},{tokens.cached}"
        if any(each.digest == version for each in seen):
            return
        self._remember("usage", entry.key, EntryVersion(version, 0, len(seen), json.dumps(tokens)))
        more = tokens.minus(Tokens(*json.loads(seen[-1].figures))) if seen else tokens
        call = self._session.last_call_on(thought) if thought else None
        context = 0 if entry.is_total else tokens.input
        spender = (None, call.id, entry.model, context) if call else (thought, None, entry.model, context)
        self._tokens[spender] = more.plus(self._tokens.get(spender))


def _name(given: str | None) -> str | None:
    """Return a record's or a model's name as it can be stored."""
    return mend(given[:_NAME_CHARS]) if given else None


def _first_text(call: Call) -> str:
    """Return the subject of a call whose tool the reader does not know."""
    return shorten(safe(first_text(call.arguments), 1000), 200) if call.kind == "other" else ""
