"""A project's lessons, which the person keeps for later agents, and which agents have been told them."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from think_tui.store.database import Database

MOST_BYTES = 2000


class Lesson(NamedTuple):
    id: int
    project: str
    created: float
    text: str


def add(db: Database, project: str, text: str) -> Lesson:
    now = time.time()
    return Lesson(db.insert("INSERT INTO lessons VALUES (NULL, ?, ?, ?)", (project, now, text)), project, now, text)


def remove(db: Database, lesson: int) -> None:
    db.run("DELETE FROM lessons WHERE id = ?", (lesson,))


def of_project(db: Database, project: str) -> list[Lesson]:
    """Return the project's lessons, newest first."""
    return [Lesson._make(row) for row in db.run("SELECT * FROM lessons WHERE project = ? ORDER BY id DESC", (project,))]


def fitting(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Return the first lessons that fit in `MOST_BYTES` as a Markdown list. An agent is told only these."""
    room, kept = MOST_BYTES, []
    for lesson in lessons:
        if (room := room - len(lesson.text.encode()) - len("\n- ")) < 0:
            break
        kept.append(lesson)
    return kept


def settled_suggestions(db: Database, project: str) -> set[str]:
    return {remedy for (remedy,) in db.run("SELECT remedy FROM settled_suggestions WHERE project = ?", (project,))}


def settle_suggestion(db: Database, project: str, remedy: str, is_settled: bool = True) -> None:
    """Have a remedy no longer suggested, or suggested again."""
    with db.transaction():
        if is_settled:
            db.run("INSERT OR IGNORE INTO settled_suggestions VALUES (?, ?)", (project, remedy))
        else:
            db.run("DELETE FROM settled_suggestions WHERE project = ? AND remedy = ?", (project, remedy))


def is_briefed(db: Database, session: str, agent: str | None) -> bool | None:
    """Whether the agent knows the lessons: None if it was never told, False if a compaction came since."""
    is_due = db.value("SELECT is_due FROM briefings WHERE session = ? AND agent = ?", (session, agent or ""))
    return None if is_due is None else not is_due


def set_briefed(db: Database, session: str, agent: str | None) -> None:
    db.run("INSERT OR REPLACE INTO briefings VALUES (?, ?, ?, 0)", (session, agent or "", time.time()))


def set_forgotten(db: Database, session: str, agent: str | None, at: float) -> None:
    """Note a compaction at `at`, so that the agent is told the lessons again, unless it was told since."""
    db.run(
        "INSERT INTO briefings VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET is_due = 1 WHERE at < excluded.at",
        (session, agent or "", at),
    )
