"""A session's status, which depends on when one asks."""

from typing import Literal

Status = Literal["open", "finished", "idle", "closed"]
IDLE_SECONDS = 30 * 60


def is_stale(updated: float, now: float) -> bool:
    return now - updated > IDLE_SECONDS


def status_of(state: Literal["open", "finished", "closed"], updated: float, now: float) -> Status:
    return "idle" if state == "open" and is_stale(updated, now) else state
