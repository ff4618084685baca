"""A session as a trajectory in the Agent Trajectory Interchange Format. docs/formats.md gives the shape."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from think_tui.export import atif_steps as steps
from think_tui.export.atif_steps import known, new_step, observe, ours
from think_tui.export.material import Material
from think_tui.session.activity import Notice, ToolCall
from think_tui.session.links import calls_that_wrote
from think_tui.session.marks import Target
from think_tui.session.projection import Session
from think_tui.session.receipts import stops_told_by_calls
from think_tui.session.records import DeadEnd, Note, Nudge, Remark, Thought
from think_tui.session.turns import Step
from think_tui.session.winning_path import conclusion, winning_path
from think_tui.text.json import Json
from think_tui.version import __version__

SCHEMA = "ATIF-v1.7"
_REFERENCES = "subagent_trajectory_ref"
_NOTES = "Written by think-tui, which keeps a call's subject and telling output, not its whole arguments and result."


def trajectory(material: Material) -> Json:
    session, choices = material.session, material.choices
    document = _DocumentBuilder(material).of(session, material.thoughts, choices.scope == "session")
    document["notes"] = _NOTES
    document["extra"]["think_tui"] |= known(scope=choices.scope, winning=choices.winning, exporter=__version__)
    document["final_metrics"] = {"total_steps": len(document["steps"])}
    # Tokens are counted for the whole conversation, so a part of it has no figure.
    if (tokens := session.story.tokens) and choices.scope == "session" and not choices.winning:
        document["final_metrics"] |= {
            "total_prompt_tokens": tokens.input,
            "total_completion_tokens": tokens.output,
            "total_cached_tokens": tokens.cached,
        }
    return document


@dataclass
class _AgentRows:
    """One agent's thoughts in reading order, with remarks and subagents by the id of the thought before, or 0."""

    thoughts: list[Thought] = field(default_factory=list)
    remarks: dict[int, list[Remark]] = field(default_factory=lambda: defaultdict(list))
    subagents: dict[int, list[tuple[Thought, Json]]] = field(default_factory=lambda: defaultdict(list))


