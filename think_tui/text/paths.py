"""Shortening the paths in a text, to the worktree or the home folder, where that keeps their meaning."""

import re
from urllib.parse import quote

_STARTS_A_PATH = r"(?<![\w./\\~}$-])"
_ENDS_A_PATH = r"""(?=$|[\s"'`;&|)])"""
_CHANGES_FOLDER = re.compile(r"""(?:^|[;&|(])[^\S\n]*+(?:cd|pushd) +("[^"]*"|'[^']*'|[^\s;&|)]+)""", re.M)
USUAL_HOME = re.compile(r"(?:(?:/var)?/home|(?:/mnt/\w)?/Users|[A-Za-z]:[/\\]Users)[/\\][^/\\]+|/root(?=/|$)")


def home_pattern(own_home: str, directory: str | None) -> re.Pattern[str]:
    """Matches the user's home folder, and the one that holds `directory`, which may be of another machine."""
    theirs = USUAL_HOME.match(directory or "")
    homes = sorted(filter(None, {_root(own_home), theirs[0] if theirs else ""}), key=len, reverse=True)
    spellings = []
    for home in homes:
        # A Windows path may have its backslashes doubled, or turned.
        path = re.escape(home).replace("\\\\", r"(?:\\{1,2}|/)")
        # Git Bash spells `C:` as `/c`.
        path = rf"(?i:(?:{home[0]}:|/{home[0]}){path[2:]})" if home[1:2] == ":" else path
        # A home such as /root may as well be part of another path, unless it follows an escape, a colour or `diff a`.
        start = (
            r"(?:(?<![\w.~-])|(?<=\\[nrt])|(?<=\s-[A-Z])|(?<=[\[\d][mK])|(?<=\s[ab]))" if home.rfind("/") == 0 else ""
        )
        spellings.append(rf"(?:{start}{path}|{re.escape(quote(home, safe='', errors='replace'))})(?![\w-]|\.\w)")
        # Clients name a project's folder of logs after its path.
        spellings.append(rf"(?<=[/\\]){re.sub(r'[^A-Za-z0-9]', '-', home)}(?=-)")
    return re.compile("|".join(spellings) or "(?!)")


def _root(directory: str | None) -> str:
    return (directory or "").rstrip("/\\")


def relative_text(text: str, directory: str | None) -> str:
    """Make the paths in a message or output relative to `directory`, which itself becomes `./`."""
    root = _root(directory)
    if not root or root not in text:
        return text
    name = _STARTS_A_PATH + re.escape(root)
    if len(re.findall(r"[/\\]", root)) < 2 and not root.startswith("~"):
        # Under a root such as /app, what names no file may as well be the route of a URL.
        return re.sub(rf"{name}[/\\](?=[\w.][\w./\\-]{{0,200}}\.\w)", "", text)
    text = re.sub(rf"{name}[/\\](?=[\w.@*\[])", "", text)
    return re.sub(rf"{name}[/\\]?(?=[.,:]?{_ENDS_A_PATH})", "./", text)


def relative_command(command: str, directory: str | None) -> str:
    """Make a command's paths relative, and drop a first `cd` to `directory`. All after a `cd` elsewhere stays."""
    root = _root(directory)
    if not root or root not in command:
        return command
    name = re.escape(root)
    command = re.sub(rf"""^cd +(["']?){name}/?\1 *(?:&&|;|\n)\s*(?=\S)""", "", command)
    moves = (each for each in _CHANGES_FOLDER.finditer(command) if each[1].strip("\"'").rstrip("/") != root)
    end = next((each.end() for each in moves), len(command))
    here = re.sub(rf"(^|[;&|] *){name}/", r"\1./", command[:end])
    here = re.sub(rf"{_STARTS_A_PATH}{name}(/?)(?:{_ENDS_A_PATH}|(?<=/)(?=\.\.\.))", r".\1", here)
    return relative_text(here, root) + command[end:]


def relative_diff(hunks: str, directory: str | None) -> str:
    """Make a diff's paths relative, unless that hides a change, as when the edit itself makes a path relative."""
    if (changed := relative_text(hunks, directory)) == hunks:
        return hunks
    return changed if _on_both_sides(changed) == _on_both_sides(hunks) else hunks


def _on_both_sides(hunks: str) -> int:
    removed, added = ({line[1:] for line in hunks.split("\n") if line.startswith(side)} for side in "-+")
    return len(removed & added)
