"""The hook runs twice or more for every call of an agent, and most of its time goes on imports."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import environment
from tests.support.usual_calls import ON_THOUGHT, UsualCalls, set_rules

_NEEDED = "import collections.abc, contextlib, fnmatch, gc, importlib, json, pathlib, signal, sqlite3, typing"
# For the lock on the store, for the diff of an edit, and for the name of a folder of snapshots.
_ALSO = {"fcntl", "difflib", "heapq", "_heapq", "zlib"}
_MOST_OF_OURS = 46
_FOR_SNAPSHOTS = 9


def loaded(code, *words, sent=b""):
    """With -S, so that no `.pth` file has loaded anything."""
    listing = f"import sys; {code}; print(*sys.modules)"
    words = [sys.executable, "-S", "-c", listing, *map(str, words)]
    ran = subprocess.run(words, input=sent, env=environment(), capture_output=True, check=True)
    assert not ran.stderr
    return set(ran.stdout.decode().split())


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "copilot", "opencode", "pi", "qwen"])
def test_a_usual_run_imports_little(home, shop, client):
    set_rules(home, Path.cwd())
    set_rules(home, Path.cwd(), [ON_THOUGHT])
    calls, needed = UsualCalls(client, Path.home(), Path.cwd()), loaded(_NEEDED) | _ALSO
    for_git = loaded("import subprocess")

    def run(name, sent):
        flags = ("--client", client, "--home", home, "--patience", 60, "--event", name)
        return loaded("from think_tui.cli import main; main(sys.argv[1:])", "hook", *flags, sent=sent)

    run(*calls.event("start"))
    run(*calls.event("prompt"))
    check = "pytest -k 'key=1' tests/test_the_totals_of_a_cart.py"
    for call, subject, writes in (
        (calls.shell, "rg total", False),
        (calls.shell, check, True),
        (calls.edit, "a.py", True),
    ):
        for event in call(subject):
            modules = run(*event)
            ours = {each for each in modules if each.startswith("think_tui")}
            assert modules - ours - needed <= (for_git if writes else set())
            assert ("think_tui.snapshots.capture" in ours) == writes
            assert len(ours) <= _MOST_OF_OURS + _FOR_SNAPSHOTS * writes