class _DocumentBuilder:
    """Builds the trajectories of one document, and keeps their call ids unique."""

    def __init__(self, material: Material) -> None:
        self.material = material
        self._call_ids: dict[str, int] = {}
        self._embedded: set[str] = {material.session.id}
        choices = material.choices
        # Phoenix refuses a trajectory whose id it has, so each part of a session has its own.
        part = "" if choices.scope == "session" else f"-{choices.scope}-{material.thoughts[0].id}"
        self.suffix = part + ("-winning" if choices.winning else "")

    def of(self, session: Session, thoughts: Sequence[Thought], is_whole: bool) -> Json:
        lines = self._lines(session, self._chosen(session, thoughts), is_whole)
        root = lines.pop(None) if None in lines else lines.pop(next(iter(lines)))
        main = {each.id for each in root.thoughts}
        for agent, line in lines.items():
            first = line.thoughts[0]
            child = _TrajectoryBuilder(self, session, line).document(
                f"{session.id}/{agent}", kind="subagent", agent=agent
            )
            fork = first.parent if first.parent in main else max((each for each in main if each < first.id), default=0)
            root.subagents[fork or 0].append((first, child))
        return _TrajectoryBuilder(self, session, root).document(
            session.id,
            kind="conversation" if session.conversation else "thinking",
            title=session.title,
            status=session.status(self.material.now),
            conversation=session.conversation,
            directory=session.directory,
            git_branch=session.story.git_branch,
            plan=is_whole and [each._asdict() for each in session.story.plan],
            conclusion=is_whole and conclusion(session),
        )

    def _chosen(self, session: Session, thoughts: Sequence[Thought]) -> list[Thought]:
        """The thoughts to export, in order. `--winning` drops rewound turns, or all that is off the winning path."""
        ids = {each.id for each in thoughts}
        if session.conversation:
            thoughts = [each for turn in session.story.turns for each in turn.thoughts]
            if self.material.choices.winning:
                ids -= {each for end in session.all(DeadEnd) if end.source == "rewind" for each in end.thoughts}
        elif self.material.choices.winning:
            ids &= {each.id for each in winning_path(session)}
        return [each for each in thoughts if each.id in ids]

    def _lines(self, session: Session, thoughts: Sequence[Thought], is_whole: bool) -> dict[str | None, _AgentRows]:
        lines: dict[str | None, _AgentRows] = defaultdict(_AgentRows)
        if is_whole or not thoughts:
            lines[None] = _AgentRows()
        for thought in thoughts:
            lines[thought.agent].thoughts.append(thought)
        places = {each.id: place for place, each in enumerate(thoughts)} | ({0: -1} if is_whole else {})
        ids = {agent: sorted(each.id for each in line.thoughts) for agent, line in lines.items()}
        told_by_calls = stops_told_by_calls(session)
        for remark in session.remarks.values():
            is_general = is_whole and isinstance(remark, Note) and remark.on is None
            if not (remark.anchor in places or is_general) or remark.id in told_by_calls:
                continue
            if not self._is_wanted(session, remark):
                continue
            slot = 0 if is_general else remark.anchor
            agent = session.thoughts[slot].agent if slot else None
            # A remark may be made long after its thought, and stands where it was made so that time runs forward.
            if not isinstance(remark, ToolCall | Notice | Nudge) and (count := bisect_right(ids[agent], remark.after)):
                slot = max(slot, ids[agent][count - 1], key=places.__getitem__)
            lines[agent].remarks[slot].append(remark)
        return lines

    def _is_wanted(self, session: Session, remark: Remark) -> bool:
        choices = self.material.choices
        if remark.is_gone:
            return False
        if isinstance(remark, DeadEnd):
            return remark.source == "model" and not choices.winning
        if isinstance(remark, Note):
            if choices.winning:
                return remark.state != "private" and remark.on not in session.dead
            return choices.with_private or remark.state != "private"
        step = session.story.steps.get(remark.id)
        # `--winning` also drops refused calls and undone edits.
        return not (choices.winning and step and (step.call.state == "refused" or step.undoes or step.undone_by))

    def unique(self, call_id: str) -> str:
        """The call id, numbered if it is taken already: the calls of one script share an id."""
        name = call_id
        while name in self._call_ids:
            self._call_ids[call_id] += 1
            name = f"{call_id}#{self._call_ids[call_id]}"
        self._call_ids[name] = 1
        return name

    def thinking_of(self, call: ToolCall) -> Json | None:
        """The trajectory of the thinking session that a call wrote to. Only the first such call gets it."""
        if (linked := self.material.linked.get(call.link or "")) is None or linked.id in self._embedded:
            return None
        self._embedded.add(linked.id)
        thoughts = list(linked.thoughts.values())
        if self.material.choices.scope == "session":
            return self.of(linked, thoughts, is_whole=True)
        calls = [each for each in self.material.session.all(ToolCall) if each.link == linked.id]
        writers, shown = calls_that_wrote(linked, calls), {each.id for each in self.material.thoughts}
        thoughts = [each for each in thoughts if writers[each.id].anchor in shown]
        return self.of(linked, thoughts, is_whole=False) if thoughts else None


