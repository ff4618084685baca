"""The first release, out of this repository's history."""

import io
import subprocess
import sys
import tarfile

import pytest

from tests.support.data import ROOT

RELEASE = "70936a7"


def released_command(folder, module="think_tui.__main__"):
    """Python's arguments for running it, or a module of ours that imports it, from a copy in that folder."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE, "think_tui"], capture_output=True)
    if archive.returncode:
        pytest.skip("the released commit is not in this checkout")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(copy := folder / "released", filter="data")
    # Only the release has a package named domain.
    return ["-c", f"import sys; sys.path[:0] = {[str(copy), str(ROOT)]!r}; import think_tui.domain, {module}"]


def fill_released_store(home, folder, sessions, length, logs=()):
    """Have the first release write that many sessions of that length, with notes and dead ends, and import the logs."""
    filler = released_command(folder, "tests.support.released_filler")
    subprocess.run([sys.executable, *filler, home, str(sessions), str(length)], check=True)
    importing = [sys.executable, *released_command(folder), "--home", home, "import"]
    for log in logs:
        subprocess.run([*importing, log], check=True, capture_output=True)
