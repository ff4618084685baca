import time

import pytest

from think_tui.store.database import LockSharing


@pytest.mark.parametrize(("gap", "pauses"), [(0.001, 4), (0.02, 0)])
def test_a_run_of_transactions_pauses_only_if_it_leaves_no_gaps(monkeypatch, gap, pauses):
    courtesy, now, slept = LockSharing(), 100.0, []
    monkeypatch.setattr(time, "monotonic", lambda: now)
    monkeypatch.setattr(time, "sleep", slept.append)
    for _ in range(20):
        with courtesy.turn():
            now += 0.04
        now += gap
    assert len(slept) == pauses
