"""An agent that really runs its commands, with our real hook around each, and logs them as Claude Code does."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from tests.support.hooks import HookRun
from tests.support.shop import GIT_IDENTITY
from tests.support.transcripts import Claude
from think_tui.cli.runner import run
from think_tui.clients.registry import client_named
from think_tui.ingest.live_log import read_up_to
from think_tui.snapshots import places
from think_tui.snapshots.journal import snapshots_in


class Ran(NamedTuple):
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def json(self):
        assert self.raw, self.err
        return json.loads(self.raw)


def think(*words):
    """Run a command in this process, on the user's usual home."""
    out, err = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO()
    # A bisect would keep this process's signals.
    with redirect_stdout(out), redirect_stderr(err), patch("signal.signal"):
        code = run(list(map(str, words)))
    return Ran(code, out.buffer.getvalue(), err.getvalue())


class LiveAgent(Claude):
    """Without `has_ids` its hooks name no call, as in Gemini CLI. Without `is_hooked` they do not run."""

    def __init__(self, conversation="c1", project=None, has_ids=True, home=None):
        super().__init__(conversation, project)
        self.home, self.has_ids, self.is_hooked = home or Path.home() / ".think-tui", has_ids, True
        self.home.mkdir(exist_ok=True)
        self.parent, self.last_run = None, None

    def write(self, *records):
        for record in records:
            record["timestamp"] = datetime.fromtimestamp(time.time(), UTC).isoformat()
            record["parentUuid"], self.parent = self.parent, record["uuid"]
        super().write(*records)

    def hook(self, name, **more):
        if self.is_hooked:
            sent = {"session_id": self.conversation, "cwd": str(self.project), "transcript_path": str(self.path)}
            read_log = partial(read_up_to, self.home, client_named("claude"))
            self.last_run = HookRun(self.home, sent | {"hook_event_name": name} | more, read_log=read_log).advance()
        return self.last_run

    def prompt(self, text):
        self.hook("UserPromptSubmit")
        super().prompt(text)

    def say(self, text="Done."):
        self.message("assistant", [{"type": "text", "text": text}])
        self.hook("Stop")

    def begin_call(self, tool, arguments):
        key = f"{self.conversation}-{next(self.ids)}"
        self.message("assistant", [{"type": "tool_use", "id": key, "name": tool, "input": arguments}])
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": key if self.has_ids else None}
        self.hook("PreToolUse", **call)
        return key, call

    def end_call(self, begun, output="", code=0, with_hook=True, **details):
        key, call = begun
        if with_hook:
            self.hook("PostToolUseFailure" if code else "PostToolUse", **call)
        text = f"Exit code {code}\n{output}" if code else output
        block = {"type": "tool_result", "tool_use_id": key, "content": text, "is_error": bool(code)}
        about = {"sessionId": self.conversation, "cwd": str(self.project), "uuid": next(self.ids), "type": "user"}
        self.write(about | {"message": {"content": [block]}, "toolUseResult": details})

    def begin_command(self, command):
        return self.begin_call("Bash", {"command": command})

    def shell(self, command):
        """Run a command outside any call, as the person would."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
        return subprocess.run(command, shell=True, cwd=self.project, env=os.environ | GIT_IDENTITY, **options)

    def run(self, command, thought=None):
        if thought:
            self.reason(thought)
        begun = self.begin_command(command)
        ran = self.shell(command)
        self.end_call(begun, ran.stdout, ran.returncode)
        return ran

    def put(self, name, text):
        begun = self.begin_call("Write", {"file_path": str(self.project / name), "content": text})
        (self.project / name).parent.mkdir(parents=True, exist_ok=True)
        (self.project / name).write_text(text)
        self.end_call(begun, "Written.")

    @property
    def place(self):
        return places.place_for(self.home, os.path.realpath(self.project))

    @property
    def snapshots(self):
        return snapshots_in(self.place)

    @property
    def session(self):
        return next(each["id"] for each in think("sessions", "--json").json if self._is_ours(each["id"]))

    def _is_ours(self, session):
        return think("export", session, "--format", "json").json["session"]["conversation"] == self.conversation

    def export(self):
        return think("export", self.session, "--format", "json").json

    def changes(self):
        return {each["path"]: (each["status"], each["added"], each["removed"]) for each in self.export()["changes"]}

    def action(self, subject):
        return next(each for each in self.export()["actions"] if each.get("subject") == subject)


def python(code):
    """A command whose text does not tell which files it changes."""
    return f"{sys.executable} -c \"exec(bytes.fromhex('{code.encode().hex()}'))\""


def files_in(folder, without=(".git",)):
    """Each file's bytes and whether it is executable, or a link's target."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if each not in without]
        for path in (Path(parent, each) for each in (*names, *folders) if each not in without):
            if path.is_symlink():
                found[str(path.relative_to(folder))] = os.readlink(path)
            elif path.is_file():
                found[str(path.relative_to(folder))] = path.read_bytes(), bool(path.stat().st_mode & 0o100)
    return found
