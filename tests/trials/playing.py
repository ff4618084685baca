"""Plays a model's turns to a real client, through `real_client.py` and the relay."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.data import write_jsonl
from tests.trials import real_client, relay

SECONDS = 180
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", ""), "/usr/sbin"])


def play(client, prefixes, steps, setup, command, home):
    """Returns whether the client took every turn. What it printed is left in `output.txt`."""
    script = write_jsonl(home / "steps.jsonl", steps)
    setup = f"{shlex.join([sys.executable, relay.__file__])} && {setup}"
    options = {"--home": home, "--setup": setup, "--command": command, "--timeout": SECONDS}
    flags = [*(f"--clients={each}" for each in prefixes), *(f"{key}={value}" for key, value in options.items())]
    with (home / "output.txt").open("w") as output:
        words = [sys.executable, real_client.__file__, client.name, script, *flags]
        return not subprocess.run(words, env={"PATH": SEARCH_PATH}, stdout=output, stderr=output).returncode
