"""opencode's database, written as opencode writes it: a row at a time, and each row again as it moves on."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

from think_tui.clients.registry import log_readers
from think_tui.config.settings import Settings
from think_tui.ingest.databases import LogDatabase
from think_tui.ingest.importer import TranscriptImport

SCHEMA = """
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, revert TEXT,
        time_created INTEGER, time_updated INTEGER);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created INTEGER,
        time_updated INTEGER, data TEXT);
    CREATE INDEX message_order ON message (session_id, time_created, id);
    CREATE INDEX part_order ON part (message_id, id);
"""
# What the upgrade to version 2 adds, less its copies of the messages.
VERSION_2 = """
    CREATE TABLE session_v2 AS SELECT *, NULL AS fork_session_id FROM session;
    CREATE UNIQUE INDEX session_v2_id ON session_v2 (id);
    CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id TEXT, type, time_created, time_updated, data);
    CREATE INDEX session_message_order ON session_message (session_id, time_created, id);
    CREATE TABLE session_part (message_id TEXT, ordinal, time_updated, data, PRIMARY KEY (message_id, ordinal));
"""


class Database:
    """It stays open, as a running client's does. `after_each` is called after every write."""

    def __init__(self, path=None, after_each=lambda: None):
        self.path, self.after_each = path or Path.home() / ".local/share/opencode/opencode.db", after_each
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {SCHEMA}")
        self.clock = count(1_800_000_000_000, 100)

    def run(self, sql, *values):
        self.db.execute(sql, values)
        self.after_each()

    def close(self):
        self.db.close()


class Conversation:
    def __init__(self, database, name="ses_1", parent=None, project=None):
        self.database, self.name, self.rows, self.message, self.asked = database, name, {}, None, None
        about = (name, parent, str(project or Path.cwd()), "New session - 2027-01-15T08:00:00.000Z", self.now())
        database.run("INSERT INTO session VALUES (?1, ?2, ?3, ?4, NULL, ?5, ?5)", *about)

    def now(self):
        return next(self.database.clock)

    def set(self, column, value):
        self.database.run(
            f"UPDATE session SET {column} = ?, time_updated = ? WHERE id = ?", value, self.now(), self.name
        )

    def add_message(self, **data):
        key = self.message = f"msg_{(now := self.now())}"
        self.rows[key] = data = data | {"time": {"created": now}}
        self.database.run("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", key, self.name, now, json.dumps(data))
        return key

    def add_part(self, **data):
        key = f"prt_{(now := self.now())}"
        self.rows[key] = data
        values = (key, self.message, self.name, now, json.dumps(data))
        self.database.run("INSERT INTO part VALUES (?1, ?2, ?3, ?4, ?4, ?5)", *values)
        return key

    def update(self, key, **data):
        self.rows[key] |= data
        sql = f"UPDATE {'part' if key.startswith('prt') else 'message'} SET data = ?, time_updated = ? WHERE id = ?"
        self.database.run(sql, json.dumps(self.rows[key]), self.now(), key)

    def user(self, *parts):
        self.asked = self.add_message(role="user")
        for part in parts:
            self.add_part(**part)
        return self.asked

    def prompt(self, text):
        return self.user({"type": "text", "text": text})

    def begin(self, **data):
        self.reply = self.add_message(role="assistant", parentID=self.asked, **data)
        self.add_part(type="step-start")

    def stream(self, text, kind="text"):
        start = self.now()
        key = self.add_part(type=kind, text="", time={"start": start})
        self.update(key, text=text[: len(text) // 2])
        self.update(key, text=text, time={"start": start, "end": self.now()})

    def ask(self, tool, arguments):
        key = self.add_part(type="tool", tool=tool, callID="call_0", state={"status": "pending", "input": {}})
        self.update(key, state={"status": "running", "input": arguments, "time": {"start": self.now()}})
        return key

    def answer(self, key, output="", error=None, **metadata):
        state = self.rows[key]["state"]
        ending = {"status": "error", "error": error} if error else {"status": "completed", "output": output}
        self.update(key, state=state | ending | {"metadata": metadata, "time": state["time"] | {"end": self.now()}})

    def finish(self, **data):
        tokens = {"input": 100, "output": 7, "reasoning": 3, "cache": {"read": 50, "write": 20}}
        self.message = self.reply
        self.add_part(type="step-finish", tokens=tokens)
        self.update(self.reply, tokens=tokens, time=self.rows[self.reply]["time"] | {"completed": self.now()}, **data)

    def say(self, text, kind="text", **data):
        self.begin(**data)
        self.stream(text, kind)
        self.finish()

    def call(self, tool, arguments, output="", error=None, **metadata):
        self.begin()
        self.answer(self.ask(tool, arguments), output, error, **metadata)
        self.finish()

    def compact(self, overflow=False):
        self.user({"type": "compaction", "auto": True, "overflow": overflow})
        self.say("## Goal\nA summary", summary=True)

    def undo(self, prompt):
        self.set("revert", json.dumps({"messageID": prompt}))

    def drop_from(self, prompt):
        """What the next prompt does after an undo."""
        for key in [each for each in self.rows if each.startswith("msg") and each >= prompt]:
            self.database.db.execute("DELETE FROM part WHERE message_id = ?", (key,))
            self.database.run("DELETE FROM message WHERE id = ?", key)
        self.set("revert", None)


def from_dump(dump, path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(dump.read_text(encoding="utf-8"))
    return path


def import_all(repository, path):
    """For each transcript: its session's id, whether it grew, and any remarks."""
    found = LogDatabase.recognise(path, log_readers()).transcripts()
    return [TranscriptImport(repository, Settings(), each, "process").run(lambda _: None) for each, _ in found]


def follow(repository, path, stamps):
    """Only transcripts whose stamp has changed are read."""
    for transcript, stamp in LogDatabase.recognise(path, log_readers()).transcripts():
        while stamps.get(transcript.name) != stamp and transcript.catch_up(repository, Settings()):
            pass
        stamps[transcript.name] = stamp
