"""What a call's two events say of it: what it asks, how its checks ended, and what it did to files."""

import re
from dataclasses import replace

from think_tui.checks.check import Check
from think_tui.checks.commands import ShellCommand, read_command
from think_tui.checks.git_output import Commit, GitFile, GitReport
from think_tui.checks.judging import CheckResult, CommandEnd, has_a_summary, judge, worst
from think_tui.checks.output import failing_files
from think_tui.session import edits
from think_tui.session.activity import FileChange
from think_tui.session.facts import CallEnded, CallStarted, Diffs, Files, FilesSeen, SeenFile
from think_tui.session.file_effects import EffectKind, FileEffect, effects_of_command, effects_of_diffs, with_moves
from think_tui.session.project_paths import absolute
from think_tui.session.turns import Step
from think_tui.text.display import relative

_DURATION = r"(?<![\d.])[\d.]++ ?m?s\b"
_WRITES_WHOLE = re.compile("(?i)write|create")
_MOST_NAMES = 200
_EFFECTS: dict[str, EffectKind] = {"added": "create", "modified": "edit", "deleted": "delete", "renamed": "move"}


def read_start(step: Step, started: CallStarted, seq: int, directory: str | None) -> list[FileEffect]:
    """Fill in what a call asks for. Returns what its diffs will do if it succeeds."""
    step.call.record, step.call.model = started.record, started.model
    step.call_id, step.kind, step.subject = started.call_id, started.kind, started.subject
    step.is_shell, step.is_opaque = started.kind == "command", started.kind == "agent"
    step.directory = started.directory
    step.folder = absolute(started.directory, directory) if started.directory else directory
    if step.is_shell:
        command = read_command(started.subject)
        step.kind, step.pattern, step.is_masked = command.kind, command.pattern, command.is_masked
        step.paths = [relative(path, directory) for path in command.paths]
        step.git_commands, step.waits = command.git, command.waits
        if command.kind == "command":
            step.check_key, step.is_known_check, step.runs_tests = command.key, command.is_check, command.runs_tests
            step.is_opaque, step.makes = command.is_opaque, command.makes
    elif started.kind == "search":
        step.pattern = started.subject
    elif started.kind in ("read", "edit"):
        step.subject = relative(started.subject, directory)
        step.paths = [step.subject] if step.subject else []
    return _read_diffs(step, started.diffs, started.files, seq, directory)


def read_end(
    step: Step, ended: CallEnded, seq: int, directory: str | None, meant: list[FileEffect], is_stashed: bool
) -> None:
    """Fill in how a call ended. `meant` is what `read_start` gave, and `is_stashed` that the work was set aside."""
    call, is_update = step.call, step.is_backgrounded
    call.state, call.result, call.link = ended.state, ended.result, ended.link
    call.text = "" if ended.link else call.text
    step.exit_code, step.seconds, step.refusal = ended.exit_code, ended.seconds, ended.refusal
    step.is_backgrounded, step.output_seq = ended.is_backgrounded, seq
    step.is_cut, step.hidden_failure = ended.is_cut, ended.hidden_failure
    has_run = ended.refusal is None and not ended.link
    command = read_command(step.subject) if step.is_shell and has_run else None
    if command and command.kind == "command":
        _judge(step, command, ended, is_stashed)
    if step.verdict == "failed" or ended.state == "failed":
        step.failure = edits.signature(re.sub(_DURATION, "", ended.output))
    if is_update:
        return
    # The client's diff of a checkout or a pull is other people's work.
    is_theirs = any(each.verb in ("switch", "unstash", "stash", "reset") for each in step.git_commands)
    diffed = [] if is_theirs else _read_diffs(step, ended.diffs, ended.files, seq, directory) or meant
    step.effects = diffed if ended.state == "done" else ()
    if command and command.kind == "command":
        has_run_a_check = step.is_known_check and step.verdict != "unknown"
        plain = effects_of_command(step.subject, command, step.folder, ended.state == "done", has_run_a_check)
        step.effects = with_moves(step.effects, plain) if step.effects else plain
        step.is_opaque &= not diffed
    if ended.git_files or ended.commits or ended.is_whole_status:
        files, commits = [GitFile(*each) for each in ended.git_files], [Commit(*each) for each in ended.commits]
        step.git = GitReport(files, commits, ended.is_whole_status)


