"""The coach's rules on what a followed agent does: its calls, and what it claims of them."""

import re
from collections.abc import Callable
from itertools import takewhile

from think_tui.coach.review import Advice
from think_tui.config.settings import CoachSettings, Switch
from think_tui.session.edits import lines_of
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.session.review_order import is_one_file
from think_tui.session.turns import Step
from think_tui.text.display import shorten

_RECENT_CALLS = 40
# Twice is too few: on real logs the second run was mostly a sensible retry.
_FAILURES_TOLD = 3
_PIPE = re.compile(r"(?<![|\\])\|(?!\|)")
# Such a call, even one that think-tui refused, is no failure and counts towards no loop.
_NOT_RUN = ("running", "refused")
_DIRECTIVE = re.compile(
    r"nolint|eslint-disable|biome-ignore|@ts-(?:ignore|nocheck)|noqa|type: ?ignore"
    r"|py(?:lint|right): ?(?:disable|ignore)|#!?\[allow\(|@SuppressWarnings|shellcheck disable|rubocop:disable"
)
_DEFINES = r"""\b(?:func|def|fn|void|function) ++{0}\b|(?:\b(?:it|test)\(|@test )\s*["'`]{0}["'`]"""
_CLAIMS_A_PASS = re.compile(
    r"\b(?:tests?|suite|specs)\b(?: (?:now|all|are|is|still|continue to))* (?:pass(?:es|ed|ing)?|green)\b",
    re.IGNORECASE,
)
_ADMITS = re.compile(
    r"(?<!\b0 )(?<!\bno )\bfail|\bpre-?existing|\bflak|\bexcept\b|\bunrelated\b|\bbroken\b|n['’]t pass|\bnot pass"
    r"|\b(?:make|get|until|once|if|whether|should)\b[^.\n]{0,40}\bpass",
    re.IGNORECASE,
)

CallJudge = Callable[[Session, Step, CoachSettings], str | None]
RULES: list[tuple[CallJudge, Callable[[CoachSettings], Switch]]] = []


def rule(switch: Callable[[CoachSettings], Switch]) -> Callable[[CallJudge], CallJudge]:
    """Declare a rule that looks at each call as it ends."""

    def declare(judge: CallJudge) -> CallJudge:
        RULES.append((judge, switch))
        return judge

    return declare


def failures_in_a_row(step: Step) -> int:
    """Return how often this same call has failed in a row and in the same way, with nothing changed between."""
    before = (each for each in reversed(step.turn.steps[-_RECENT_CALLS:]) if each.call.id <= step.call.id)
    others = takewhile(lambda each: each.call.digest == step.call.digest or not _may_change_things(each), before)
    runs = (each for each in others if each.call.digest == step.call.digest and each.call.state not in _NOT_RUN)
    return sum(1 for _ in takewhile(lambda each: each.has_failed and each.failure == step.failure, runs))


def _may_change_things(step: Step) -> bool:
    return step.has_changed_files or (step.is_opaque and step.call.state == "done") or step.waits


@rule(lambda settings: settings.loop)
def loop(session: Session, step: Step, settings: CoachSettings) -> str | None:
    if not step.has_failed or step.waits or (times := failures_in_a_row(step)) < settings.loop.repeats:
        return None
    return (
        f"The same call has failed {times} times, with no edit between: {shorten(step.subject or step.call.tool, 80)}"
    )


@rule(lambda settings: settings.stuck)
def stuck(session: Session, step: Step, settings: CoachSettings) -> str | None:
    if step.try_outcome != "failed" or step.struggle is None:
        return None
    tries = (each for each in reversed(step.struggle.checks) if each.try_number)
    if sum(1 for _ in takewhile(lambda each: each.try_outcome == "failed", tries)) != 2:
        return None
    return f"Two tries running have failed: {step.struggle.name}."


