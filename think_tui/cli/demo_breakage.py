"""The demo's last conversation, in which a script really breaks a test, so that a bisect can find it."""

import shlex
import shutil
import subprocess
import sys
import time
import tomllib
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from think_tui.clients.demo_log import CLIENT, DemoLog
from think_tui.clients.registry import log_readers
from think_tui.config.settings import Settings
from think_tui.ingest.transcript import Transcript
from think_tui.snapshots.git import Git
from think_tui.steering.hook import ClientConnection, handle
from think_tui.store.repository import SessionRepository
from think_tui.text.json import Json


def play_breakage(home: Path, settings: Settings, delay: float) -> None:
    """Play the conversation in a repository inside the demo's home. Without git it does nothing."""
    if shutil.which("git") is None:
        return
    script = tomllib.loads(files("think_tui").joinpath("data", "demo-breakage.toml").read_text(encoding="utf-8"))
    project = home.resolve() / "shop"
    for name, text in script["files"].items():
        _write(project / name, text)
    Git.of_the_user(str(project)).run("init", "--quiet", "--template=")
    log = DemoLog(home / "breakage.jsonl", str(project), "demo-breakage", "coupons")
    python = "python3" if shutil.which("python3") else shlex.quote(sys.executable)

    def hook(sent: Json) -> None:
        handle(home, CLIENT, sent, ClientConnection(lambda said: None, time.time()))

    with closing(SessionRepository(home)) as repository:
        for step in script["step"]:
            step |= {"run": step["run"].replace("PYTHON", python)} if "run" in step else {}
            log.begin(step, time.time())
            if step.keys() & {"run", "write"}:
                hook(log.hook_input(step))
                result = _carry_out(step, project)
                hook(log.hook_input(step, has_ended=True))
                log.end(step | result, time.time())
            elif "think" not in step:
                hook(log.turn_input(is_over="say" in step))
            transcript = Transcript.recognise(log.path, log_readers())
            while transcript and transcript.catch_up(repository, settings):
                pass
            time.sleep(delay * (1 if "think" in step else 0.5))


def _carry_out(step: Json, project: Path) -> Json:
    if "write" in step:
        _write(project / step["write"], step["text"])
        return {}
    ran = subprocess.run(step["run"], shell=True, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return {"output": ran.stdout + ran.stderr, "exit": ran.returncode}


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
