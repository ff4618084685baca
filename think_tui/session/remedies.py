"""What worked in place of a command that failed, within one turn of one agent."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from think_tui.checks.error_signature import error_line, faults_the_code, same_error_text
from think_tui.checks.rewording import Rewording, is_same_run, preparation, rewording
from think_tui.session import edits
from think_tui.session.project_paths import absolute
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.text.display import relative
from think_tui.text.paths import relative_command, relative_text

# A remedy comes within this many calls of its failure.
_REACH = 12
_LONGEST_COMMAND = 2000


class Remedy(NamedTuple):
    """The command `failed` said `error`, and `worked` then did its job. `first` had to run before that, if given.

    `key` is equal for two failures that were mended in the same way.
    """

    failure: Step
    key: str
    failed: str
    error: str
    worked: str
    first: str = ""


def error_signature(session: Session, step: Step) -> str:
    """Return what a failed command shares with every other that met the same error. Empty if it names none."""
    return edits.signature(same_error_text(_output(session, step))) if step.is_shell else ""


def remedy_by(session: Session, step: Step) -> Remedy | None:
    """Return the failure that this call is the first to mend, and how it does. Of several tries, it is the first."""
    if not _has_worked(step):
        return None
    between: list[Step] = []
    found = None
    for earlier in _calls_before(session, step):
        if _may_be_mended(session, earlier, step):
            found = _remedy(session, earlier, between[::-1], step) or found
        between.append(earlier)
    return found


def _calls_before(session: Session, step: Step) -> Iterator[Step]:
    agent = session.agent_of(step.call)
    for earlier in map(session.story.steps.get, range(step.call.id - 1, step.call.id - 1 - _REACH, -1)):
        if earlier and earlier.turn is step.turn and session.agent_of(earlier.call) == agent:
            yield earlier


def _is_command(step: Step) -> bool:
    return step.is_shell and step.kind != "edit" and len(step.subject) <= _LONGEST_COMMAND


def _has_worked(step: Step) -> bool:
    """Whether it is known to have succeeded. An exit code of 0 behind a pipe shows nothing."""
    if not _is_command(step) or step.call.state != "done" or step.verdict == "failed" or step.is_backgrounded:
        return False
    return step.verdict == "passed" or not (step.is_known_check or step.is_masked or step.hidden_failure)


def _may_be_mended(session: Session, failure: Step, step: Step) -> bool:
    """Whether it failed for a reason outside the code, and the agent had seen that before it made the call."""
    if not (_is_command(failure) and failure.output_seq < step.call.seq):
        return False
    # A check that could not start has no verdict, and behind a pipe it has no exit code either.
    if not (failure.has_failed or (failure.is_known_check and failure.verdict == "unknown")):
        return False
    output = _output(session, failure)
    return bool(same_error_text(output)) and not faults_the_code(output)


def _remedy(session: Session, failure: Step, between: list[Step], step: Step) -> Remedy | None:
    failed, worked, output = _command(session, failure), _command(session, step), _output(session, failure)
    error, first = error_line(output), ""
    commands = [(each, _command(session, each)) for each in between if _is_command(each)]
    if is_same_run(failed, worked):
        doing = [each for each in between if each.kind not in ("read", "search", "plan")]
        if len(doing) != 1 or not _is_command(doing[0]) or doing[0].call.state != "done":
            return None
        first = _command(session, doing[0])
        found = preparation(failed, first)
    else:
        found = rewording(failed, worked, output)
        if found and not _is_its_own_doing(found, failed, output, between, dict(commands)):
            return None
    if not (found and found.is_fit_to_teach):
        return None
    successes = (text for each, text in commands if _has_worked(each))
    if any(is_same_run(failed, each) or rewording(failed, each, output) for each in successes):
        return None
    return Remedy(failure, edits.signature(repr(tuple(found))), failed, error, worked, first)


def _is_its_own_doing(found: Rewording, failed: str, output: str, between: list[Step], texts: dict[Step, str]) -> bool:
    """Whether the rewording is what helped: no edit came before it was first tried."""
    for step in between:
        if step in texts and rewording(failed, texts[step], output) == found:
            return True
        if step.is_applied_edit:
            return False
    return True


def _command(session: Session, step: Step) -> str:
    """Return the command as it would be typed in the conversation's directory."""
    command = relative_command(step.subject.strip(), session.directory)
    root, folder = absolute(".", session.directory), absolute(step.folder or ".", session.directory)
    return command if folder == root else f"cd {shlex.quote(relative(folder, root))} && {command}"


def _output(session: Session, step: Step) -> str:
    return relative_text(session.evidence(step).output or step.call.result, session.directory)
