"""Runs of the real hook that a test moves on by hand, so that their order is the test's to choose."""

import json
import threading
import time
from itertools import count
from pathlib import Path
from queue import SimpleQueue

from think_tui.clients.registry import client_named
from think_tui.steering.hook import ClientConnection, handle

_ids = count(1)


class HookRun:
    """It stops before each look at the gate, until `advance`."""

    def __init__(self, home, sent, client="claude", patience=86000.0, began=None, read_log=lambda event: None):
        self.sent, self.output, self.is_done, self.error = sent, None, False, None
        self._orders, self._arrivals = SimpleQueue(), SimpleQueue()
        line = ClientConnection(self._hear, began or time.time(), patience, self._wait_for_order, read_log)
        threading.Thread(target=self._run, args=(home, client_named(client), sent, line), daemon=True).start()
        self._await()

    def _run(self, *arguments):
        try:
            handle(*arguments)
        except Exception as error:
            self.error = error
        self.is_done = True
        self._arrivals.put(None)

    def _hear(self, line):
        assert self.output is None, "the hook spoke twice"
        self.output = json.loads(line)

    def _wait_for_order(self):
        self._arrivals.put(None)
        return self._orders.get()

    def _await(self):
        self._arrivals.get(timeout=60)
        if self.error:
            raise self.error

    def advance(self, cut=False):
        if not self.is_done:
            self._orders.put(cut)
            self._await()
        return self

    @property
    def refusal(self):
        return (self.output or {}).get("hookSpecificOutput", {}).get("permissionDecisionReason")

    @property
    def told(self):
        said = (self.output or {}).get("hookSpecificOutput", {})
        return self.refusal or said.get("additionalContext") or (self.output or {}).get("reason", "")

    @property
    def ran(self):
        return self.is_done and self.refusal is None


class HookedConversation:
    """One conversation of Claude Code, as its hooks see it."""

    def __init__(self, home, conversation="c1", directory=None, **more):
        home.mkdir(exist_ok=True)
        self.home, self.runs = home, []
        self._common = {"session_id": conversation, "cwd": str(directory or Path.cwd()), **more}

    def send(self, name, patience=86000.0, began=None, **more):
        sent = self._common | {"hook_event_name": name} | more
        self.runs.append(HookRun(self.home, sent, patience=patience, began=began))
        return self.runs[-1].advance()

    def call(self, tool, arguments, **more):
        return self.send("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id=f"t{next(_ids)}", **more)

    def shell(self, command, **more):
        return self.call("Bash", {"command": command}, **more)

    def next_response(self):
        return self.send("PostToolBatch")

    def close(self):
        for run in self.runs:
            run.advance(cut=True)
