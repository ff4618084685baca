"""The hook's processor time, as `setup` installs it, beside a bare start of the same Python."""

import compileall
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean

from tests.benchmarks.figure import Figure, ms
from tests.support.data import OUTSIDE, ROOT, read_jsonl
from tests.support.processes import environment
from tests.support.usual_calls import ON_THOUGHT, UsualCalls, set_rules
from think_tui.clients.log_tail import TAIL_BYTES
from think_tui.clients.registry import client_named
from think_tui.setup.hooks import own_text

CALLS = 30
_LOGS = {
    "claude": "long-logs/claude-2a7b3c91.jsonl",
    "codex": "long-logs/codex-48582a51.jsonl",
    "gemini": "client-logs/gemini.jsonl",
    "copilot": "client-logs/copilot.jsonl",
    "opencode": None,
    "pi": None,
    "qwen": None,
}
_MADE_UP = ("git status --short", "pytest -q tests/test_cart.py::test_totals", "grep -rn 'total =' shop")


class Installed:
    """As from a wheel, and with no `.pth` file, whose imports would pad both sides of the ratio."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True, clear=True)
        self.python, self.script = str(folder / "bin" / "python"), folder / "bin" / "think-tui"
        package = Path(sysconfig.get_path("purelib", vars={"base": folder}), "think_tui")
        shutil.copytree(ROOT / "think_tui", package, ignore=shutil.ignore_patterns("__pycache__"))
        compileall.compile_dir(package, quiet=1)
        self.script.write_text(f"#!{self.python}\n" + _our_script().read_text().partition("\n")[2])
        self.script.chmod(0o700)


def _our_script():
    return Path(sys.executable).with_name("think-tui")


def _words(client, home, user, event):
    """What the client runs at that event, after the program's name."""
    if client in ("opencode", "pi"):
        plugin = own_text(client_named(client).hooks, ["hook", "--client", client, "--home", str(home)])
        settings = json.loads(plugin.partition("ourTools } = ")[2].partition(";\n")[0])
        return [*settings["command"], "--patience", str(settings["patience"]), "--confirm"]
    file = {"codex": "hooks.json", "copilot": "hooks/think-tui.json"}.get(client, "settings.json")
    entry = json.loads((user / f".{client}" / file).read_text())["hooks"][event][0]
    line = entry["bash"] if "bash" in entry else entry["hooks"][0]["command"]
    return shlex.split(line.partition(" || ")[0])[1:]


def spent_on(words, sent, user):
    """Processor time and output. A plugin keeps the input open, and confirms what it is told."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(words, env={"HOME": str(user)}, bufsize=0, **pipes) as process:
        process.stdin.write(sent)
        if "--confirm" not in words:
            process.stdin.close()
        if (said := process.stdout.readline()) and "--confirm" in words:
            process.stdin.write(b"y")
        assert not (errors := process.stderr.read()), errors
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    assert not status
    return usage.ru_utime + usage.ru_stime, said


def _past(client):
    """A log that fills all that the hook may read of it."""
    if not (_LOGS[client] and (log := OUTSIDE / _LOGS[client]).exists()):
        return b""
    return log.read_bytes() * (TAIL_BYTES // log.stat().st_size + 1)


@cache
def _commands():
    if not (logs := sorted(OUTSIDE.glob("long-logs/claude-*.jsonl"))):
        return _MADE_UP * (CALLS // len(_MADE_UP))
    responses = (each["message"] for log in logs for each in read_jsonl(log) if each.get("type") == "assistant")
    blocks = (block for each in responses for block in each["content"])
    commands = [each["input"]["command"] for each in blocks if each.get("name") == "Bash"]
    return commands[:: len(commands) // CALLS][:CALLS]


def _measured(installed, calls, words_at, user):
    """Mean seconds, by what was run. Every third call is an edit."""
    for moment in ("start", "prompt"):
        name, sent = calls.event(moment)
        spent_on([installed.script, *words_at(name)], sent, user)
    times = defaultdict(list)
    for number, command in enumerate(_commands()):
        events = calls.edit("shop/cart.py") if number % 3 == 2 else calls.shell(command)
        for when, (name, sent) in zip(("before", "after"), events, strict=True):
            seconds, said = spent_on([installed.script, *words_at(name)], sent, user)
            assert not said, said
            times[when].append(seconds)
            times["bare"].append(spent_on([installed.python, "-c", "pass"], b"", user)[0])
        times["floor"].append(spent_on([installed.python, "-c", "import json, sqlite3"], b"", user)[0])
    return {name: fmean(each) for name, each in times.items()}


def hook(stores):
    home, user = stores.copy(90, 100, 1000), stores.folder / "user"
    shutil.rmtree(user, ignore_errors=True)
    # It is no repository, since snapshots have figures of their own.
    (project := user / "shop").mkdir(parents=True)
    installed = Installed(stores.folder / "installed")
    for client in _LOGS:
        words = [_our_script(), "setup", client, "--hooks", "--home", home]
        subprocess.run(words, env=environment(HOME=str(user), PATH=""), capture_output=True, check=True)
    source = "" if OUTSIDE.exists() else ", made-up commands and short logs"

    def figure(title, client):
        calls = UsualCalls(client, user, project, _past(client))
        times = _measured(installed, calls, lambda name: _words(client, home, user, name), user)
        before, after, floor = (times[each] / times["bare"] for each in ("before", "after", "floor"))
        detail = f"before a call {before:.2f}x, after {after:.2f}x; bare Python {ms(times['bare'])}"
        detail += f", with `json` and `sqlite3` {floor:.2f}x{source}"
        return Figure(f"Hook, {title}", (before + after) / 2, "x", 3.5, detail)

    set_rules(home, project)
    yield figure("Claude Code, with no breakpoint on thoughts", "claude")
    set_rules(home, project, [ON_THOUGHT])
    for client in _LOGS:
        yield figure(client_named(client).title, client)
