"""The tools that record a thought. They differ only in their arguments and in what they answer."""

from think_tui.arguments.lenient import Arguments, read_arguments, squeeze
from think_tui.arguments.thought import StagedThought, ThoughtArguments
from think_tui.mcp.calls.record_thought import record_thought
from think_tui.mcp.tools.tool import Invocation, Tool
from think_tui.session.records import Thought
from think_tui.text.display import listed, shorten
from think_tui.text.json import Json

HUMAN = "`human` in a reply holds the user's own notes: follow them."
_LISTED_BRANCHES = 20


class BareThought(Arguments):
    thought: str


def _store(call: Invocation, args: ThoughtArguments) -> Thought:
    last = call.session.last_spoken
    if call.join_or_repeat(last) and last:
        call.consult_coach(last, "repeat")
        return last
    thought = record_thought(call.repository, call.session, args, call.warnings, call=call.fingerprint)
    call.consult_coach(thought, "thought")
    return thought


def _sequential(call: Invocation, args: ThoughtArguments) -> Json:
    thought = _store(call, args)
    return {
        "thoughtNumber": thought.number,
        "totalThoughts": thought.total or max(thought.number, call.session.estimate or 0),
        "nextThoughtNeeded": not thought.final,
        "branches": [name[:200] for name in call.session.branch_names(_LISTED_BRANCHES)],
        "thoughtHistoryLength": call.session.spoken,
    }


def _unnumbered(args: BareThought) -> ThoughtArguments:
    """The arguments of `think` as a thought's, with any fields of `sequentialthinking` that the model sent along."""
    return read_arguments(ThoughtArguments, {**args.custom, "thought": args.thought}, [])


def _think(call: Invocation, args: BareThought) -> Json:
    return {"thoughtNumber": _store(call, _unnumbered(args)).number}


def _trace(call: Invocation, args: ThoughtArguments) -> Json:
    return _sequential(call, args) | {"status": "in_progress" if args.next_thought_needed else "complete"}


def _process(call: Invocation, args: StagedThought) -> Json:
    if args.stage:
        stages = call.services.settings.stages
        known = next((stage for stage in stages if squeeze(stage) == squeeze(args.stage)), None)
        if known is None:
            call.warnings.append(f'Stage "{shorten(args.stage, 40)}" is kept, but the stages are {listed(stages, 20)}.')
        args.stage = known or args.stage
    return _sequential(call, args) | ({"stage": args.stage[:200]} if args.stage else {})


def _itself(args: ThoughtArguments) -> ThoughtArguments:
    return args


def _ends_chain(args: ThoughtArguments) -> bool:
    return not args.next_thought_needed


_EXAMPLE = {"thought": "The cache may be cold.", "thoughtNumber": 1, "totalThoughts": 3, "nextThoughtNeeded": True}

SEQUENTIAL_THINKING = Tool(
    "sequentialthinking",
    "Think in steps",
    "Reason through a hard problem, one thought per call, while the user watches. Start at 1. Revise an earlier "
    "thought, branch to try another idea, and set deadEnd when a line fails. End with nextThoughtNeeded false. "
    f"{HUMAN} `coach` holds advice. Pass `session` back when you run several chains.",
    ThoughtArguments,
    _EXAMPLE,
    sets=("core",),
    icon="tree",
    run=_sequential,
    as_thought=_itself,
    is_final=_ends_chain,
    always_load=True,
)
THINK = Tool(
    "think",
    "Think aloud",
    f"Think aloud before you act, or after a surprising result. The user sees it. {HUMAN}",
    BareThought,
    {"thought": "The cache may be cold."},
    sets=("core", "think"),
    icon="tree",
    run=_think,
    as_thought=_unnumbered,
    always_load=True,
)
TRACE = Tool(
    "trace",
    "Trace a line of reasoning",
    f"Reason one numbered thought per call, with revisions and branches. Start at 1, and end with "
    f"nextThoughtNeeded false. {HUMAN}",
    ThoughtArguments,
    _EXAMPLE,
    sets=("methods",),
    icon="tree",
    run=_trace,
    as_thought=_itself,
    is_final=_ends_chain,
    in_envelope=True,
    always_load=True,
)
PROCESS_THOUGHT = Tool(
    "process_thought",
    "Think in stages",
    "Record a thought under a stage ({stages}), with tags, the axioms that it uses and the assumptions that it "
    f"challenges. {HUMAN}",
    StagedThought,
    {"thought": "The cache may be cold.", "thought_number": 1, "total_thoughts": 3, "stage": "Analysis"},
    sets=("stages",),
    icon="tree",
    run=_process,
    as_thought=_itself,
    is_final=_ends_chain,
    always_load=True,
)
