"""A log of Copilot CLI's, written an event at a time."""

from datetime import UTC, datetime
from itertools import count

from tests.support.data import write_jsonl
from think_tui.clients.registry import client_named


class CopilotLog:
    def __init__(self, directory="/work/shop", conversation="c1"):
        self.folder = client_named("copilot").log_reader().folder / "session-state" / conversation
        self.folder.mkdir(parents=True)
        self.path, self.records, self._numbers = self.folder / "events.jsonl", [], count(1)
        self.event("session.start", sessionId=conversation, context={"cwd": str(directory), "branch": "fix-cart"})

    def event(self, kind, agent=None, **data):
        """Each comes a second after the last."""
        number = next(self._numbers)
        self.now = 1_700_000_000 + number
        record = {"type": kind, "data": data, "id": f"e{number}"} | ({"agentId": agent} if agent else {})
        self.records.append(record | {"timestamp": datetime.fromtimestamp(self.now, UTC).isoformat()})
        self.save()

    def save(self):
        write_jsonl(self.path, self.records)

    def prompt(self, text, agent=None, **more):
        self.event("user.message", agent, content=text, transformedContent=f"<current_datetime/>\n{text}", **more)

    def respond(self, *calls, agent=None, said="", reasoning=None):
        """Its calls are numbered anew each time, as some providers do."""
        self.event("assistant.turn_start", agent)
        self.event(
            "session.usage_record", agent, usage={"inputTokens": 100, "outputTokens": 5.0, "cacheReadTokens": 60}
        )
        requests = [
            {"toolCallId": f"t{at}", "name": name, "arguments": given} for at, (name, given) in enumerate(calls)
        ]
        self.event("assistant.message", agent, content=said, reasoningText=reasoning, toolRequests=requests)

    def answer(self, text="", call="t0", agent=None, diff=None, **more):
        result = {"content": text, "detailedContent": diff}
        self.event("tool.execution_complete", agent, toolCallId=call, success=True, result=result, **more)

    def fail(self, message, call="t0"):
        self.event("tool.execution_complete", toolCallId=call, success=False, error={"message": message})

    def call(self, tool, arguments, text="", agent=None, **more):
        self.respond((tool, arguments), agent=agent)
        self.answer(text, agent=agent, **more)

    def shell(self, command, output, code, agent=None):
        text = f"{output}\n<shellId: 0 completed with exit code {code}>"
        self.call("bash", {"command": command}, text, agent, shellExecution={"exitCode": code})

    def sql(self, query, agent=None):
        self.call("sql", {"description": "Plan", "query": query}, agent=agent)


def a_days_work():
    log = CopilotLog()
    (log.folder / "workspace.yaml").write_text("id: c1\nname: 'Cart: it''s wrong'\nuser_named: true\n")
    log.prompt("Fix the cart.")
    log.sql("INSERT INTO todos (id, title) VALUES ('a', 'Find it; then think'), ('b', 'Fix it')")
    log.respond(("bash", {"command": "pytest"}), ("grep", {"pattern": "total"}), reasoning="Run the tests first.")
    log.answer("cart.py", "t1")
    log.answer("<command with shellId: 7 is still running after 30 seconds. Use read_bash to wait.>")
    log.call("read_bash", {"shellId": "7"}, "FAILED t.py::test_total\n<shellId: 7 completed with exit code 1>")
    log.respond(("task", {"description": "Look around"}))
    log.prompt("Look at the cart.", "a1", source="agent-c1")
    log.sql("UPDATE todos SET status = 'done' WHERE id = 'a'", "a1")
    log.respond(agent="a1", said="It subtracts.")
    log.answer("It subtracts.")
    log.event("session.compaction_complete", success=True)
    head = "\ndiff --git a/work/shop/cart.py b/work/shop/cart.py\n--- a/work/shop/cart.py\n+++ b/work/shop/cart.py\n"
    edit = {"path": "/work/shop/cart.py", "old_str": "-", "new_str": "+"}
    log.call("edit", edit, diff=f"{head}@@ -4,1 +4,1 @@\n-a - b\n+a + b\n", fileEdits=[{"path": edit["path"]}])
    log.shell("pytest", "1 passed in 0.1s", 0)
    log.respond(("bash", {"command": "git push"}))
    refusal = {"kind": "denied-interactively-by-user", "feedback": "Not yet"}
    log.event("permission.completed", toolCallId="t0", result=refusal)
    log.fail("The user rejected this tool call. User feedback: Not yet")
    log.respond(("bash", {"command": "sleep 99"}))
    log.event("abort", reason="user_abort")
    log.prompt("Thanks.")
    log.respond(said="Done.")
    log.event("abort", "a1", reason="subagent_cancelled")
    log.event("session.shutdown")
    return log
