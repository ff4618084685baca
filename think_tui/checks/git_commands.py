"""What a git command does to the files of a worktree, or shows of them."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from think_tui.checks.programs import git_verb_at, operands, values_of
from think_tui.checks.steps import ShellStep, within

# `status` and `diff` show the worktree, `show` the last commit, and `history` anything else.
# `switch` stands for whatever brings in files that are not the agent's work, such as a checkout, a pull or a merge.
GitVerb = Literal[
    "add", "commit", "stash", "unstash", "reset", "worktree", "switch", "status", "diff", "show", "history"
]
_SWITCHES = ("checkout", "switch", "pull", "merge", "rebase", "cherry-pick", "revert", "reset", "am", "bisect")
_LIST_FILES = re.compile(r"--(?:stat|numstat|name-status|name-only|summary|patch)|-p$")
_LAST_COMMIT = ("HEAD", "HEAD~", "HEAD~1", "HEAD^", "HEAD~1..HEAD", "HEAD^..HEAD")
_VALUE_FLAGS = ("-m", "-am", "-F", "-b", "-B", "-n", "-C", "-c", "--message", "--author", "--date", "--format")


class GitCommand(NamedTuple):
    """A git command that ran in `folder`. With no `paths` it is about the whole worktree.

    One that `is_filtered` has its output piped, so files may be missing from that.
    """

    verb: GitVerb
    folder: str
    paths: tuple[str, ...] = ()
    flags: frozenset[str] = frozenset()
    is_filtered: bool = False
    is_last: bool = False


def git_command(step: ShellStep, following: Sequence[ShellStep]) -> GitCommand | None:
    """The step as a git command. None if it is none, or one that tells nothing of the files."""
    if step.words[:1] != ["git"]:
        return None
    at = git_verb_at(step.words)
    name, *arguments = step.words[at:] or [""]
    folder = within(step.folder, "/".join(values_of(step.words[:at], "-C")) or ".")
    flags = frozenset(each.partition("=")[0] for each in arguments if each.startswith("-"))
    words = operands(arguments, _VALUE_FLAGS)
    if "--dry-run" in flags or (verb := _verb(name, words, flags, arguments)) is None:
        return None
    if name in ("stash", "worktree"):
        words = words[1:2] if name == "worktree" else words[1:] if words[:1] == ["push"] else []
    paths = tuple(within(folder, each) for each in words if each != "HEAD")
    return GitCommand(verb, folder, paths, flags, any(each.is_piped_into for each in following), not following)


def _verb(name: str, words: list[str], flags: frozenset[str], arguments: list[str]) -> GitVerb | None:
    match name:
        case "add" | "commit" | "status":
            return name
        case "stash" if words[:1] in (["pop"], ["apply"]):
            return "unstash"
        case "stash":
            return "stash" if words[:1] in ([], ["push"], ["save"]) else "history"
        case "worktree":
            return "worktree" if words[:1] == ["add"] else None
        case "reset" if "--hard" in flags:
            return "reset"
        case "diff":
            before_paths = operands(arguments[: arguments.index("--")]) if "--" in arguments else words
            revisions = [each for each in before_paths if each != "HEAD" and not _is_a_path(each)]
            return "diff" if not revisions else "show" if set(revisions) <= set(_LAST_COMMIT) else "history"
        case "show":
            return "show" if words in ([], ["HEAD"]) else "history"
        case "log" if any(map(_LIST_FILES.match, flags)):
            return "show" if "-1" in flags and not words else "history"
    is_of_files = "--" in arguments or any(map(_is_a_path, words))
    makes_a_branch = bool(flags & {"-b", "-B", "-c"}) and not words
    return "switch" if name in _SWITCHES and not is_of_files and not makes_a_branch else None


def _is_a_path(word: str) -> bool:
    """Whether an operand ends like a file or a folder. Without `--`, only git can surely tell one from a revision."""
    return ".." not in word.replace("../", "") and re.search(r"(?:^\.|\.[A-Za-z]\w*|/)$", word) is not None
