"""Which version of a client is installed."""

import json
import re
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

from think_tui.clients.client import Client

_SECONDS = 20
_VERSION = re.compile(r"\d+\.\d+\.\d+")
_FOLDERS_ABOVE_A_PROGRAM = 3


def installed_version(client: Client) -> str | None:
    if (program := client.executable) is None:
        return None
    return packaged_version(client) or _reported_version(program, Path(program).stat().st_ctime)


def why_too_old_for_hooks(client: Client) -> str | None:
    """Why the installed version is known not to work with our hooks, if it is."""
    too_old = client.newest_without_hooks
    if too_old and (version := installed_version(client)) and numbers(version) <= numbers(too_old):
        return f"{client.title} {version} is too old for our hooks, which need a version after {too_old}. Upgrade it."
    return None


@cache
def _reported_version(program: str, changed: float) -> str | None:
    """What the program says when it is asked, which may take a second. `changed` tells one install from the next."""
    with suppress(OSError, subprocess.TimeoutExpired):
        ran = subprocess.run([program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
        if not ran.returncode and (found := _VERSION.search((ran.stdout or ran.stderr).decode(errors="replace"))):
            return found[0]
    return None


def packaged_version(client: Client) -> str | None:
    """The version of the npm package that the client's program lies in. It starts no process."""
    folders = Path(client.executable).resolve().parents[:_FOLDERS_ABOVE_A_PROGRAM] if client.executable else ()
    for folder in (each for each in folders if "node_modules" in each.parts):
        with suppress(OSError, ValueError, KeyError, TypeError):
            return str(json.loads((folder / "package.json").read_bytes())["version"])
    return None


def numbers(version: str) -> tuple[int, ...]:
    """The version in a form that can be compared."""
    return tuple(map(int, re.findall("[0-9]+", version)[:3]))
