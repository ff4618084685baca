"""A coding conversation of our own writing, in Claude Code's format, with times, diffs and exit codes."""

from datetime import UTC, datetime
from itertools import count

from tests.support.transcripts import Claude

REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)


def failing(*tests):
    lines = [f"FAILED tests/test_cart.py::{name} - assert 1 == 2" for name in tests]
    return "\n".join([*lines, f"=== {len(tests)} failed, 3 passed in 0.12s ==="])


class Work(Claude):
    def begin(self):
        super().begin()
        self.seconds, self.parent = count(1_790_000_000), None

    def write(self, *records):
        for record in records:
            record["timestamp"] = datetime.fromtimestamp(next(self.seconds), UTC).isoformat()
            record["parentUuid"], self.parent = self.parent, record["uuid"]
        super().write(*records)

    def say(self, text):
        self.message("assistant", [{"type": "text", "text": text}])

    def run(self, command, output="", code=0):
        self.call("Bash", {"command": command}, f"Exit code {code}\n{output}" if code else output, failed=bool(code))

    def tests(self, *failures, command="pytest"):
        output = failing(*failures) if failures else "=== 4 passed in 0.10s ==="
        self.run(command, output, int(bool(failures) and "|" not in command))

    def edit(self, path, old, new, refusal=None):
        arguments = {"file_path": f"{self.project}/{path}", "old_string": old, "new_string": new}
        self.call("Edit", arguments, "Updated." if refusal is None else REFUSED + refusal, failed=refusal is not None)

    def detailed(self, tool, arguments, output="", /, **details):
        """A call whose result has the client's own `toolUseResult`. Returns the call's id."""
        key = next(self.ids)
        self.message("assistant", [{"type": "tool_use", "id": key, "name": tool, "input": arguments}])
        block = {"type": "tool_result", "tool_use_id": key, "content": output}
        about = {"sessionId": self.conversation, "cwd": str(self.project), "uuid": next(self.ids), "type": "user"}
        self.write(about | {"message": {"content": [block]}, "toolUseResult": details})
        return key

    def in_background(self, command, task="b1"):
        said = f"Command running in background with ID: {task}."
        return self.detailed("Bash", {"command": command, "run_in_background": True}, said, backgroundTaskId=task)

    def notify(self, code, task="b1"):
        summary = f"<summary>Background command failed with exit code {code}</summary>"
        self.prompt(f"<task-notification><task-id>{task}</task-id>{summary}</task-notification>")
