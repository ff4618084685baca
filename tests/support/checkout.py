"""A coding conversation with a struggle, a refusal, an undone edit and a rewind, as Claude Code would log it."""

import time
from datetime import UTC, datetime

from tests.support.transcripts import Claude

FAILURE = "--- FAIL: TestCheckout (0.01s)\n    pty_test.go:41: read 0 bytes, want 12\nFAIL\nFAIL\tshop/cart\t0.3s"
SUCCESS = "ok  \tshop/cart\t0.3s"
_REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


class Coder(Claude):
    """Its records are chained, and stamped `pace` seconds apart from `start`. With no pace, they are stamped now."""

    def __init__(self, start=0, pace=0, **options):
        super().__init__(**options)
        self.clock, self.pace, self.last, self.fork = start, pace, None, None

    def write(self, record):
        self.clock = self.clock + self.pace if self.pace else time.time()
        stamp = datetime.fromtimestamp(self.clock, UTC).isoformat()
        super().write(record | {"parentUuid": self.last, "timestamp": stamp, "gitBranch": "fix-cart"})
        self.last = record["uuid"]

    def prompt(self, text):
        self.fork = self.last
        super().prompt(text)

    def rewind_and_prompt(self, text):
        self.last = self.fork
        self.prompt(text)

    def say(self, text):
        self.message("assistant", [{"type": "text", "text": text}])

    def read(self, path):
        self.call("Read", {"file_path": f"{self.project}/{path}"}, "package cart")

    def edit(self, path, old, new, refusal=None):
        arguments = {"file_path": f"{self.project}/{path}", "old_string": old, "new_string": new}
        self.call("Edit", arguments, _REFUSED + refusal if refusal else "Done.", failed=bool(refusal))

    def run(self, command, output="", failed=False):
        self.call("Bash", {"command": command}, "Exit code 1\n" * failed + output, failed)

    def begin_call(self, tool, arguments):
        key = next(self.ids)
        self.message("assistant", [{"type": "tool_use", "id": key, "name": tool, "input": arguments}])
        return lambda result: self.message("user", [{"type": "tool_result", "tool_use_id": key, "content": result}])


def checkout(log):
    """Yields after each part, so that a test can look on as it grows."""
    log.prompt("Why does CI fail on main?")
    log.read("ci.yml")
    log.say("TestCheckout is flaky.")
    yield
    log.prompt("Skip that test.")
    log.edit("cart/pty_test.go", "run(t)", "t.Skip()")
    log.say("It is skipped.")
    yield
    log.rewind_and_prompt("Fix it, and without a sleep.")
    log.reason("The reader may close before the last flush.")
    log.say("The reader may close before the flush.")
    for name in ("pty", "pipe", "cart", "pty_test"):
        log.read(f"cart/{name}.go")
        yield
    log.call("Grep", {"pattern": "Flush("}, "cart/pty.go")
    log.run("go test ./cart", FAILURE, failed=True)
    yield
    log.reason("Wait for the flush, then close.")
    log.edit("cart/pty.go", "pipe.Close()", "pipe.Flush()\npipe.Shut()")
    yield
    log.run("go test ./cart | tail", FAILURE)
    yield
    log.reason("A short sleep would hide the race.")
    log.edit("cart/pty_test.go", "read()", "time.Sleep(1)\nread()", refusal="no sleep")
    yield
    log.reason("I misread it: two goroutines close the pipe.")
    log.edit("cart/pty.go", "pipe.Flush()\npipe.Shut()", "pipe.Close()")
    yield
    log.edit("cart/internal/terminal/plumbing/of/the/checkout/closing_once.go", "close(done)", "once.Do(stop)")
    log.run("go test ./cart", SUCCESS)
    yield
    log.say("Only one goroutine closes the pipe now.")
    yield


def write_checkout(**options):
    log = Coder(**options)
    for _ in checkout(log):
        pass
    return log
