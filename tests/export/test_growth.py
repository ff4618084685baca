import pytest

from tests.support.growing import KINDS, grow
from think_tui.export.choices import Choices
from think_tui.export.formats import SUFFIXES, render


@pytest.mark.parametrize("kind", KINDS)
def test_five_times_the_session_is_about_five_times_the_export(agents, kind):
    def sizes(length):
        agent = agents()
        session = grow(agent, kind, length)
        assert len(session.thoughts) >= length
        choices = (Choices(form=form, winning=winning) for form in SUFFIXES for winning in (False, True))
        return {each: len(render(agent.dispatcher.repository, session, each).text.encode()) for each in choices}

    small, large = sizes(20), sizes(100)
    assert {each: large[each] / small[each] for each in small if large[each] > 5.8 * small[each]} == {}
