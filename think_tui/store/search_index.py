"""The search index. It trails the log by a few events."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from think_tui.session.events import DeadEndLifted, Event, Rewritten
from think_tui.session.masking import without_secrets
from think_tui.session.records import DeadEnd, Extension, Thought
from think_tui.store import events, places
from think_tui.store.database import Database
from think_tui.store.migrations import BEARS_ON_DEAD_ENDS
from think_tui.text.json import strings_in
from think_tui.text.words import LONGEST_WORD, words

BATCH = 256
MOST_AT_ONCE = 1000
# Each session's tag costs a look-up in the index, so past this many it is quicker to test the passages that are found.
_MOST_SESSION_TAGS = 32
# A passage's rowid is its event's seq times this, plus its place in the event.
SLOTS = 2
# Marks the words that stand for a passage's session and kind. No word of a text can begin with it.
TAG = "§"
# Most events of a conversation are about its calls, and are not worth decoding here.
BEARS_ON_INDEX = f"kind IN ('thought', 'extension', 'rewrite') OR {BEARS_ON_DEAD_ENDS}"


Searchable = Thought | Extension | Rewritten


class Passage(NamedTuple):
    rowid: int
    words: str
    session: str
    thought: int
    number: int | None
    kind: str


def add_words(db: Database, table: Literal["vocabulary", "finding_words"], lines: Iterable[str]) -> None:
    found = set(" ".join(lines).split())
    # In order, so that the lookups walk the table's index once.
    db.run(
        f"INSERT INTO {table} (word) SELECT value FROM json_each(?) WHERE value NOT IN (SELECT word FROM {table})",
        (json.dumps(sorted(word for word in found if not word.startswith(TAG))),),
    )


def reached(db: Database) -> int:
    return int(db.value("SELECT seq FROM indexed"))


def is_behind(db: Database, by: int = 1) -> bool:
    return events.head(db) - reached(db) >= by


def advance(db: Database, most: int = MOST_AT_ONCE) -> None:
    """Index the next events that are not in the index yet."""
    with db.transaction():
        after = reached(db)
        last = db.value(
            "SELECT max(seq) FROM (SELECT seq FROM events WHERE seq > ? ORDER BY seq LIMIT ?)", (after, most)
        )
        if last is None:
            return
        passages: dict[int, Passage] = {}
        for session, (seq, _, event, _) in events.of_all_sessions(db, after, last, BEARS_ON_INDEX):
            _track_dead_ends(db, session, event)
            if isinstance(event, Rewritten) and not passages.pop(event.replaces * SLOTS, None):
                db.run("DELETE FROM passages WHERE rowid = ?", (event.replaces * SLOTS,))
            for passage in passages_of(session, seq, event):
                passages[passage.rowid] = passage
        db.run_many(f"INSERT INTO passages ({', '.join(Passage._fields)}) VALUES (?, ?, ?, ?, ?, ?)", passages.values())
        add_words(db, "vocabulary", (each.words for each in passages.values()))
        db.run("UPDATE indexed SET seq = ?", (last,))


def passages_of(session: str, seq: int, event: Event | None) -> Iterator[Passage]:
    if isinstance(event, Searchable):
        thought, number = (event.anchor, event.target) if isinstance(event, Extension) else (event.id, event.number)
        for rowid, (kind, text) in enumerate(_texts(event), seq * SLOTS):
            line = f" {' '.join(indexed_words(text))} {_session_tag(session)} {TAG}{kind} "
            yield Passage(rowid, line, session, thought, number, kind)


def indexed_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(words(text, singles=True)) if len(word) <= LONGEST_WORD]


def _track_dead_ends(db: Database, session: str, event: Event | None) -> None:
    if isinstance(event, DeadEnd) and not event.lifted:
        db.run_many(
            "INSERT OR IGNORE INTO dead VALUES (?, ?, ?)", ((session, each, event.id) for each in event.thoughts)
        )
    elif isinstance(event, DeadEndLifted):
        db.run("DELETE FROM dead WHERE session = ? AND dead_end = ?", (session, event.id))


def _texts(event: Searchable) -> Iterator[tuple[str, str]]:
    if not isinstance(event, Thought):
        yield "extension" if isinstance(event, Extension) else "thought", event.text
    elif event.kind == "card":
        yield "card", "\n".join(strings_in(event.card))
    else:
        extras = [*filter(None, [event.goal]), *event.sub_steps, *event.tags, *event.axioms, *event.assumptions]
        yield "thought", "\n".join([event.text, *extras])
        if event.alternatives:
            yield "alternative", "\n".join(event.alternatives)


def text_of(db: Database, passage: Passage, redact: bool = False) -> str:
    seq, slot = divmod(passage.rowid, SLOTS)
    event = events.find(db, seq)
    event = without_secrets(event) if event and redact else event
    return list(_texts(event))[slot][1] if isinstance(event, Searchable) else ""


def _session_tag(session: str) -> str:
    return TAG + session.encode().hex()


def any_of(choices: Sequence[str]) -> str:
    return "(" + " OR ".join('"' + choice.replace('"', '""') + '"' for choice in choices) + ")"


def tags_for(sessions: Sequence[str], kinds: Sequence[str] | None) -> list[list[str]]:
    """The groups that narrow a search to those sessions and kinds, where any are given."""
    return list(filter(None, ([_session_tag(each) for each in sessions], [TAG + kind for kind in kinds or ()])))


def matching(db: Database, required: Sequence[Sequence[str]], most: int, sessions: Sequence[str] = ()) -> list[int]:
    """The newest passages that hold a word of every group, in those sessions or, given none, in any."""
    among, parameters = "", []
    if len(sessions) <= _MOST_SESSION_TAGS:
        required = [*required, *tags_for(sessions, None)]
    else:
        among, parameters = "WHERE session IN (SELECT value FROM json_each(?))", [json.dumps(list(sessions))]
    found = db.value(
        f"SELECT json_group_array(rowid) FROM (SELECT rowid FROM passages(?) {among} ORDER BY rowid DESC LIMIT ?)",
        (" AND ".join(map(any_of, required)), *parameters, most),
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


def sessions_of_project(db: Database, directory: str) -> list[str]:
    project = places.of(db, directory).project
    rows = db.run("SELECT directory, json_group_array(id) FROM sessions WHERE directory IS NOT NULL GROUP BY directory")
    return [each for place, ids in rows if places.of(db, place).project == project for each in json.loads(ids)]


def new_words(db: Database, after: int) -> list[tuple[int, str]]:
    return db.run("SELECT id, word FROM vocabulary WHERE id > ? ORDER BY id", (after,))


def forget(db: Database, session: str) -> None:
    """Remove a session's passages, and every word that only they held."""
    lost: set[str] = set()
    while rows := db.run("SELECT rowid, words FROM passages(?) LIMIT 1000", (any_of([_session_tag(session)]),)):
        for _, line in rows:
            lost.update(line.split())
        db.run_many("DELETE FROM passages WHERE rowid = ?", ((rowid,) for rowid, _ in rows))
    if lost:
        # A deleted word stays in the index's old segments until they are merged.
        db.run("INSERT INTO passages (passages) VALUES ('optimize')")
        unused = [(word,) for word in lost if not db.run("SELECT rowid FROM passages(?) LIMIT 1", (any_of([word]),))]
        db.run_many("DELETE FROM vocabulary WHERE word = ?", unused)
