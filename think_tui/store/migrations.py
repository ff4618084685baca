"""Making a new store, and bringing an older one to this format. No thought's or remark's id changes.

The `steps` table starts empty: `step_rebuild.py` fills it a session at a time, so that the lock is held less long.
"""

import json
import sys
import time
from sqlite3 import Connection
from typing import NamedTuple

from think_tui.store import schema
from think_tui.text.display import shorten
from think_tui.text.json import Json, compact_json

_VERSION_OF_FORMAT_3 = 5
_VERSION_OF_FORMAT_4 = 6
_VERSION_OF_FORMAT_5 = 7
_NEW_COLUMNS = (
    # The new name also keeps an older process that is still running from storing any event.
    "events RENAME COLUMN data TO fields",
    "sessions ADD COLUMN parent TEXT",
    "sessions ADD COLUMN parent_point TEXT",
    "sessions ADD COLUMN rules INTEGER NOT NULL DEFAULT 0",
    "sessions ADD COLUMN gaps INTEGER NOT NULL DEFAULT 0",
    "entries ADD COLUMN figures TEXT NOT NULL DEFAULT ''",
)
_RETIRED = {
    "TRIGGER": "findings_forgotten",
    "INDEX": "events_on_dead_ends",
    "TABLE": """migrations bookmarks passages dead indexed
        finding_terms finding_index findings finding_words finding_sessions finding_cursor""",
}
_CHANGED_KINDS = "'action', 'call_asked', 'call_answered', 'update', 'notice', 'notice_marked', 'rewrite'"
# Formats 1 and 2 stored every change to a remark as an `update`, told apart by its `state` or else by its fields.
_UPDATE_BY_STATE = {
    **dict.fromkeys(("queued", "private"), "note_edited"),
    **dict.fromkeys(("answered", "ended"), "question_closed"),
    **dict.fromkeys(("done", "failed", "refused", "thought"), "call_ended"),
    "delivered": "note_delivered",
    "withdrawn": "note_withdrawn",
}
_UPDATE_BY_FIELD = {"lifted": "dead_end_lifted", "reason": "dead_end_reworded", "text": "notice_reworded"}
_SKIPPED = "Skipped records that this version cannot read: "
_NO_REASONING = "The client recorded no reasoning text here"
_EVENTS_AT_ONCE = 5000
_SECONDS_BETWEEN_LINES = 1.0


def create(db: Connection) -> None:
    """Add whatever the store lacks of the schema, and mark it as of this format. Call inside a transaction."""
    for name, columns in schema.TABLES.items():
        db.execute(f"CREATE TABLE IF NOT EXISTS {name} {columns}")
    for name, columns in schema.INDEXES.items():
        db.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {columns}")
    db.execute(schema.SEARCH_INDEX)
    db.execute(f"PRAGMA user_version = {schema.USER_VERSION}")
    db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")


def upgrade(db: Connection, version: int) -> None:
    """Bring a store of that `user_version` to this format. Call inside a transaction."""
    if version < _VERSION_OF_FORMAT_3:
        _upgrade_to_format_3(db)
    if version < _VERSION_OF_FORMAT_4:
        db.execute("ALTER TABLE sessions ADD COLUMN answer TEXT NOT NULL DEFAULT ''")
        db.execute("DROP INDEX IF EXISTS steps_of_edits")
    # Format 1 has no such table.
    has_held_calls = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'held_calls'").fetchone()
    if has_held_calls and version < _VERSION_OF_FORMAT_5:
        db.execute("ALTER TABLE held_calls ADD COLUMN trip TEXT NOT NULL DEFAULT ''")
    create(db)


def _upgrade_to_format_3(db: Connection) -> None:
    progress = _UpgradeProgress(db.execute("SELECT count(*) FROM events").fetchone()[0])
    for kind, names in _RETIRED.items():
        for name in names.split():
            db.execute(f"DROP {kind} IF EXISTS {name}")
    for change in _NEW_COLUMNS:
        db.execute(f"ALTER TABLE {change}")
    db.execute("UPDATE entries SET figures = '[' || digest || ']' WHERE key > 'usage/' AND key < 'usage0'")
    for session, count in db.execute("SELECT session, count(*) FROM events GROUP BY session").fetchall():
        _SessionUpgrade(db, session).run()
        progress.add(count)


class _UpgradeProgress:
    """Prints the upgrade's progress on stderr once a second, so a quick upgrade prints nothing."""

    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

    def add(self, events: int) -> None:
        self._done += events
        if time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            print(f"think-tui: upgrading the store: {self._done / self._total:.0%}", file=sys.stderr, flush=True)


class _OldEvent(NamedTuple):
    seq: int
    kind: str
    at: float
    fields: Json


