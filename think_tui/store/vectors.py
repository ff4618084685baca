"""The `vectors` table: the meaning of rows of `steps`. A row that changes or goes takes its vectors with it."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from think_tui.session.step_rows import THOUGHT_KINDS, StepRow, kind_tag
from think_tui.store.database import Database

# The kinds of row that are prose. Commands, paths and output are found better by their words.
KINDS = (*THOUGHT_KINDS, "note", "dead-end")
_READ_AT_ONCE = 4096


class StoredVectors(NamedTuple):
    id: int
    session: str
    vectors: bytes


def lacking(db: Database, model: str, after: int = 0) -> list[int]:
    """Return the ids of the rows past `after` that have no vectors of that model, oldest first."""
    sql = """SELECT json_group_array(found.rowid) FROM step_words(?) AS found WHERE found.rowid > ?
        AND NOT EXISTS (SELECT 1 FROM vectors WHERE step = found.rowid AND model = ?)"""
    return sorted(json.loads(db.value(sql, (" OR ".join(f'"{kind_tag(each)}"' for each in KINDS), after, model))))


def has(db: Database, row_id: int, model: str) -> bool:
    return bool(db.value("SELECT 1 FROM vectors WHERE step = ? AND model = ?", (row_id, model)))


def put(db: Database, model: str, made: Sequence[tuple[StepRow, bytes]]) -> None:
    """Store each row's vectors, unless the row has changed or gone since it was read."""
    sql = """INSERT INTO vectors SELECT NULL, id, session, ?1, ?2 FROM steps WHERE id = ?3 AND words = ?4
        AND NOT EXISTS (SELECT 1 FROM vectors WHERE step = ?3 AND model = ?1)"""
    with db.transaction():
        db.run_many(sql, ((model, vectors, row.id, row.words) for row, vectors in made))


def after(db: Database, model: str, last_id: int) -> list[StoredVectors]:
    """Return some of the next vectors that were stored."""
    sql = f"SELECT id, session, vector FROM vectors WHERE id > ? AND model = ? ORDER BY id LIMIT {_READ_AT_ONCE}"
    return list(map(StoredVectors._make, db.run(sql, (last_id, model))))


def rows_of(db: Database, ids: Sequence[int], kinds: Collection[str], since: float, until: float) -> dict[int, int]:
    """Return, by each of those vectors that still stands, its row's id, if that is of those kinds and that time."""
    sql = """SELECT vectors.id, step FROM json_each(?) AS wanted CROSS JOIN vectors ON vectors.id = wanted.value
        CROSS JOIN steps ON steps.id = step CROSS JOIN sessions ON sessions.id = steps.session
        WHERE kind IN (SELECT value FROM json_each(?)) AND at >= ? AND at < ? AND hidden_by IS NULL"""
    return dict(db.run(sql, (json.dumps(list(ids)), json.dumps(list(kinds)), since, until)))
