"""A moment's date, as lists and totals show it."""

import time


def day_of(at: float) -> str:
    """Return the local date, such as 2026-03-01."""
    return time.strftime("%Y-%m-%d", time.localtime(at))
