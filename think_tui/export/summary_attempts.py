"""What a summary tells of the other attempts at its task: the conversation's forks, or the one that it came from."""

from collections.abc import Sequence

from think_tui.export.budget import path_literal, several
from think_tui.export.coverage import Coverage
from think_tui.session.attempts import Attempt
from think_tui.text.display import counted

_MOST = 3


def in_brief(coverage: Coverage, others: Sequence[Attempt]) -> list[str]:
    """A line for each: what it set out to do, what it changed, and how its checks ended."""
    if not (tried := [each for each in others if each.thoughts or each.calls]):
        return []
    lines = [_line(coverage, each) for each in tried[:_MOST]]
    lines += [f"_… {counted(len(tried) - _MOST, 'more attempt')}_"] * (len(tried) > _MOST)
    return ["**Also tried:**", "\n".join(f"- {each}" for each in lines)]


def _line(coverage: Coverage, attempt: Attempt) -> str:
    paths, opening = [each.path for each in attempt.changes], attempt.opening
    label = attempt.work.verdict.label
    told = [
        f"{coverage.phrase(attempt.role, 60)}:",
        coverage.opening(opening.text, 120) if opening else "",
        f"It changed {several(paths, 80, path_literal)}." if paths else "No change of its own is known.",
        label and f"Its verdict: {coverage.phrase(label, 80)}.",
    ]
    return " ".join(filter(None, told))