class _TrajectoryBuilder:
    """Builds the trajectory of one agent."""

    def __init__(self, export: _DocumentBuilder, session: Session, line: _AgentRows) -> None:
        self._export, self._session, self._line = export, session, line
        self._choices = export.material.choices
        self._steps: list[Json] = []
        self._step_of: dict[int | None, int] = {}
        self._children: list[Json] = []

    def document(self, name: str, **about: object) -> Json:
        self._follow(0)
        # Phoenix joins a prompt that got no reply to the next prompt.
        for thought in self._line.thoughts:
            # A conversation's dead end leaves the winning export, but what its calls did to the files still stands.
            if self._choices.winning and thought.id in self._session.dead and thought.kind != "prompt":
                self._follow(thought.id)
            else:
                self._follow(thought.id, self._add_thought(thought))
        if not self._steps:
            # Phoenix refuses a trajectory with no steps.
            self._add(new_step("system", self._session.created, "Nothing is recorded here.", kind="empty"))
        return known(
            schema_version=SCHEMA,
            session_id=self._export.material.session.id,
            trajectory_id=name + self._export.suffix,
            agent={"name": self._session.client.strip() or "unknown", "version": "unknown"},
            extra=ours(**about),
            steps=self._steps,
            subagent_trajectories=self._children,
        )

    def _add(self, step: Json, target: Target | None = None) -> Json:
        self._steps.append(step)
        step["step_id"] = len(self._steps)
        step["extra"]["think_tui"] |= known(mark=target and self._mark(target))
        return step

    def _mark(self, *targets: Target) -> str | None:
        marks = self._session.marks if self._choices.with_private else {}
        return next((marks[each].kind for each in targets if each in marks), None)

    def _add_thought(self, thought: Thought) -> Json:
        step = self._add(steps.thought_step(self._session, thought), Target("thought", thought.id))
        step["extra"]["think_tui"] |= known(
            parent_step=not self._session.conversation and self._step_of.get(thought.parent),
            revises_step=self._step_of.get(thought.revises),
            branch_mark=self._mark(Target("branch", thought.id)),
        )
        self._step_of[thought.id] = step["step_id"]
        if thought.kind == "card":
            call_id = self._export.unique(f"card-{thought.id}")
            call = {"tool_call_id": call_id, "function_name": thought.tool or "card", "arguments": thought.card or {}}
            step["tool_calls"] = [call]
        return step

    def _follow(self, thought_id: int, own: Json | None = None) -> None:
        """Add what follows a thought. Its calls, even of several responses, join its step if that is the last."""
        session, holder = self._session, own if own and own["source"] == "agent" else None
        delegations: list[tuple[Step, Json, str]] = []
        for remark in self._line.remarks.get(thought_id, ()):
            target, on_step = Target("remark", remark.id), self._step_of.get(remark.on)
            if isinstance(remark, ToolCall):
                if holder is None or holder is not self._steps[-1]:
                    holder = self._add(new_step("agent", remark.at, "", kind="calls"))
                step = session.story.steps[remark.id]
                call_id = self._add_call(holder, step)
                delegations += [(step, holder, call_id)] if step.kind == "agent" else []
            elif isinstance(remark, Nudge):
                if own:
                    nudge = known(rule=remark.rule, text=remark.text, mark=self._mark(target))
                    own["extra"]["think_tui"].setdefault("nudges", []).append(nudge)
            elif isinstance(remark, Note):
                self._add(steps.note_step(session, remark, on_step, self._export.material.session), target)
            elif isinstance(remark, Notice):
                first_step = self._step_of.get(remark.first)
                self._add(steps.notice_step(session, remark, first_step), target)
            else:
                self._add(steps.remark_step(remark, on_step), target)
        for first, child in self._line.subagents.get(thought_id, ()):
            self._add_subagent(first, child, list(_running_at(first.at, delegations)))

    def _add_call(self, holder: Json, step: Step) -> str:
        call = step.call
        call_id = self._export.unique(step.call_id or f"call-{call.id}")
        mark = self._mark(Target("remark", call.id), Target("struggle", call.id), Target("reads", call.id))
        holder.setdefault("tool_calls", []).append(steps.tool_call(self._session, step, call_id, mark))
        if result := steps.result_of(self._session, step, call_id):
            thinking = self._export.thinking_of(call)
            observe(holder, result | (self._embed(thinking) if thinking else {}))
        return call_id

    def _add_subagent(self, first: Thought, child: Json, callers: Sequence[tuple[Json, str]]) -> None:
        """Embed a subagent under the one call that can have started it, or else under a step of its own."""
        if len(callers) != 1:
            step = new_step("system", first.at, f"Subagent {first.agent} began.", kind="subagent")
            observe(self._add(step), self._embed(child))
            return
        holder, call_id = callers[0]
        results = holder.get("observation", {}).get("results", ())
        if (result := next((each for each in results if each["source_call_id"] == call_id), None)) is None:
            observe(holder, result := {"source_call_id": call_id})
        result.setdefault(_REFERENCES, []).extend(self._embed(child)[_REFERENCES])

    def _embed(self, child: Json) -> Json:
        self._children.append(child)
        return {_REFERENCES: [{"trajectory_id": child["trajectory_id"]}]}


def _running_at(at: float, delegations: Sequence[tuple[Step, Json, str]]) -> Iterator[tuple[Json, str]]:
    for step, holder, call_id in delegations:
        has_ended = step.seconds is not None and not step.is_backgrounded and step.call.at + step.seconds < at
        if step.call.at <= at and not has_ended and step.call.state != "refused":
            yield holder, call_id
