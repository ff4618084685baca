"""Single records of a Codex log, and what the reader makes of them."""

import json
from pathlib import Path

from think_tui.clients.codex.log import CodexReader
from think_tui.clients.entries import Call, Result, Text

READER = CodexReader("codex", Path("/codex"))
STAMP = "2026-03-01T10:00:00.000Z"
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@ def f():\n-old\n+new\n*** End Patch"
CHANGES = {"/p/a.py": {"type": "update", "unified_diff": "@@ -3 +3 @@\n-old\n+new\n"}}
SPAWNED = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}


def record(kind, /, **payload):
    return {"timestamp": STAMP, "type": kind, "payload": payload}


def meta(**more):
    return record("session_meta", **{"id": "t", "cwd": "/p", **more})


def item(kind, **payload):
    return record("response_item", type=kind, **payload)


def event(kind, **payload):
    return record("event_msg", type=kind, **payload)


def user(*texts, **more):
    return item("message", role="user", content=[{"type": "input_text", "text": each} for each in texts], **more)


def call(key, name, /, **arguments):
    return item("function_call", call_id=key, name=name, arguments=json.dumps(arguments))


def output(key, text):
    return item("function_call_output", call_id=key, output=text)


def framed(key, status, text):
    return output(key, f"Chunk ID: 1\nWall time: 1.5 seconds\nProcess {status}\nOutput:\n{text}")


def script(key, source):
    return item("custom_tool_call", call_id=key, name="exec", namespace="functions", input=source)


def printed(key, *texts, status="completed"):
    return output(key, [{"text": each} for each in (f"Script {status}\nWall time 0.5 seconds\nOutput:\n", *texts)])


def chunk(text, **status):
    return json.dumps({"chunk_id": "1", "wall_time_seconds": 1, **status, "output": text})


def completed(kind, **fields):
    return event("item_completed", item={"type": kind, "id": "exec-1", **fields})


def ran(command, code, text="", **more):
    fields = {"exit_code": code, "aggregated_output": text, "duration": {"secs": 2, "nanos": 500_000_000}}
    return completed("CommandExecution", command=["/bin/bash", "-lc", command], **fields, **more)


EVENTS = meta(history_mode="paginated")


def read(*records, kind=object):
    """Read with a memory that is kept, and with one that goes through JSON after each record."""
    kept, stored, entries = {}, {}, []
    for each in records:
        found = READER.entries(each, kept)
        assert found is not None
        assert found == READER.entries(each, stored)
        stored = json.loads(json.dumps(stored, sort_keys=True))
        entries += found
    return [each for each in entries if isinstance(each, kind)]


def rows(*records):
    results = read(*records, kind=Result)
    ended = {each.key: (each.exit_code, each.failed, each.output) for each in results}
    assert len(ended) == len(results)
    return [(each.key, each.subject, *ended.get(each.key, ())) for each in read(*records, kind=Call)]


def texts(*records):
    return [each.text for each in read(*records, kind=Text)]


LOOP = (
    EVENTS,
    script("s", "for (const c of commands()) text((await tools.exec_command({cmd: c})).output)"),
    ran("make", 0, "built"),
    ran("make test", 3, "bad"),
    printed("s", "built", "bad"),
)
POLLED = (
    script("s", 'text(await tools.exec_command({cmd: "pytest"}))'),
    printed("s", status="running with cell ID 4"),
    call("w", "wait", cell_id="4"),
    printed("w", chunk("one\n", session_id=7)),
    script("p", 'text(await tools.write_stdin({session_id: 7, chars: ""}))'),
    printed("p", chunk("two\n", session_id=7)),
    call("q", "write_stdin", session_id=7),
    output("q", "write_stdin failed: stdin is closed"),
    call("r", "write_stdin", session_id=7),
    framed("r", "exited with code 1", "three\n"),
)
THINKING = (
    EVENTS,
    script("s", "await tools.mcp__my_think__think({thought: idea()})"),
    completed(
        "McpToolCall",
        server="my-think",
        tool="think",
        arguments={"thought": "Hm."},
        result={"structuredContent": {"session": "x"}},
    ),
    printed("s"),
)
PATCHED = (
    meta(),
    script("s", f"const patch = {json.dumps(PATCH)};\ntext(await tools.apply_patch(patch))"),
    event("patch_apply_end", call_id="exec-1", success=True, changes=CHANGES),
    printed("s", "{}"),
)
