"""A command that starts this program, and that will still exist tomorrow."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from think_tui.errors import ThinkError
from think_tui.setup.shell_lines import shell_line

_NAME = "think-tui"


def _is_throwaway(path: Path) -> bool:
    """Whether the path is in the cache of `uvx` or `pipx run`, which is emptied without notice."""
    parts = path.parts
    in_pipx_cache = "pipx" in parts and any(part.lower().strip(".") in ("cache", "caches") for part in parts)
    return in_pipx_cache or any(part.startswith(("archive-v", "environments-v", "builds-v")) for part in parts)


def lasting_command() -> list[str]:
    """This program's command. From a `uvx` cache it is an installed copy, or else `uvx --from` the same source."""
    if not _is_throwaway(Path(sys.prefix)):
        script = shutil.which(_NAME, path=str(Path(sys.executable).parent))
        # -P keeps the agent's working directory off the import path.
        return [script] if script else [sys.executable, "-P", "-m", "think_tui"]
    for folder in os.get_exec_path():
        if (found := shutil.which(_NAME, path=folder)) and not _is_throwaway(Path(found).resolve()):
            return [str(Path(found).absolute())]
    source = _installed_from()
    if source and (uvx := shutil.which("uvx")):
        return [str(Path(uvx).absolute()), "--from", source, _NAME]
    raise ThinkError(
        f"This copy is in a cache that will be emptied. First run: uv tool install {source or 'PATH_OR_GIT_URL'}"
    )


def _installed_from() -> str | None:
    from importlib.metadata import distribution

    origin = json.loads(distribution(_NAME).read_text("direct_url.json") or "{}")
    if control := origin.get("vcs_info"):
        return f"{control['vcs']}+{origin['url']}@{control['commit_id']}"
    url: str | None = origin.get("url")
    return url


def typed_command() -> str:
    """What the person must type, in this directory, to run this program."""
    script = Path(sys.argv[0])
    if shutil.which(_NAME) or script.stem != _NAME:
        return _NAME
    return shell_line([str(script.relative_to(Path.cwd()) if script.is_relative_to(Path.cwd()) else script)])


def flags_in(words: Sequence[str]) -> dict[str, str]:
    """For each word of a command of ours, the word that follows it. `--flag=value` counts as two."""
    return dict(pairwise(part for word in words for part in word.split("=", word.startswith("--"))))