class _SessionUpgrade:
    """Rewrites one session's events in place.

    The old formats stored a call's facts, and a notice's marker, as an event of their own straight after the call's or
    the notice's. Each such pair becomes one event.
    """

    def __init__(self, db: Connection, session: str) -> None:
        self._db, self._session = db, session
        self._written: dict[int, _OldEvent] = {}
        self._merged: list[int] = []
        self._last: _OldEvent | None = None
        # By the id of each call: its tool, and how it last ended.
        self._tools: dict[int, str] = {}
        self._endings: dict[int, Json] = {}
        # A JSON import stored a call's ending in its first event. These still lack an event for it.
        self._owed_endings: dict[int, float] = {}

    def run(self) -> None:
        sql = f"""SELECT seq, kind, at, fields FROM events WHERE session = ? AND seq > ? AND kind IN ({_CHANGED_KINDS})
            ORDER BY seq LIMIT {_EVENTS_AT_ONCE}"""
        after = 0
        while rows := self._db.execute(sql, (self._session, after)).fetchall():
            for seq, kind, at, source in rows:
                try:
                    self._take(_OldEvent(seq, kind, at, json.loads(source)))
                except (ValueError, TypeError, KeyError, AttributeError):
                    # A damaged event stays as it is, and is reported when its session is read.
                    continue
            after = rows[-1][0]
            self._flush()
        for call, at in self._owed_endings.items():
            row = (self._session, at, compact_json(_with_result_as_output(self._endings[call])))
            self._db.execute("INSERT INTO events (session, kind, at, fields) VALUES (?, 'call_ended', ?, ?)", row)

    def _flush(self) -> None:
        rows = ((each.kind, compact_json(each.fields), each.seq) for each in self._written.values())
        self._db.executemany("UPDATE events SET kind = ?, fields = ? WHERE seq = ?", rows)
        self._db.executemany("DELETE FROM events WHERE seq = ?", ((seq,) for seq in self._merged))
        self._written, self._merged = {}, []

    def _take(self, old: _OldEvent) -> None:
        fields = old.fields
        match old.kind:
            case "action":
                self._start_call(old)
            case "call_asked":
                self._describe_call(old)
            case "call_answered":
                self._answer_call(old)
            case "update":
                self._update(old)
            case "notice":
                self._write(old, "notice", fields | _topic_of(fields["text"]))
            case "notice_marked":
                marker = {"marker": fields["kind"], "first": fields.get("first")}
                if notice := self._just_before(old, "notice"):
                    self._merge(old, notice, notice.fields | marker)
            case "rewrite":
                self._write(old, "rewrite", {"id": fields["id"], "text": fields["text"]})

    def _start_call(self, old: _OldEvent) -> None:
        fields, call = old.fields, old.fields["id"]
        self._tools[call] = fields["tool"]
        ending = {name: fields.pop(name) for name in ("state", "result", "link") if name in fields}
        if "state" in ending:
            self._endings[call], self._owed_endings[call] = {"id": call} | ending, old.at
        text = fields.pop("text", "")
        self._write(old, "call_started", fields | _subject_and_text(text, text))

    def _describe_call(self, old: _OldEvent) -> None:
        if start := self._just_before(old, "call_started"):
            text = start.fields.pop("text", start.fields["subject"])
            self._merge(old, start, start.fields | old.fields | _subject_and_text(old.fields.get("subject", ""), text))
        else:
            # Its log was read again, long after the call was stored.
            self._write(old, "call_started", old.fields | {"tool": self._tools.get(old.fields["id"], "")})

    def _answer_call(self, old: _OldEvent) -> None:
        call = old.fields["id"]
        fields = self._endings.get(call, {"state": "done"}) | old.fields
        self._owed_endings.pop(call, None)
        if end := self._just_before(old, "call_ended"):
            self._merge(old, end, fields)
        else:
            self._write(old, "call_ended", fields)

    def _update(self, old: _OldEvent) -> None:
        fields = old.fields
        if "state" in fields:
            kind = _UPDATE_BY_STATE[fields["state"]]
        else:
            kind = _UPDATE_BY_FIELD[min(fields.keys() & _UPDATE_BY_FIELD.keys())]
        if kind == "call_ended":
            # Format 1 blanked the row of a call that reached our own server. Format 2 passed over that field.
            fields.pop("text", None)
            self._endings[fields["id"]] = fields
            self._owed_endings.pop(fields["id"], None)
            fields = _with_result_as_output(fields)
        elif kind == "notice_reworded":
            fields["count"] = _topic_of(fields["text"]).get("count", 0)
        elif kind in ("note_delivered", "note_withdrawn", "dead_end_lifted"):
            fields = {name: value for name, value in fields.items() if name not in ("state", "lifted")}
        self._write(old, kind, fields)

    def _just_before(self, old: _OldEvent, kind: str) -> _OldEvent | None:
        """Return the event of that kind which `old` completes, if they were stored as a pair."""
        last = self._last
        is_pair = last and (last.kind, last.seq, last.fields["id"]) == (kind, old.seq - 1, old.fields["id"])
        return last if is_pair else None

    def _write(self, old: _OldEvent, kind: str, fields: Json) -> None:
        self._last = self._written[old.seq] = old._replace(kind=kind, fields=fields)

    def _merge(self, second: _OldEvent, first: _OldEvent, fields: Json) -> None:
        self._write(first, first.kind, fields)
        self._merged.append(second.seq)


def _subject_and_text(subject: str, text: str) -> Json:
    return {"subject": subject} | ({} if text == shorten(subject, 200) else {"text": text})


def _with_result_as_output(ending: Json) -> Json:
    """Return the ending with its one-line `result` as its `output`, for a call of which no more was kept."""
    return ending | ({"output": ending["result"]} if "result" in ending else {})


def _topic_of(text: str) -> Json:
    count = text.removeprefix(_SKIPPED)
    if count != text and count.isdecimal():
        return {"topic": "skipped", "count": int(count)}
    return {"topic": "no_reasoning"} if text.startswith(_NO_REASONING) else {}
