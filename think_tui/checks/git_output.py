"""The files and commits that git's output names."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from think_tui.checks.git_commands import GitCommand
from think_tui.text.display import COLOUR_CODE

FileStatus = Literal["added", "modified", "deleted", "renamed"]
# Where git saw a change: in the worktree, in the index, in a commit, or in a file that it does not track.
Stage = Literal["changed", "staged", "committed", "untracked"]
MOST_FILES = 500
_MOST_CHARS = 2_000_000
_LETTERS: dict[str, FileStatus] = {"A": "added", "?": "added", "C": "added", "D": "deleted", "R": "renamed"}
_WORDS: dict[str, FileStatus] = {"new file": "added", "create": "added", "delete": "deleted", "deleted": "deleted"}
_PATH = r"""(?:"[^"]+"|\S+)"""
_COMMIT = re.compile(r"\[(?P<branch>\S+|detached HEAD)(?: \(root-commit\))? (?P<hash>[0-9a-f]{7,40})\] (?P<subject>.*)")
_MODE = re.compile(r" ?(?P<word>create|delete) mode \d{6} (?P<path>.+)| ?rename (?P<moved>.+ => .+) \(\d+%\)$")
_SHORT = re.compile(rf"(?P<code>[MADRCT][ MDT]| ?[MADT]|\?\?) (?:(?P<source>{_PATH}) -> )?(?P<path>{_PATH})$")
_LONG = re.compile(r"\t(?:(?P<word>modified|new file|deleted|renamed): +)?(?:(?P<source>.+) -> )?(?P<path>\S.*)")
_STAT = re.compile(r" ?(?P<path>\S[^|]{0,300}?) +\| +(?:(?P<total>\d+) ?(?P<plus>\+*)(?P<minus>-*)|Bin .*)$")
_NUMSTAT = re.compile(r"(?P<added>\d+|-)\t(?P<removed>\d+|-)\t(?P<path>.+)")
_NAME_STATUS = re.compile(r"(?P<code>[MADR])\d{0,3}\t(?:(?P<source>[^\t]+)\t)?(?P<path>[^\t]+)$")
_DIFF = re.compile(r"diff --git a/(?P<source>.+?) b/(?P<path>.+)")
_CUT = re.compile(r"\btruncated\b|<persisted-output>", re.IGNORECASE)
_SECTIONS: dict[str, Stage] = {
    "Changes to be committed:": "staged",
    "Changes not staged for commit:": "changed",
    "Untracked files:": "untracked",
}


class GitFile(NamedTuple):
    """A changed file. Its path is from the worktree, or if it `is_from_folder`, from where git ran.

    What git does not tell is None. `source` is a renamed file's old path.
    """

    path: str
    stage: Stage
    status: FileStatus | None = None
    source: str | None = None
    added: int | None = None
    removed: int | None = None
    is_from_folder: bool = False


class Commit(NamedTuple):
    hash: str
    branch: str
    subject: str


class GitReport(NamedTuple):
    """What one command's git output says. If it `is_whole`, it names every file that differs from the last commit."""

    files: Sequence[GitFile] = ()
    commits: Sequence[Commit] = ()
    is_whole: bool = False


def read_git_output(commands: Sequence[GitCommand], output: str) -> GitReport:
    verbs = {each.verb for each in commands}
    if not verbs & {"commit", "status", "diff", "show"}:
        return GitReport()
    lines = COLOUR_CODE.sub("", output[:_MOST_CHARS]).splitlines()
    files: list[GitFile] = []
    commits = []
    if "commit" in verbs:
        commits = [Commit(each["hash"], each["branch"], each["subject"]) for each in map(_COMMIT.match, lines) if each]
        files += _created_or_deleted(lines) if commits else ()
    statuses = [each for each in commands if each.verb == "status"]
    if statuses:
        files += _in_status(lines, statuses[-1])
    listings = [each for each in commands if each.verb in ("diff", "show")]
    # Two kinds of listing in one output cannot be told apart.
    if listings and not verbs & {"history", "switch", "unstash"} and len({each.verb for each in listings}) == 1:
        is_staged = all(each.flags & {"--cached", "--staged"} for each in listings)
        stage: Stage = "committed" if "show" in verbs else "staged" if is_staged else "changed"
        is_whole = not (any(each.is_filtered for each in listings) or _CUT.search(output) or len(output) > _MOST_CHARS)
        files += [*_in_diff(lines, stage, is_whole), *_in_stat(lines, stage)]
    is_whole = bool(statuses) and _lists_everything(statuses[-1], lines, files) and not _CUT.search(output)
    return GitReport(files[:MOST_FILES], commits, is_whole and len(files) <= MOST_FILES)


