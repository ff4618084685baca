"""Which breakpoint a call meets. The hook runs this before every call, so it imports little."""

import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from think_tui.config.project import place_of
from think_tui.store.breakpoints import Breakpoint


class Circumstances(NamedTuple):
    """`edits` are absolute. The two functions are called only if all else about a breakpoint fits."""

    tool: str
    command: str | None
    edits: Sequence[str]
    thought: Callable[[], str]
    was_nudged: Callable[[Breakpoint], bool]


def first_hit(points: Sequence[Breakpoint], call: Circumstances) -> Breakpoint | None:
    """One that refuses comes before one that holds."""
    return next((each for each in sorted(points, key=lambda each: each.deny is None) if _meets(each, call)), None)


def _meets(point: Breakpoint, call: Circumstances) -> bool:
    return (
        (point.command is None or (call.command is not None and occurs(point.command, call.command)))
        and (point.tool is None or _names_tool(point.tool, call.tool))
        and (point.path is None or any(_covers(point.path, point.project, each) for each in call.edits))
        and (point.thought is None or _squeezed(point.thought.casefold()) in _squeezed(call.thought().casefold()))
        and (point.rule is None or call.was_nudged(point))
    )


def occurs(pattern: str, command: str) -> bool:
    text, at = f" {_squeezed(command)} ", 0
    # A space at either end of the pattern counts: `rm ` is not `rmdir`.
    for piece in _squeezed(f"*{pattern}*").split("*"):
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return True


def _squeezed(text: str) -> str:
    return " ".join(text.replace("\\\n", " ").split())


def _names_tool(pattern: str, tool: str) -> bool:
    """Clients put the server's name before an MCP tool's, each in its own way."""
    name, wanted = tool.lower(), pattern.lower().replace("[", "[[]")
    return fnmatchcase(name, wanted) or (name.startswith("mcp") and fnmatchcase(name, f"*_{wanted}"))


def _covers(pattern: str, project: str, file: str) -> bool:
    """Both the path as it was given and the one that its links lead to count."""
    folder, name = os.path.split(os.path.normpath(file))
    for path in {os.path.normpath(file), os.path.join(os.path.realpath(folder), name), os.path.realpath(file)}:
        place = place_of(os.path.dirname(path))
        root = place.worktree if place.project == project else project
        inside = path.removeprefix(root + os.sep)
        if glob_matches(pattern, inside) or (pattern[:1] in "/~" and glob_matches(os.path.expanduser(pattern), path)):
            return True
    return False


def glob_matches(pattern: str, path: str) -> bool:
    """As in `.gitignore`: a bare name matches at any depth, and a folder takes in all that it holds."""
    parts = [each for each in pattern.split("/") if each not in ("", ".")]
    names = [each for each in path.replace(os.sep, "/").split("/") if each]
    reached = {0}
    for part in parts if "/" in pattern.rstrip("/") or not parts else ["**", *parts]:
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            # Brackets are common in file names, such as `[id].tsx`.
            reached = {
                at + 1 for at in reached if at < len(names) and (names[at] == part or fnmatchcase(names[at], part))
            }
    return bool(reached)
