"""How much of a check's exit code and output the rest of its command lets through."""

import re
from collections.abc import Sequence
from typing import Literal

from think_tui.checks.check import Visibility
from think_tui.checks.read_targets import read_targets
from think_tui.checks.steps import ShellStep

_KEEP_EVERY_LINE = ("tail", "head", "tee", "cat", "less", "more", "Select-Object", "Out-String")
_GREPS = ("grep", "egrep", "rg")
_EXIT_CODE = re.compile(r"\$\?|\$LASTEXITCODE")
_CODE_OF_A_PIPE = re.compile(r"\$\{?(?:PIPESTATUS\[0\]|pipestatus\[1\])\}?")
_FARTHEST = 12


def masks(steps: Sequence[ShellStep]) -> list[bool]:
    """For each step, whether the whole command can exit 0 though the step fails."""
    if all(step.segment.then in ("", "&&") for step in steps):
        return [False] * len(steps)
    pipefail = stops = False
    options = []
    for step in steps:
        pipefail = pipefail or step.fits("pipefail")
        stops = stops or step.fits("errexit")
        options.append((pipefail, stops))
    masked = []
    is_lost_later = False
    for step, (pipefail, stops) in zip(reversed(steps), reversed(options), strict=True):
        then = step.segment.then
        if then == ";":
            is_lost_later = not stops
        elif then in ("||", "&"):
            is_lost_later = True
        masked.append(is_lost_later or (then == "|" and not pipefail))
    return masked[::-1]


def visibility_of(steps: Sequence[ShellStep], at: int, is_masked: bool, command: str) -> Visibility:
    """What can be seen of the step at that place in the command."""
    step, rest = steps[at], list(steps[at + 1 : at + _FARTHEST])
    filters = []
    while rest and rest[0].is_piped_into:
        filters.append(rest.pop(0))
    then = (filters[-1] if filters else step).segment.then
    shows = _shown_by(filters)
    if step.segment.outputs:
        # Its output is in a file, and what follows may show any part of that.
        shows = "some" if _shown_by([each for each in rest if each.fits("search")]) == "some" else "failures"
    if then == "&" or re.search(r"> ?/dev/null", command[step.start : rest[0].start if rest else None]):
        shows = "failures" if shows == "all" else shows
    seen = Visibility(is_masked, bool(filters or step.segment.outputs), shows, _head(filters))
    has_own_code = not filters or "pipefail" in command
    echo = _echoed(rest[0]) if rest else None
    if echo is None:
        return seen
    code = _CODE_OF_A_PIPE.search(echo) or (_EXIT_CODE.search(echo) if has_own_code else None)
    if code and then in (";", "||", ""):
        before, after = re.escape(echo[: code.start()]), re.escape(echo[code.end() :])
        return seen._replace(code_line=rf"{before}(\d{{1,3}}){after}")
    if not has_own_code or "$" in echo:
        return seen
    if then == "||":
        return seen._replace(fail_line=echo)
    if then != "&&":
        return seen
    otherwise = _echoed(rest[1]) if len(rest) > 1 and rest[0].segment.then == "||" else None
    return seen._replace(pass_line=echo, fail_line=otherwise)


def _echoed(step: ShellStep) -> str | None:
    is_echo = step.words[:1] == ["echo"] and not step.segment.outputs and step.segment.then != "|"
    return (" ".join(step.words[1:]).strip()[:200] or None) if is_echo else None


def _shown_by(filters: Sequence[ShellStep]) -> Literal["all", "failures", "some"]:
    selecting = [each for each in filters if each.words and each.words[0] not in _KEEP_EVERY_LINE]
    if not selecting:
        return "all"
    return "failures" if all(map(_keeps_failures, selecting)) else "some"


def _keeps_failures(step: ShellStep) -> bool:
    if step.words[0] not in _GREPS:
        return False
    names_failures = "fail" in (read_targets(step.words)[1] or "").lower()
    is_inverted = any(re.fullmatch(r"-[a-zA-Z]*v[a-zA-Z]*|--invert-match", each) for each in step.words[1:])
    return names_failures != is_inverted


def _head(filters: Sequence[ShellStep]) -> int | None:
    for step in filters:
        if step.words[:1] == ["head"] or "-First" in step.words:
            count = re.search(r"\d{1,9}", step.text)
            return 1 if "-c" in step.words else int(count[0]) if count else 10
    return None
