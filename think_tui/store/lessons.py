"""What the person chose to keep for a project's later agents, and which agents have been handed it."""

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
    """Newest first."""
    return [Lesson._make(row) for row in db.run("SELECT * FROM lessons WHERE project = ? ORDER BY id DESC", (project,))]


def fitting(lessons: Sequence[Lesson]) -> list[Lesson]:
    """The first so many that an agent is handed. Each costs its bytes and a line's frame."""
    room, kept = MOST_BYTES, []
    for lesson in lessons:
        if (room := room - len(lesson.text.encode()) - len("\n- ")) < 0:
            break
        kept.append(lesson)
    return kept


def is_briefed(db: Database, session: str, agent: str | None) -> bool | None:
    """None if it never was, and False if it has forgotten since."""
    is_due = db.value("SELECT is_due FROM briefings WHERE session = ? AND agent = ?", (session, agent or ""))
    return None if is_due is None else not is_due


def set_briefed(db: Database, session: str, agent: str | None) -> None:
    db.run("INSERT OR REPLACE INTO briefings VALUES (?, ?, ?, 0)", (session, agent or "", time.time()))


def set_forgotten(db: Database, session: str, agent: str | None, at: float) -> None:
    """Its conversation was compacted at that time. A briefing since then stands."""
    db.run(
        "INSERT INTO briefings VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET is_due = 1 WHERE at < excluded.at",
        (session, agent or "", at),
    )
