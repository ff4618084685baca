"""What a conversation and its parts cost."""

import json
from contextlib import closing

import pytest

from tests.support.agent import exports
from tests.support.data import OUTSIDE, read_jsonl
from tests.support.files import bring_in
from tests.support.priced import Priced, struggle_and_dead_end
from tests.support.transcripts import Codex, subagent_of
from think_tui.costs import parts, stats
from think_tui.session.records import DeadEnd
from think_tui.store.repository import SessionRepository


def read(repository, log):
    bring_in(repository.home, log.path)
    return repository.require(repository.resolve("latest"))


def test_a_conversation_a_turn_a_struggle_and_a_dead_end_each_have_a_cost(repository):
    session = read(repository, struggle_and_dead_end(Priced()))
    first, second = session.story.turns
    costs = [
        parts.of_session(session),
        parts.of_turn(session, first),
        parts.of_turn(session, second),
        parts.of_struggle(session, *first.struggles),
        parts.of_dead_end(session, *session.all(DeadEnd)),
    ]
    assert [each.dollars for each in costs] == pytest.approx([11, 5, 6, 3, 3])


def test_many_small_requests_on_one_row_are_not_priced_as_one_large(repository):
    log = Codex()
    log.write({"type": "turn_context", "payload": {"model": "gpt-5.5"}})
    log.prompt("Wait for the build.")
    log.call("shell", {"command": ["make"]})
    for number in range(1, 5):
        info = {"last_token_usage": {"input_tokens": 200_000}, "total_token_usage": {"input_tokens": number * 200_000}}
        log.write({"type": "event_msg", "payload": {"type": "token_count", "info": info}})
    # Above 272,000 tokens in one request, the price doubles.
    assert parts.of_session(read(repository, log)).dollars == pytest.approx(4)
    assert stats.gather(repository.db, None, 0).total.cost.dollars == pytest.approx(4)


def test_the_export_gives_null_for_an_unknown_model_and_says_what_a_total_leaves_out(repository):
    log = Priced()
    log.model = "house-model-7"
    log.prompt("Go.")
    log.say("Done.")
    read(repository, log)
    (unknown,) = (each["session"] for each in exports(repository))
    assert unknown["cost"] is None
    log.model = Priced.model
    log.say("And more.")
    read(repository, log)
    (mixed,) = (each["session"] for each in exports(repository))
    assert (mixed["cost"], mixed["costLeavesOut"]) == (1, {"tokens": 120_000, "models": ["house-model-7"]})


def test_a_subagent_counts_once_and_its_struggle_is_its_own(repository, follow):
    log = Priced()
    log.prompt("Go.")
    log.reason("Hand it over.")
    one, other = subagent_of(log, "one"), subagent_of(log, "other")
    one.prompt("Fix the tests.")
    one.tests("test_total")
    other.prompt("Read the docs.")
    other.say("Read.")
    one.edit("cart.py", "a - b", "a + b")
    one.tests()
    (export,) = follow()
    assert export["session"]["cost"] == pytest.approx(5)
    found = stats.gather(repository.db, None, 0)
    assert (found.total.cost.dollars, found.struggles[0].cost.dollars) == pytest.approx((5, 2))


def test_a_dead_end_of_a_thinking_session_costs_what_its_conversation_spent_on_it(repository, agent):
    agent.think("Start.", 1)
    log = Priced().starting(agent.session.latest.at)
    agent.think("Try a cache.", 2, branchFromThought=1, branchId="cache", deadEnd="It goes stale.")
    agent.think("Add an index.", 3)
    log.prompt("Speed it up.")
    for number, calls in ((1, 0), (2, 2), (3, 1)):
        arguments = {"thought": "...", "thoughtNumber": number}
        log.call("mcp__think__sequentialthinking", arguments, json.dumps({"session": agent.id}))
        for _ in range(calls):
            log.run("make bench")
    bring_in(repository.home, log.path)
    (host,) = (repository.require(each["session"]["id"]) for each in exports(repository) if each["actions"])
    session = repository.require(agent.id)
    assert parts.of_dead_end(session, *session.all(DeadEnd), host).dollars == pytest.approx(3)
    assert parts.of_dead_end(session, *session.all(DeadEnd)).dollars is None


def test_an_export_imports_with_the_same_cost_however_large_its_requests(repository, tmp_path):
    log = Priced()
    log.model, log.usage = "claude-sonnet-4-5", {"input_tokens": 250_000, "output_tokens": 1000}
    read(repository, struggle_and_dead_end(log))
    (export,) = exports(repository)
    (path := tmp_path / "copy.json").write_text(json.dumps(export))
    bring_in(tmp_path / "other", path)
    with closing(SessionRepository(tmp_path / "other")) as other:
        (again,) = exports(other)
    assert again["session"]["cost"] == export["session"]["cost"] == pytest.approx(11 * 1.5225)


def test_it_is_what_claude_code_itself_reckoned(repository):
    if not (path := OUTSIDE / "client-logs" / "claude.jsonl").exists():
        pytest.skip("the real logs are not here")
    bring_in(repository.home, path)
    told = [each["totalCostUSD"] for each in read_jsonl(path) if "totalCostUSD" in each]
    assert exports(repository)[0]["session"]["cost"] == pytest.approx(told[-1])
