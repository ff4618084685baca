"""The tools that challenge thoughts: extensions, critiques and the audit."""

from typing import Annotated, Literal

from think_tui.arguments.lenient import INTEGER, Arguments, list_of
from think_tui.coach import dead_ends
from think_tui.mcp.tools.tool import Invocation, Tool
from think_tui.session.audit import audit, failed_steps
from think_tui.session.placement import find
from think_tui.session.records import Audit, Extension
from think_tui.text.json import Json


class ExtensionArguments(Arguments):
    target_thought_number: int
    extension_type: Literal[
        "critique",
        "elaboration",
        "correction",
        "alternative_scenario",
        "assumption_testing",
        "innovation",
        "optimization",
        "polish",
    ]
    content: str
    impact_on_final_result: Literal["low", "medium", "high", "blocker"] | None = None


class Criticism(Arguments):
    criticism: str


class AuditArguments(Arguments):
    winning_path: Annotated[list[int], list_of(INTEGER, commas=True)]
    summary: str
    verdict: Literal["ready", "needs_more_work"]
    constraint_check: str | None = None
    potential_flaws: str | None = None


def _attach(call: Invocation, on: int | None, extension_type: str, text: str, impact: str | None = None) -> Json:
    number = call.session.thoughts[on].number if on else None
    if not call.join_or_repeat():
        extension = Extension(on=on, target=number, type=extension_type, text=text, impact=impact)
        call.repository.add(call.session, extension, call=call.fingerprint)
    return {"targetThoughtNumber": number, "extensionType": extension_type}


def _extend(call: Invocation, args: ExtensionArguments) -> Json:
    on = find(call.session, args.target_thought_number, call.session.last_id, "targetThoughtNumber", call.warnings)
    return _attach(call, on, args.extension_type, args.content, args.impact_on_final_result)


def _criticize(call: Invocation, args: Criticism) -> Json:
    if not call.session.last_id:
        call.warnings.append("There are no thoughts yet; stored without a link to one.")
    return _attach(call, call.session.last_id or None, "critique", args.criticism)


def _consolidate(call: Invocation, args: AuditArguments) -> Json:
    session, repository = call.session, call.repository
    found = audit(session, args.winning_path)
    if any(queued.message["kind"] != "answer" for queued in call.queued_notes):
        found.blockers.append("The user has just written to you: deal with `human` in this reply first.")
    if call.paused:
        found.blockers.append("The user has paused the session.")
    passed = args.verdict == "ready" and not found.blockers
    call.join()
    record = Audit(
        on=max((each.id for each in found.path), default=None),
        path=[each.id for each in found.path],
        summary=args.summary,
        verdict=args.verdict,
        passed=passed,
        blockers=found.blockers,
        warnings=found.warnings,
        constraint_check=args.constraint_check,
        potential_flaws=args.potential_flaws,
    )
    repository.add(session, record, call=call.fingerprint)
    failed = [each for each in failed_steps(found.path) if each not in session.dead]
    # With its last number mistyped, the path would end on a thought that was never meant.
    ends_as_meant = bool(found.path) and found.path[-1].number in args.winning_path[-1:]
    if args.verdict == "needs_more_work" and failed and ends_as_meant:
        repository.add(session, dead_ends.covering(session, sorted(failed), args.summary, "audit"))
    return {"canProceed": passed, "blockers": found.blockers, "warnings": found.warnings}


EXTEND_THOUGHT = Tool(
    "extend_thought",
    "Extend a thought",
    "Critique, correct or deepen an earlier thought without advancing the count. A high or blocker critique must be "
    "revised or corrected before the audit passes.",
    ExtensionArguments,
    {"targetThoughtNumber": 2, "extensionType": "critique", "content": "One replica is a thin sample."},
    sets=("core",),
    icon="check",
    run=_extend,
    refers_to=lambda args: args.target_thought_number,
    effect="changes",
    always_load=True,
)
CRITICIZE = Tool(
    "criticize",
    "Criticize the latest thought",
    "Say what may be wrong with your latest thought or plan: a gap, a risk, an assumption that you did not test.",
    Criticism,
    {"criticism": "One replica is a thin sample."},
    sets=("advanced",),
    icon="check",
    run=_criticize,
    effect="changes",
)
CONSOLIDATE_AND_VERIFY = Tool(
    "consolidate_and_verify",
    "Audit the winning path",
    "Audit the thoughts that lead to your answer, by number, before you act. Go on only if canProceed. "
    "needs_more_work records a dead end.",
    AuditArguments,
    {"winningPath": [1, 2, 4], "summary": "Add a partial index.", "verdict": "ready"},
    sets=("core",),
    icon="check",
    conclude=_consolidate,
    refers_to=lambda args: max(args.winning_path, default=None),
    is_final=lambda args: args.verdict == "ready",
    effect="changes",
    always_load=True,
)