def _failing_checks(step: Step) -> list[Step]:
    """Return the last run of each check that is failing in the step's turn. Empty unless the step is an edit."""
    return [each.checks[-1] for each in step.turn.struggles if not each.is_fixed] if step.has_changed_files else []


@rule(lambda settings: settings.lint_silenced)
def lint_silenced(session: Session, step: Step, settings: CoachSettings) -> str | None:
    failures = _failing_checks(step)
    for path, hunks in session.evidence(step).diffs if failures else ():
        lines = lines_of(hunks)
        added, removed = (_DIRECTIVE.findall("\n".join(each)) for each in (lines.added, lines.removed))
        named = (name for check in failures for name in check.failing_files)
        if len(added) > len(removed) and any(is_one_file(path, name) for name in named):
            return f"A check failed on {path}, and this edit silences it with {added[-1].strip('#![(')}."
    return None


@rule(lambda settings: settings.test_removed)
def test_removed(session: Session, step: Step, settings: CoachSettings) -> str | None:
    if not (names := [name for check in _failing_checks(step) for name in check.failing]):
        return None
    changes = [lines_of(hunks) for _, hunks in session.evidence(step).diffs]
    removed = "\n".join(line for each in changes for line in each.removed)
    added = "\n".join(line for each in changes for line in each.added)
    for name in names:
        definition = _DEFINES.format(re.escape(name))
        if name in removed and re.search(definition, removed) and not re.search(definition, added):
            is_renamed = re.search(_DEFINES.format(r"[^\n(]{1,500}?"), added)
            return f"{shorten(name, 80)} was failing, and this edit {'replaces' if is_renamed else 'removes'} it."
    return None


def on_call(session: Session, step: Step, settings: CoachSettings) -> list[Advice]:
    wanted = [judge for judge, switch in RULES if settings.enabled and switch(settings).enabled]
    return [Advice(judge.__name__, text) for judge in wanted if (text := judge(session, step, settings))]


def hidden_failure(step: Step) -> str | None:
    """Return a message for the model if a pipe hid a check's failure. It says only what the log shows."""
    if step.check != "failed" or step.call.state != "done" or not (step.is_masked and _PIPE.search(step.subject)):
        return None
    return f"The output of `{shorten(step.subject, 120)}` shows a failure, but the pipe hid its exit status."


def repeated_failure(session: Session, step: Step) -> str | None:
    """Return a message for the model on a command's third failure in a row.

    It is stricter than `loop`: any command between but a test run may have changed something.
    """

    def agent_of(each: Step) -> str | None:
        thought = session.thoughts.get(each.call.anchor)
        return thought.agent if thought else None

    times = 0
    for each in reversed(step.turn.steps[-_RECENT_CALLS:] if step.is_shell and not step.waits else []):
        if each.call.id > step.call.id or each.call.state == "refused":
            continue
        if each.call.digest == step.call.digest:
            if not each.has_failed:
                break
            times += agent_of(each) == agent_of(step)
        elif each.has_changed_files or (each.kind == "command" and not each.runs_tests):
            break
    if times != _FAILURES_TOLD:
        return None
    return f"`{shorten(step.subject, 120)}` has failed {times} times, with no edit between the runs."


def false_success(session: Session, message: Thought, settings: CoachSettings) -> Advice | None:
    """Return a nudge if the message says that failed tests pass. It holds only while the message ends its turn."""
    if not (settings.enabled and settings.false_success.enabled):
        return None
    if not _CLAIMS_A_PASS.search(message.text) or _ADMITS.search(message.text):
        return None
    # It may well speak of other tests than those that failed, if any have passed since.
    runs = (each for each in reversed(session.story.turn_of(message.id).checks) if each.runs_tests)
    last, tests = next(runs, None), session.story.work.verdict.tests
    if not (last and tests and tests.state == "failed" and tests.call == last.call.id):
        return None
    return Advice(
        "false_success", f"It says that the tests pass, but their last run failed: {shorten(tests.command, 80)}"
    )
