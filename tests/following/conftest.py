from contextlib import closing
from pathlib import Path

import pytest

from tests.support.agent import exports
from think_tui.config.settings import Settings
from think_tui.following.follower import Follower
from think_tui.store.repository import SessionRepository


@pytest.fixture
def follow(home, library):
    """Catches up as a UI that has just started would, and returns the conversations' exports."""

    def catch_up():
        follower = Follower(home, Settings(), Path.cwd())
        with closing(SessionRepository(home, lean=True)) as own:
            while follower.read_round(own, thorough=True):
                pass
        assert follower.fault is None
        return [each for each in exports(library) if each["session"]["conversation"]]

    return catch_up
