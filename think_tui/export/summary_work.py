"""A summary's files and checks."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from think_tui.checks.verdicts import headline
from think_tui.export.budget import FlexibleBlock, listing, literal, path_literal, several
from think_tui.export.coverage import Coverage
from think_tui.session.activity import FileChange
from think_tui.session.outcome import LastRun, fate_of, kept_changes, latest_runs, verdict_of
from think_tui.session.turns import CHECK_GLYPHS
from think_tui.text.display import counted
from think_tui.text.paths import relative_command, relative_text

_GLYPHS = {"good": "✓", "bad": "✗", "doubt": "⚠", "plain": "·"}
_RESULTS = {"passed": "passed", "failed": "**failed**", "unknown": "gave no clear result"}


def verdict(coverage: Coverage) -> list[str]:
    lines = [
        f"{_GLYPHS[each.tone]} " + (each.text if each.tone == "good" else f"**{each.text}**")
        for each in verdict_of(coverage.steps)
    ]
    if failing := [each for each in latest_runs(coverage.steps) if each.step.check == "failed"]:
        glyph = _GLYPHS["doubt" if all(each.edits_since for each in failing) else "bad"]
        lines.append(f"{glyph} Failed when last run: {several([_name(coverage, each) for each in failing], 160)}")
    return lines


def _name(coverage: Coverage, run: LastRun) -> str:
    return relative_command(run.step.check_key, coverage.session.directory)


def _is_outside(coverage: Coverage, path: str) -> bool:
    return bool(coverage.session.directory and re.match(r"[/\\~]|[A-Za-z]:[/\\]", path))


def shown_path(coverage: Coverage, path: str) -> str:
    """A file's path for a reviewer. One outside the project loses its folders, which tell only of the machine."""
    return "…/" + PurePosixPath(path.replace("\\", "/")).name if _is_outside(coverage, path) else path


def _lines(changes: Sequence[FileChange]) -> str:
    return f"+{sum(each.added for each in changes):,} −{sum(each.removed for each in changes):,}"


def files(coverage: Coverage) -> list[str | FlexibleBlock]:
    changes = sorted(
        kept_changes(coverage.session, coverage.steps), key=lambda each: (_is_outside(coverage, each.path), each)
    )
    ran_commands = any(each.kind == "command" and each.call.state != "refused" for each in coverage.steps)
    unseen = " What shell commands changed is not counted." if ran_commands else ""
    if not changes:
        edits = [each for each in coverage.steps if each.is_applied_edit]
        if not all(each.files for each in edits):
            return [f"{counted(len(edits), 'edit')}, for which the log does not give every file.{unseen}"]
        return [("Every edit was undone." if edits else "No edit was made.") + unseen] if edits or unseen else []

    in_scope = set(coverage.steps)
    undone_later = {
        path
        for step in coverage.steps
        if step.undone_by and step.undone_by not in in_scope and not step.undone_by.turn.is_rewound
        for path in step.paths
        if fate_of(step, path) == "undone"
    }

    def line(change: FileChange, width: int) -> str:
        where = " (outside the project)" if _is_outside(coverage, change.path) else ""
        where += " (an edit of it was undone later)" if change.path in undone_later else ""
        return f"{path_literal(shown_path(coverage, change.path), min(width, 200))} {_lines([change])}{where}"

    def more(rest: Sequence[FileChange]) -> str:
        return f"{counted(len(rest), 'more file')}, {_lines(rest)}"

    return [
        f"{counted(len(changes), 'file')}, {_lines(changes)}, adding up the edits that were kept.{unseen}",
        FlexibleBlock(lambda room: listing(changes, line, more, room, lambda each: (-each.added - each.removed,)), 3),
    ]


def checks(coverage: Coverage) -> list[str | FlexibleBlock]:
    runs = sorted(
        latest_runs(coverage.steps), key=lambda each: (each.step.check != "failed", each.step.check != "passed")
    )
    newest = {each.check_key: each for each in coverage.steps if each.check}

    def line(run: LastRun, width: int) -> str:
        step, result = run.step, run.step.check or "unknown"
        text = f"{CHECK_GLYPHS[result]} {literal(_name(coverage, run), min(width, 160))} {_RESULTS[result]}"
        if run.edits_since:
            text += f", before {counted(run.edits_since, 'later edit')}"
        if newest[step.check_key] is not step:
            text += " (a later run gave no clear result)"
        if result == "failed" and (why := step.failing or [headline(coverage.session.evidence(step).output)])[0]:
            text += f": {several([relative_text(each, coverage.session.directory) for each in why], min(width, 200))}"
        return text

    def more(rest: Sequence[LastRun]) -> str:
        failed = sum(each.step.check == "failed" for each in rest)
        return f"{counted(len(rest), 'more check')}, of which {f'{failed:,}' if failed else 'none'} failed"

    if not runs:
        return []
    failed = sum(each.step.check == "failed" for each in runs)
    return [FlexibleBlock(lambda room: listing(runs, line, more, room), 3 + min(failed, 8), 6000 if failed else 2500)]
