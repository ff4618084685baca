from pathlib import Path

import pytest

from tests.support.agent import exports
from tests.support.files import bring_in
from tests.support.work import Work


@pytest.fixture
def work():
    log = Work(project=Path("/srv/shop"))
    log.prompt("Fix the cart.")
    return log


@pytest.fixture
def exported(work, home, repository):
    """The JSON export of the log as it stands, through a real import."""

    def read():
        bring_in(home, work.path)
        return exports(repository)[0]

    return read
