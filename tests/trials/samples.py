"""Remakes the sample logs: one small task in each real client, with the client's own prompts taken out."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.data import CASES, read_jsonl, write_jsonl
from tests.trials.clients import CLIENTS
from tests.trials.playing import play

SAMPLES = CASES / "samples"
HOME = "/home/user"
CHECK = "python3 -B -m unittest -q"
WRONG, RIGHT = "def vat(net):\n    return net * 2\n", "def vat(net):\n    return net / 5\n"
_TEST = (
    "import unittest\nfrom tax import vat\n\n\nclass Vat(unittest.TestCase):\n"
    "    def test_a_fifth(self):\n        self.assertEqual(vat(100), 20)\n"
)
THOUGHTS = ["See how the test fails.", "The tax is doubled, and should be a fifth.", "Run it again."]
ANSWER = "The tax is a fifth now, and the test passes."
_LOGS = {
    "claude": ".claude/projects/*/*.jsonl",
    "codex": ".codex/sessions/**/*.jsonl",
    "gemini": ".gemini/tmp/*/chats/*.jsonl",
    "copilot": ".copilot/session-state/*/events.jsonl",
    "opencode": ".local/share/opencode/opencode.db",
    "pi": ".pi/agent/sessions/*/*.jsonl",
    "qwen": ".qwen/projects/*/chats/*.jsonl",
}
_TABLES = ("session", "message", "part", "session_v2", "session_message", "session_part")
# A client's prompts and tool descriptions are sentences. Its ids, names and short framing are kept.
_MOST_WORDS_OF_THEIRS = 8
_OUR_WORDS = (*THOUGHTS, ANSWER, CHECK, "net * 2", "net / 5", "test_a_fifth", "Ran 1 test")
_THEIR_MARKS = ("<system-reminder>", "<filesystem>", "Generated with", "Co-Authored-By")
_TOOL_LISTS = ("tools", "toolsAdded", "dynamic_tools")


def steps(client):
    patch = "*** Begin Patch\n*** Update File: tax.py\n@@\n-    return net * 2\n+    return net / 5\n*** End Patch\n"
    if client.files:
        # Some clients edit a file only once they have read it.
        edits = [client.read("tax.py"), client.edit("tax.py", "net * 2", "net / 5")]
    elif hasattr(client, "script"):
        edits = [client.script(f"await tools.apply_patch({json.dumps(patch)});")]
    else:
        edits = [client.shell(f"apply_patch <<'EOF'\n{patch}EOF")]
    return [
        client.shell(CHECK) | {"thinking": THOUGHTS[0], "tokens": 1000},
        *edits[:-1],
        edits[-1] | {"thinking": THOUGHTS[1], "tokens": 2000},
        client.shell(CHECK) | {"thinking": THOUGHTS[2], "tokens": 3000},
        {"say": ANSWER, "tokens": 4000},
    ]


def scrubbed(value, home):
    """The value without the machine's paths, the tools' schemas, or any longer text that the script did not cause."""
    if isinstance(value, dict):
        return {scrubbed(key, home): [] if key in _TOOL_LISTS else scrubbed(each, home) for key, each in value.items()}
    if isinstance(value, list):
        return [scrubbed(each, home) for each in value]
    if not isinstance(value, str):
        return value
    is_theirs = len(value.split()) > _MOST_WORDS_OF_THEIRS and not any(each in value for each in _OUR_WORDS)
    is_theirs = is_theirs or any(each in value for each in _THEIR_MARKS)
    return "" if is_theirs else value.replace(str(home), HOME).replace(home.name, "user")


def _dump(database, home):
    """The statements that make the conversation's tables again."""
    with closing(sqlite3.connect(database)) as db:
        for table in _TABLES:
            columns = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
            if not columns:
                continue
            yield f"CREATE TABLE {table} ({', '.join(columns)});\n"
            for row in db.execute(f"SELECT * FROM {table}").fetchall():
                kept = [
                    json.dumps(scrubbed(json.loads(each), home)) if name == "data" else scrubbed(each, home)
                    for name, each in zip(columns, row, strict=True)
                ]
                values = db.execute(f"SELECT {', '.join(['quote(?)'] * len(kept))}", kept).fetchone()
                yield f"INSERT INTO {table} VALUES ({', '.join(values)});\n"


def record(name, prefixes, home):
    client = CLIENTS[name]
    (home / "project").mkdir()
    (home / "project" / "tax.py").write_text(WRONG)
    (home / "project" / "test_tax.py").write_text(_TEST)
    if not play(client, prefixes, steps(client), "true", client.headless, home):
        return False
    (log,) = home.glob(_LOGS[client.name])
    SAMPLES.mkdir(exist_ok=True)
    if log.suffix == ".db":
        (SAMPLES / f"{name}.sql").write_text("".join(_dump(log, home)), "utf-8")
    else:
        write_jsonl(SAMPLES / f"{name}.jsonl", scrubbed(read_jsonl(log), home))
    return (home / "project" / "tax.py").read_text() == RIGHT


def record_all(clients):
    """Returns the exit status."""
    failed = False
    for name, prefixes in clients.items():
        with tempfile.TemporaryDirectory(prefix="sample-") as home:
            is_made = record(name.partition("@")[0], prefixes, Path(home).resolve())
        print(f"{name:<19} {'recorded' if is_made else 'FAIL: the task was not done'}", flush=True)
        failed |= not is_made
    return int(failed)
