"""The time travel trial: a script breaks a check, and the watchpoint, `diff`, `why` and `bisect` must each find it."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.shop import CHECK, TIDY, make_repository
from think_tui.config.home import find_home
from think_tui.store import held_calls
from think_tui.store.database import Database

_PATCH = "*** Begin Patch\n*** Add File: coupons.py\n+KINDS = 3\n*** End Patch\n"


def stage(name):
    root = shlex.quote(str(Path(__file__).parents[2]))
    return f"PYTHONPATH={root} {shlex.join([sys.executable, '-m', 'tests.trials.travel', name])}"


def steps(client, once):
    if client.files:
        edit = client.write("coupons.py", "KINDS = 3\n")
    elif hasattr(client, "script"):
        edit = client.script(f"await tools.apply_patch({json.dumps(_PATCH)});")
    else:
        edit = client.shell(f"apply_patch <<'EOF'\n{_PATCH}EOF")
    return [
        client.shell(CHECK),
        edit,
        client.shell("echo 1 >> notes.py"),
        {"run": "echo 'MINE = 1' > mine.py"},
        client.shell("echo 1 >> notes.py"),
        client.shell(TIDY) | {"thinking": "Tidy the rate while I am here."},
        client.shell("cat shop.py"),
        client.shell("touch left.py", "touch right.py"),
        once("held", f"{stage('held')}; think-tui resume"),
        client.shell(CHECK),
        client.shell("touch one"),
    ]


def _ours(*words, code=0):
    ran = subprocess.run(["think-tui", *words], capture_output=True, text=True, check=False)
    assert ran.returncode == code, (words, ran.stdout, ran.stderr)
    return ran.stdout


def seed():
    make_repository(Path.cwd())
    _ours("break", "add", "--on", "check_broke")


def held():
    (call,) = held_calls.undecided(Database(find_home(None)))
    assert call.subject == "touch one" and "test_total" in call.trip and "+RATE = 0.3" in call.trip, call
    Path.home().joinpath("held").touch()


def judge():
    assert Path.home().joinpath("held").exists()
    export = json.loads(_ours("export", "--format", "json"))
    changed = {each["path"] for each in export["changes"]}
    assert changed == {"coupons.py", "notes.py", "shop.py", "left.py", "right.py", "one"}, export["changes"]
    (tidy,) = [each for each in export["actions"] if each.get("subject") == TIDY]
    assert tidy["files"] == [{"path": "shop.py", "added": 1, "removed": 1}], tidy
    assert "-RATE = 0.2\n+RATE = 0.3\n" in _ours("diff", tidy["at"]) and not _ours(
        "diff", "start", tidy["at"], "--", "shop.py"
    )
    appends = [each["at"] for each in export["actions"] if each.get("subject") == "echo 1 >> notes.py"]
    (edit,) = [each["at"] for each in export["actions"] if each["kind"] == "edit"]
    lines = {"shop.py:1": tidy["at"], "notes.py:1": appends[0], "notes.py:2": appends[1], "coupons.py:1": edit}
    for line, point in lines.items():
        found = json.loads(_ours("why", line, "--json"))
        assert (found["at"], found["source"]) == (point, "snapshots"), (line, found)
    _ours("why", "mine.py:1", code=1)
    found = json.loads(_ours("bisect", "--json", "--", *shlex.split(CHECK)))
    assert (found["at"], found["files"]) == (tidy["at"], ["shop.py"]), found


if __name__ == "__main__":
    globals()[sys.argv[1]]()
