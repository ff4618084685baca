"""The `steps` table and its search index. They follow from the events, and are written in the same transaction."""

import json
from collections.abc import Iterable, Sequence

from think_tui.checks.check import CheckState
from think_tui.session.masking import without_secrets
from think_tui.session.step_rows import SLOTS, TAG, THOUGHT_KINDS, Rows, StepRow, texts_of
from think_tui.store import events
from think_tui.store.database import Database
from think_tui.text.secrets import mask

_INSERT = f"INSERT OR REPLACE INTO steps VALUES ({', '.join('?' * len(StepRow._fields))})"
_UNINDEX = "INSERT INTO step_words (step_words, rowid, words)"


def put(db: Database, rows: Rows, newer_than: int | None = None) -> None:
    """Store and index `rows`, and delete those that are None. Events past the seq `newer_than` have no rows yet."""
    known = [each for each in rows if newer_than is None or each // SLOTS <= newer_than]
    stored = {each.id: each for each in fetch(db, known)}
    # In order, since FTS5 writes out a segment whenever an id is lower than the last.
    changed = [row for row_id, row in sorted(rows.items()) if row and row != stored.get(row_id)]
    gone = [each for each in stored if rows[each] is None]
    reworded = [row for row in changed if row.id not in stored or stored[row.id].words != row.words]
    outdated = (stored[each] for each in sorted([*gone, *(row.id for row in reworded)]) if each in stored)
    if unindexed := [(each.id, each.words) for each in outdated if each.words]:
        db.run_many(f"{_UNINDEX} VALUES ('delete', ?, ?)", unindexed)
        db.run_many("DELETE FROM vectors WHERE step = ?", ((row_id,) for row_id, _ in unindexed))
    if gone:
        db.run_many("DELETE FROM steps WHERE id = ?", ((each,) for each in gone))
    db.run_many(_INSERT, changed)
    if indexed := [(each.id, each.words) for each in reworded if each.words]:
        db.run_many("INSERT INTO step_words (rowid, words) VALUES (?, ?)", indexed)
        _add_to_vocabulary(db, (line for _, line in indexed))


def _add_to_vocabulary(db: Database, lines: Iterable[str]) -> None:
    found = set(" ".join(lines).split())
    # In order, so that the lookups walk the table's index once.
    db.run(
        "INSERT INTO vocabulary (word) SELECT value FROM json_each(?) WHERE value NOT IN (SELECT word FROM vocabulary)",
        (json.dumps(sorted(word for word in found if not word.startswith(TAG))),),
    )


def fetch(db: Database, ids: Sequence[int]) -> list[StepRow]:
    """Return the rows with those ids that exist, in that order."""
    if not ids:
        return []
    sql = "SELECT steps.* FROM json_each(?) AS wanted CROSS JOIN steps ON steps.id = wanted.value"
    return [StepRow._make(row) for row in db.run(sql, (json.dumps(list(ids)),))]


def find(db: Database, row_id: int) -> StepRow | None:
    return next(iter(fetch(db, [row_id])), None)


def last_id(db: Database) -> int:
    return int(db.value("SELECT max(id) FROM steps") or 0)


def ids_of(db: Database, session: str) -> list[int]:
    return [each for (each,) in db.run("SELECT id FROM steps WHERE session = ?", (session,))]


def text_of(db: Database, row: StepRow, redact: bool) -> str:
    """Return the whole text by which a row is found, with its secrets masked if `redact`."""
    if row.subject or row.kind not in THOUGHT_KINDS:
        return mask(row.subject)[0] if redact else row.subject
    seq, slot = divmod(row.id, SLOTS)
    event = events.find(db, seq)
    texts = texts_of(without_secrets(event) if event and redact else event)
    return texts[slot][1] if texts else ""


def why_given_up(db: Database, session: str, thought: int) -> str | None:
    """Return the reason of the newest dead end that covers a thought, if any does."""
    sql = """SELECT subject FROM steps INDEXED BY steps_of_dead_ends
        WHERE session = ? AND covers != '' AND instr(covers, ?) ORDER BY id DESC LIMIT 1"""
    reason: str | None = db.value(sql, (session, f",{thought},"))
    return reason


def last_verdicts(db: Database, session: str, most: int) -> list[CheckState]:
    """Return how a conversation's last checks ended, oldest first."""
    sql = "SELECT verdict FROM steps WHERE session = ? AND verdict != '' AND NOT is_rewound ORDER BY id DESC LIMIT ?"
    return [verdict for (verdict,) in reversed(db.run(sql, (session, most)))]


def point_after(db: Database, session: str, record: str | None, at: float | None) -> str | None:
    """Return the point just after the last row of a client's record, or else of that time: `N`, `N.K` or `end`."""
    sql = "SELECT max(id) FROM steps WHERE session = ? AND maker != '' AND agent = '' AND"
    last = db.value(f"{sql} record = ?", (session, record)) if record else None
    if (last := last or db.value(f"{sql} at <= ?", (session, at))) is None:
        return None
    sql = "SELECT * FROM steps WHERE session = ? AND id > ? AND maker != '' AND agent = '' ORDER BY id LIMIT 1"
    following = next(map(StepRow._make, db.run(sql, (session, last + SLOTS - 1))), None)
    if following is None:
        return "end"
    if not following.remark:
        return str(following.number)
    sql = "SELECT count(*) FROM steps WHERE session = ? AND under = ? AND id <= ? AND remark AND maker != ''"
    place = db.value(sql, (session, following.under, following.id))
    return f"{db.value('SELECT number FROM steps WHERE id = ?', (following.under,))}.{place}"


def forget(db: Database, session: str) -> None:
    """Remove a session's rows, and every word that only they held."""
    db.run(f"{_UNINDEX} SELECT 'delete', id, words FROM steps WHERE session = ? AND words != ''", (session,))
    db.run("DELETE FROM steps WHERE session = ?", (session,))
    # A deleted word stays in the index's old segments until they are merged.
    db.run("INSERT INTO step_words (step_words) VALUES ('optimize')")
    db.run("CREATE VIRTUAL TABLE IF NOT EXISTS temp.step_terms USING fts5vocab (main, step_words, row)")
    db.run("DELETE FROM vocabulary WHERE word NOT IN (SELECT term FROM step_terms)")
