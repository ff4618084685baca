"""Which breakpoint a call meets. The hook runs this before every call, so it imports little."""

import os
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from think_tui import system
from think_tui.config.project import place_of
from think_tui.store.breakpoints import Breakpoint

# A command changes a file that we can name only by a redirection or one of these words. Most need no reading.
_WRITING_WORDS = """rm rmdir unlink shred trash cp mv ln install rsync scp tee sponge touch truncate dos2unix curl wget
    dd unzip tar gsed perl ruby patch apply apply_patch clean restore checkout delete output write fix format black
    isort gofmt rustfmt prettier yq open write_text write_bytes writeFile writeFileSync appendFile
    appendFileSync remove rmtree rmSync unlinkSync""".split()  # noqa: SIM905
# Past so many files in one command, the rest are taken to be covered.
_MOST_FILES = 50_000
_MOST_FOLLOWED = 200


class PendingCall(NamedTuple):
    """What a breakpoint is matched against. `edits` are absolute paths, and `directory` is where `command` runs.

    The functions are costly, and are called only if all else about a breakpoint fits. `thought` gives the text that
    led to the call. `may_mention` is a quick test, which is False only for a phrase that this text lacks.
    """

    tool: str
    command: str | None
    edits: Sequence[str]
    thought: Callable[[], str]
    has_rule_fired: Callable[[Breakpoint], bool]
    directory: str = ""
    may_mention: Callable[[str], bool] = lambda _: True


def first_hit(points: Sequence[Breakpoint], call: PendingCall) -> Breakpoint | None:
    """The first breakpoint that the call meets. One that refuses comes before one that holds."""
    return next((each for each in sorted(points, key=lambda each: each.deny is None) if _meets(each, call)), None)


def watched_by(points: Sequence[Breakpoint], call: PendingCall) -> list[int]:
    """The path breakpoints that the call would meet, if it turned out to change a file that it does not name."""
    return [
        each.id for each in points if each.path and _meets(each._replace(path=None), call) and not _meets(each, call)
    ]


def _meets(point: Breakpoint, call: PendingCall) -> bool:
    return (
        (point.command is None or (call.command is not None and occurs(point.command, call.command)))
        and (point.tool is None or _names_tool(point.tool, call.tool))
        and (point.path is None or _changes_path(point.path, point.project, call))
        and (point.thought is None or (call.may_mention(point.thought) and mentions(call.thought(), point.thought)))
        and (point.rule is None or call.has_rule_fired(point))
    )


def mentions(text: str, phrase: str) -> bool:
    """Whether the text holds the phrase, in any case and with any spacing."""
    return _squeezed(phrase.casefold()) in _squeezed(text.casefold())


def occurs(pattern: str, command: str) -> bool:
    """Whether the command is one that the pattern means. Most lack one of its words, and need no reading."""
    words = re.findall(r"(?<!\S)[A-Za-z]\w*", pattern.lower())
    text = command.lower()
    plain = re.sub(r"""["'\\]""", "", text)
    if not all(word in text or word in plain for word in words):
        return False
    from think_tui.steering.command_patterns import is_meant

    return is_meant(pattern, command)


def _changes_path(pattern: str, project: str, call: PendingCall) -> bool:
    """Whether the call edits, or its command may change, a file that the pattern covers."""
    if any(_covers(pattern, project, each) for each in call.edits):
        return True
    if not (call.command and _may_change_files(call.command)):
        return False
    from think_tui.steering.touched_files import files_under, touched_by

    room, here = _MOST_FILES, _root_of(call.directory, project) + os.sep
    for path, is_whole_folder in touched_by(call.command, call.directory):
        # Following links is too slow for all that a wide glob finds.
        if room > _MOST_FILES - _MOST_FOLLOWED or not path.startswith(here):
            is_covered = _covers(pattern, project, path, is_whole_folder, is_inside_only=True)
        else:
            is_covered = glob_matches(pattern, path.removeprefix(here), is_whole_folder)
        if is_covered or (room := room - 1) < 0:
            return True
        # A folder may hold a name that the pattern matches at any depth. A link to one is removed, not what it holds.
        if is_whole_folder and _has_any_depth(pattern) and os.path.isdir(path) and not os.path.islink(path):
            folder = system.real_path(path)
            root = _root_of(folder, project) + os.sep
            for file in files_under(folder) if folder.startswith(root) else ():
                if glob_matches(pattern, file.removeprefix(root)) or (room := room - 1) < 0:
                    return True
    return False


def _may_change_files(command: str) -> bool:
    """Whether the command has a redirection, or a word that may write. Only then is it worth parsing."""
    words = set(re.findall(r"\w+", command))
    if ">" in command.replace("2>&1", "").replace(">/dev/null", "") or not words.isdisjoint(_WRITING_WORDS):
        return True
    return bool(words & {"sed", "sort"}) and re.search(r"\s--?\w{0,4}[io]", command) is not None


def _has_any_depth(pattern: str) -> bool:
    return "**" in pattern or "/" not in pattern.rstrip("/")


def _root_of(folder: str, project: str) -> str:
    """The worktree of the project that holds the folder, or else the project's own."""
    place = place_of(folder)
    return place.worktree if place.project == project else project


def _squeezed(text: str) -> str:
    return " ".join(text.replace("\\\n", " ").split())


def _names_tool(pattern: str, tool: str) -> bool:
    """Whether the pattern matches the tool's name, with or without the prefix that a client gives an MCP tool."""
    name, wanted = tool.lower(), pattern.lower().replace("[", "[[]")
    return fnmatchcase(name, wanted) or (name.startswith("mcp") and fnmatchcase(name, f"*_{wanted}"))


def _covers(pattern: str, project: str, file: str, is_whole_folder: bool = False, is_inside_only: bool = False) -> bool:
    """Whether the pattern matches the file, by the path as it was given or by the one that its links lead to.

    With `is_inside_only`, a bare name does not match outside the worktree, where commands keep their scratch files.
    """
    folder, name = os.path.split(os.path.normpath(file))
    for path in {os.path.normpath(file), os.path.join(system.real_path(folder), name), system.real_path(file)}:
        root = _root_of(path if is_whole_folder else os.path.dirname(path), project)
        is_above = is_whole_folder and (root + os.sep).startswith(path.rstrip(os.sep) + os.sep)
        may_match = path.startswith(root + os.sep) or not is_inside_only
        if is_above or (may_match and glob_matches(pattern, path.removeprefix(root + os.sep), is_whole_folder)):
            return True
        if pattern[:1] in "/~" and glob_matches(os.path.expanduser(pattern), path, is_whole_folder):
            return True
    return False


def glob_matches(pattern: str, path: str, is_whole_folder: bool = False) -> bool:
    """Whether the path matches the pattern, as in `.gitignore`.

    A bare name matches at any depth, and a folder takes in all that it holds. A whole folder also matches a pattern
    that leads into it, as `db` does `db/migrations`.
    """
    parts = [each for each in system.comparable(pattern).split("/") if each not in ("", ".")]
    names = [each for each in system.comparable(path).replace(os.sep, "/").split("/") if each]
    reached, is_anchored = {0}, True
    for part in parts if "/" in pattern.rstrip("/") or not parts else ["**", *parts]:
        if is_whole_folder and is_anchored and len(names) in reached:
            return True
        if part == "**":
            reached, is_anchored = set(range(min(reached, default=len(names) + 1), len(names) + 1)), False
        else:
            # Brackets are common in file names, such as `[id].tsx`.
            reached = {
                at + 1 for at in reached if at < len(names) and (names[at] == part or fnmatchcase(names[at], part))
            }
    return bool(reached)