def read_seen(step: Step, seen: FilesSeen, directory: str | None) -> None:
    """Put what snapshots show in place of what the log says that a call did to files."""
    files = [SeenFile(*each) for each in seen.files]
    step.seen, step.is_opaque = replace(seen, files=files, diffs=()), False
    known, is_late = {each.path: each.is_late for each in step.effects}, _may_change_files_after_checks(step)
    shown = (FileEffect(_EFFECTS[each.status], each.path, each.source, each.has_diff) for each in files)
    step.effects = [
        *(each._replace(is_late=known.get(each.path, is_late)) for each in shown),
        *(each for each in step.effects if each.path in seen.unseen),
    ]
    if step.kind == "edit" and not step.effects:
        # An edit that failed or was refused keeps what it meant to do.
        return
    totals = {each.path: each for each in step.files if absolute(each.path, directory) in seen.unseen}
    for file in files:
        path = relative(file.path, directory)
        _, added, removed = totals.get(path, (path, 0, 0))
        totals[path] = FileChange(path, added + (file.added or 0), removed + (file.removed or 0))
    step.files = list(totals.values())
    step.paths = list(totals) or (() if step.kind == "command" else step.paths)


def _may_change_files_after_checks(step: Step) -> bool:
    if not (step.is_shell and step.is_known_check):
        return False
    return read_command(step.subject[read_command(step.subject).checks_end :]).is_opaque


def _judge(step: Step, command: ShellCommand, ended: CallEnded, is_stashed: bool) -> None:
    is_done = ended.state == "done"
    end = CommandEnd(ended.exit_code, ended.output, is_done, ended.is_cut, ended.hidden_failure, ended.is_backgrounded)
    results = judge(command, end)
    step.results = [_placed(each, step.folder, is_stashed) for each in results]
    step.verdict = worst(results)
    if results and not command.is_check and ended.output:
        # A well-known summary makes a check of any command.
        step.is_known_check = any(each.check.kind != "other" for each in results) and has_a_summary(ended.output)
        step.runs_tests = any(each.check.kind == "test" for each in results)
    step.failing = tuple(name for each in results for name, _ in each.failures.tests)[:_MOST_NAMES]
    step.failing_files = failing_files(ended.output) if step.verdict == "failed" else ()


def _placed(result: CheckResult, folder: str | None, is_stashed: bool) -> CheckResult:
    """The result with its paths made absolute, so that runs from different folders can be compared."""

    def placed(check: Check) -> Check:
        targets = tuple(absolute(each, folder) for each in check.scope.targets)
        scope = check.scope._replace(folder=absolute(check.scope.folder, folder), targets=targets)
        return check._replace(scope=scope, is_stashed=is_stashed if check.is_stashed is None else check.is_stashed)

    return result._replace(check=placed(result.check), suspects=tuple(map(placed, result.suspects)))


def _read_diffs(step: Step, diffs: Diffs, files: Files, seq: int, directory: str | None) -> list[FileEffect]:
    if not files:
        return []
    step.files = [FileChange(relative(path, directory), added, removed) for path, added, removed in files]
    step.paths, step.diff_seq = [each.path for each in step.files], seq
    changes = [(relative(path, directory), edits.lines_of(hunks)) for path, hunks in diffs]
    step.edit_digests = [edits.digest_of(path, lines) for path, lines in changes if not edits.is_incidental(lines)]
    step.is_incidental = not step.edit_digests and any(lines.added or lines.removed for _, lines in changes)
    return effects_of_diffs(diffs, directory, _WRITES_WHOLE.search(step.call.tool) is not None)
