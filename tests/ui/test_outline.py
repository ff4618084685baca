from contextlib import closing

from hypothesis import given

from tests.support.agent import act_out, exports, fresh_agent
from tests.support.strategies import stories
from think_tui.session.records import Thought
from think_tui.store.repository import SessionRepository
from think_tui.ui.state.outline import DEEPEST, Outline


@given(stories)
def test_any_calls_give_a_valid_tree_that_another_process_reads_the_same(story):
    with fresh_agent() as agent, closing(SessionRepository(agent.home)) as repository:
        act_out(agent, story)
        export = agent.export
        assert exports(repository) == [export]

    tips = {}
    for position, thought in enumerate(export["thoughts"], 1):
        assert thought["id"] == position and thought["number"] >= 1
        assert (thought["parent"] or 0) < position and (thought["revises"] or 0) < position
        assert thought["parent"] == tips.get(thought["branch"], thought["parent"])
        assert not (thought["deadEnd"] and thought["winning"])
        tips[thought["branch"]] = position
    sent = {arguments["thought"] for _, arguments in story if isinstance(arguments, dict) and "thought" in arguments}
    assert sent <= {thought["text"] for thought in export["thoughts"]}


@given(stories)
def test_an_outline_that_grew_row_by_row_equals_one_made_at_the_end(story):
    with fresh_agent() as agent:
        grown = []

        def catch_up():
            grown[:] = grown or [Outline(agent.session)]
            grown[0].catch_up()

        act_out(agent, story, catch_up)
        session, rows = agent.session, grown[0].rows

    assert [row.item for row in rows] == [row.item for row in Outline(session).rows]
    order = [row.item.id for row in rows if isinstance(row.item, Thought)]
    assert sorted(order) == list(session.thoughts)
    assert all(order.index(each.parent) < order.index(each.id) for each in session.thoughts.values() if each.parent)
    assert all(row.depth <= DEEPEST for row in rows)


def test_branches_indent_three_levels_at_most(agent):
    agent.think("Root.", 1)
    for number in range(2, 7):
        agent.think(f"Deeper {number}.", number, branchFromThought=number - 1, branchId=f"b{number}")
    assert [row.depth for row in Outline(agent.session).rows if isinstance(row.item, Thought)] == [0, 1, 2, 3, 3, 3]


def test_a_repeated_number_means_the_nearest_ancestor(agent):
    agent.think("Root.", 1)
    agent.think("Cache.", 2, branchFromThought=1, branchId="cache")
    agent.think("Pool.", 2, branchFromThought=1, branchId="pool")
    agent.think("Cache, on second thought.", 3, branchId="cache", revisesThought=2)
    assert agent.session.latest.revises == 2
