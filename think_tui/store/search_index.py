"""The search index. It trails the log by a few events, and catches up before every search."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from think_tui.store import events
from think_tui.store.database import Database
from think_tui.text.display import strings_in
from think_tui.text.words import LONGEST_WORD, words

BATCH = 256
_MOST_AT_ONCE = 1000
# A passage's rowid is its event's seq times this, plus its place in the event.
_SLOTS = 2
# Marks the words that stand for a passage's session and kind. No word of a text can begin with it.
_TAG = "§"


class Passage(NamedTuple):
    rowid: int
    words: str
    session: str
    thought: int
    number: int | None
    kind: str


def is_behind(db: Database, by: int = 1) -> bool:
    return bool(events.head(db) - db.value("SELECT seq FROM indexed") >= by)


def advance(db: Database) -> None:
    """Index the next events that are not in the index yet."""
    with db.transaction():
        rows = db.run(
            "SELECT seq, session, kind, data FROM events WHERE seq > (SELECT seq FROM indexed) ORDER BY seq LIMIT ?",
            (_MOST_AT_ONCE,),
        )
        vocabulary: set[str] = set()
        passages: dict[int, Passage] = {}
        for seq, session, kind, source in rows:
            data = json.loads(source)
            _track_dead_ends(db, session, kind, data)
            if kind == "rewrite" and not passages.pop(data["replaces"] * _SLOTS, None):
                db.run("DELETE FROM passages WHERE rowid = ?", (data["replaces"] * _SLOTS,))
            if kind not in ("thought", "extension", "rewrite"):
                continue
            thought = data.get("on") or data.get("after", 0) if kind == "extension" else data["id"]
            number = data.get("number", data.get("target"))
            for rowid, (passage_kind, text) in enumerate(_texts(kind, data), seq * _SLOTS):
                found = [word for word in dict.fromkeys(words(text, singles=True)) if len(word) <= LONGEST_WORD]
                vocabulary.update(found)
                line = f" {' '.join(found)} {_session_tag(session)} {_TAG}{passage_kind} "
                passages[rowid] = Passage(rowid, line, session, thought, number, passage_kind)
        db.run_many(f"INSERT INTO passages ({', '.join(Passage._fields)}) VALUES (?, ?, ?, ?, ?, ?)", passages.values())
        # In order, so that the lookups walk the vocabulary's index once.
        db.run(
            """INSERT INTO vocabulary (word) SELECT value FROM json_each(?)
            WHERE value NOT IN (SELECT word FROM vocabulary)""",
            (json.dumps(sorted(vocabulary)),),
        )
        if rows:
            db.run("UPDATE indexed SET seq = ?", (rows[-1][0],))


def _track_dead_ends(db: Database, session: str, kind: str, data: dict[str, Any]) -> None:
    if kind == "dead_end" and not data.get("lifted"):
        db.run_many(
            "INSERT OR IGNORE INTO dead VALUES (?, ?, ?)", ((session, each, data["id"]) for each in data["thoughts"])
        )
    elif kind == "update" and data.get("lifted"):
        db.run("DELETE FROM dead WHERE session = ? AND dead_end = ?", (session, data["id"]))


def _texts(kind: str, data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if kind == "extension":
        yield "extension", data["text"]
    elif data.get("kind") == "card":
        yield "card", "\n".join(strings_in(data.get("card")))
    else:
        extras = [data[name] for name in ("goal", "sub_steps", "tags", "axioms", "assumptions") if name in data]
        yield "thought", "\n".join([data["text"], *strings_in(extras)])
        if alternatives := data.get("alternatives"):
            yield "alternative", "\n".join(alternatives)


def text_of(db: Database, passage: Passage) -> str:
    seq, slot = divmod(passage.rowid, _SLOTS)
    data = events.data_of(db, seq)
    return list(_texts("extension" if passage.kind == "extension" else "thought", data))[slot][1] if data else ""


def _session_tag(session: str) -> str:
    return _TAG + session.encode().hex()


def _any_of(choices: Sequence[str]) -> str:
    return "(" + " OR ".join('"' + choice.replace('"', '""') + '"' for choice in choices) + ")"


def matching(
    db: Database, groups: Sequence[Sequence[str]], session: str | None, kinds: Sequence[str] | None, most: int
) -> list[int]:
    """The newest passages that hold a word of every group."""
    required = list(groups)
    if session:
        required.append([_session_tag(session)])
    if kinds:
        required.append([_TAG + kind for kind in kinds])
    found = db.value(
        "SELECT json_group_array(rowid) FROM (SELECT rowid FROM passages(?) ORDER BY rowid DESC LIMIT ?)",
        (" AND ".join(map(_any_of, required)), most),
    )
    rowids: list[int] = json.loads(found)
    return rowids


def fetch(db: Database, rowids: Sequence[int]) -> list[Passage]:
    rows = db.run(
        """SELECT passages.rowid, words, session, thought, number, kind FROM json_each(?) AS wanted
        CROSS JOIN passages ON passages.rowid = wanted.value
        CROSS JOIN sessions ON sessions.id = session WHERE hidden_by IS NULL""",
        (json.dumps(list(rowids)),),
    )
    return [Passage._make(row) for row in rows]


def is_dead_end(db: Database, session: str, thought: int) -> bool:
    return db.value("SELECT 1 FROM dead WHERE session = ? AND thought = ?", (session, thought)) is not None


def new_words(db: Database, after: int) -> list[tuple[int, str]]:
    return db.run("SELECT id, word FROM vocabulary WHERE id > ? ORDER BY id", (after,))


def forget(db: Database, session: str) -> None:
    """Remove a session's passages, and every word that only they held."""
    lost: set[str] = set()
    while rows := db.run("SELECT rowid, words FROM passages(?) LIMIT 1000", (_any_of([_session_tag(session)]),)):
        for _, line in rows:
            lost.update(line.split())
        db.run_many("DELETE FROM passages WHERE rowid = ?", ((rowid,) for rowid, _ in rows))
    if lost:
        # A deleted word stays in the index's old segments until they are merged.
        db.run("INSERT INTO passages (passages) VALUES ('optimize')")
        unused = [(word,) for word in lost if not db.run("SELECT rowid FROM passages(?) LIMIT 1", (_any_of([word]),))]
        db.run_many("DELETE FROM vocabulary WHERE word = ?", unused)
