from pathlib import Path

import pytest

from tests.support.transcripts import Claude
from think_tui.store import breakpoints, places
from think_tui.store.breakpoints import Breakpoint


@pytest.fixture
def claude(hooked):
    return hooked()


@pytest.fixture
def session(follow, claude):
    Claude().reason("The old migrations are in the way.")
    return follow()[0]["session"]["id"]


@pytest.fixture
def project(repository):
    return places.of(repository.db, Path.cwd()).project


@pytest.fixture
def break_on(repository, project):
    return lambda **conditions: breakpoints.add(repository.db, Breakpoint(project=project, **conditions))
