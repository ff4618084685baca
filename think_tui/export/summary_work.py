"""A summary's verdict, files and commits."""

from collections.abc import Sequence

from think_tui.export.budget import FlexibleBlock, listing, literal, path_literal, phrase
from think_tui.export.coverage import Coverage
from think_tui.session.changes import counts_in_words, total_in_words
from think_tui.session.review_order import ReviewedFile
from think_tui.session.turns import CHECK_GLYPHS
from think_tui.session.verdict import StandingCheck, VerdictLine
from think_tui.text.display import counted
from think_tui.text.paths import relative_command, relative_text

FILES_ON_TOP = 5
_LINES_OF_A_VERDICT = 5
_COMMITS_ON_TOP = 3
_GLYPHS = {"good": "✓", "bad": "✗", "doubt": "⚠", "plain": "·"}
_RESULTS = {"passed": "passed", "failed": "**failed**", "unknown": "gave no clear result"}


def verdict(coverage: Coverage) -> list[str]:
    """The verdict's sentences. Too many failures are counted, so that what was not checked still shows."""
    lines = coverage.verdict.lines()
    of_checks = [each for each in lines if each.check]
    shown = [_sentence(coverage, each) for each in of_checks[:_LINES_OF_A_VERDICT]]
    if rest := of_checks[_LINES_OF_A_VERDICT:]:
        shown.append(f"_{_more_checks([each.check for each in rest if each.check])}_")
    return [*shown, *(_sentence(coverage, each) for each in lines if not each.check)]


def _more_checks(rest: Sequence[StandingCheck]) -> str:
    failed = sum(each.state == "failed" for each in rest)
    return f"{counted(len(rest), 'more check')}, of which {f'{failed:,}' if failed else 'none'} failed"


def _sentence(coverage: Coverage, line: VerdictLine) -> str:
    text = coverage.phrase(line.text, 160)
    command = f" ({_command(coverage, line.check, 80)})" if line.check else ""
    return f"{_GLYPHS[line.tone]} {text if line.tone == 'good' else f'**{text}**'}{command}"


def _command(coverage: Coverage, check: StandingCheck, room: int) -> str:
    return literal(relative_command(check.command, coverage.session.directory), room)


def _file(file: ReviewedFile, width: int) -> str:
    change = file.change
    source = f"from {path_literal(change.source, min(width, 200))}" if change.source else ""
    told = " ".join(filter(None, [path_literal(change.path, min(width, 200)), counts_in_words(change), source]))
    return f"{told}: {file.reason}" if file.reason not in ("", "deleted") else told


def _more_files(rest: Sequence[ReviewedFile]) -> str:
    return total_in_words([each.change for each in rest], "more file")


def first_files(coverage: Coverage, files: Sequence[ReviewedFile]) -> list[str]:
    """The size of the change, and the files to review first."""
    if not files:
        steps = [each for each in coverage.steps if each.call.state != "refused"]
        if any(each.is_applied_edit and not each.effects for each in steps):
            return ["The log does not say which files were edited."]
        if any(each.has_changed_files for each in steps):
            return ["No change to the project's files remains."]
        return ["The log shows no change to a file."] if steps else []
    lines = [_file(each, 100) for each in files[:FILES_ON_TOP]]
    lines += [f"_… {_more_files(rest)}_"] if (rest := files[FILES_ON_TOP:]) else []
    lead = " Review first:" if len(files) > 1 else ""
    return [f"**{total_in_words([each.change for each in files])}.**{lead}", "\n".join(f"- {each}" for each in lines)]


def all_files(files: Sequence[ReviewedFile]) -> list[FlexibleBlock]:
    if len(files) <= FILES_ON_TOP:
        return []
    by_path = sorted(files, key=lambda each: each.change.path)
    places = {each.change.path: at for at, each in enumerate(files)}
    return [
        FlexibleBlock(lambda room: listing(by_path, _file, _more_files, room, lambda e: (places[e.change.path],)), 3)
    ]


def commits(coverage: Coverage) -> list[str]:
    made = [each.commit for each in coverage.work.changes.commits]
    if not made:
        return []
    lines = [f"{literal(each.hash[:7], 20)} {phrase(each.subject, 70)}" for each in made[-_COMMITS_ON_TOP:]]
    earlier = f"; and {len(made) - len(lines):,} earlier" if len(made) > len(lines) else ""
    return [f"**{'Commit' if len(made) == 1 else 'Commits'}:** {'; '.join(lines)}{earlier}"]


def checks(coverage: Coverage) -> list[FlexibleBlock]:
    """Every result that stands, unless the verdict's sentences have named them all."""
    standing, lines = coverage.verdict.checks, coverage.verdict.lines()
    named = min(sum(each.check is not None for each in lines), _LINES_OF_A_VERDICT)
    if len(standing) <= named and all(len(each.failing) < 2 for each in standing):
        return []

    def line(check: StandingCheck, width: int) -> str:
        text = f"{CHECK_GLYPHS[check.state]} {_command(coverage, check, min(width, 160))} {_RESULTS[check.state]}"
        if check.changed_since:
            text += f", before changes to {counted(len(check.changed_since), 'file')}"
        names = relative_text(", ".join(check.failing), coverage.session.directory)
        return f"{text}: {literal(names, min(width, 300))}" if names else text

    failed = sum(each.state == "failed" for each in standing)
    weight, most = 3 + min(failed, 8), 6000 if failed else 2500
    return [FlexibleBlock(lambda room: listing(standing, line, _more_checks, room), weight, most)]