def _lists_everything(status: GitCommand, lines: list[str], files: list[GitFile]) -> bool:
    if status.paths or status.is_filtered or status.flags & {"-uno", "--untracked-files"}:
        return False
    if _is_short(status):
        return not any(line.startswith("fatal:") for line in lines)
    return any(each.is_from_folder for each in files) or any(line.startswith("nothing to commit") for line in lines)


def _is_short(status: GitCommand) -> bool:
    return bool(status.flags & {"-s", "-sb", "--short", "--porcelain"})


def _created_or_deleted(lines: list[str]) -> Iterator[GitFile]:
    """The files that are named right under each commit's first line."""
    is_under_a_commit = False
    for line in lines:
        if not line.startswith(" "):
            is_under_a_commit = _COMMIT.match(line) is not None
        elif is_under_a_commit and (mode := _MODE.match(line)):
            path, source = _sides(mode["moved"] or mode["path"])
            yield GitFile(path, "committed", _WORDS.get(mode["word"], "renamed"), source)


def _in_status(lines: list[str], command: GitCommand) -> Iterator[GitFile]:
    stage: Stage | None = None
    for line in lines:
        if _is_short(command):
            if not (found := _SHORT.match(line)):
                continue
            code = found["code"]
            stage = "untracked" if code == "??" else "staged" if code[1:] == " " else "changed"
            status = "deleted" if "D" in code else _LETTERS.get(code.strip()[0], "modified")
        else:
            stage = _SECTIONS.get(line, stage if line.startswith(("\t", "  (")) else None)
            if stage is None or not (found := _LONG.match(line)):
                continue
            status = _WORDS.get(found["word"] or "new file", "renamed" if found["source"] else "modified")
        source = found["source"] and found["source"].strip('"')
        is_from_folder = "--porcelain" not in command.flags
        yield GitFile(found["path"].strip('"'), stage, status, source, is_from_folder=is_from_folder)


def _in_stat(lines: list[str], stage: Stage) -> Iterator[GitFile]:
    for line in lines:
        if "|" in line and (found := _STAT.match(line)) and not line.startswith(("+", "-")):
            total, plus, minus = int(found["total"] or -1), len(found["plus"] or ""), len(found["minus"] or "")
            # A long row of signs is scaled down, and then tells the two counts only if it has one sign.
            is_exact = plus + minus == total
            counts = (plus, minus) if is_exact else (total, 0) if plus and not minus else (0, total)
            is_known = is_exact or bool(plus) != bool(minus)
            path, source = _sides(found["path"])
            if is_exact or plus or minus or total < 0:
                yield GitFile(path, stage, "renamed" if source else None, source, *(counts if is_known else ()))
        elif found := _NUMSTAT.match(line):
            path, source = _sides(found["path"])
            added, removed = (int(each) if each != "-" else None for each in (found["added"], found["removed"]))
            yield GitFile(path, stage, "renamed" if source else None, source, added, removed)
        elif found := _NAME_STATUS.match(line):
            yield GitFile(found["path"], stage, _LETTERS.get(found["code"], "modified"), found["source"])


def _in_diff(lines: list[str], stage: Stage, is_whole: bool) -> Iterator[GitFile]:
    starts = [at for at, line in enumerate(lines) if line.startswith("diff --git ")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        if not (found := _DIFF.match(lines[start])):
            continue
        source = found["source"] if found["source"] != found["path"] else None
        header = "".join(lines[start + 1 : start + 2]).partition(" mode ")[0].removeprefix("deleted ")
        status = {"new file": _WORDS["new file"], "file": _WORDS["deleted"]}.get(header, "modified")
        counts = _counted(lines[start:end]) if is_whole else (None, None)
        yield GitFile(found["path"], stage, "renamed" if source else status, source, *counts)


def _counted(lines: list[str]) -> tuple[int | None, int | None]:
    """The lines that a file's hunks add and remove. Each hunk says how long it is, as other output may follow."""
    added = removed = left = 0
    for line in lines:
        if hunk := re.match(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@", line):
            left = int(hunk[1] or 1) + int(hunk[2] or 1)
        elif left > 0 and not line.startswith("\\"):
            added, removed = added + line.startswith("+"), removed + line.startswith("-")
            left -= 1 if line.startswith(("+", "-")) else 2
    return (added, removed) if added or removed else (None, None)


def _sides(path: str) -> tuple[str, str | None]:
    """The new and the old path in `a => b` or `src/{a => b}/c`. A path that was not renamed has no old one."""
    if " => " not in path:
        return path.strip('"'), None
    moved = re.fullmatch(r"(.*)\{(.*) => (.*)\}(.*)", path) or re.fullmatch(r"()(.*) => (.*)()", path)
    start, old, new, end = moved.groups() if moved else ("", path, path, "")
    return f"{start}{new}{end}".replace("//", "/"), f"{start}{old}{end}".replace("//", "/")
