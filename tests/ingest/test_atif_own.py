"""Our own ATIF, imported again."""

import json
import random
from contextlib import closing

import pytest

from tests.support.agent import exports
from tests.support.processes import run
from tests.support.trajectories import bring_in, lines, save
from tests.support.transcripts import Claude, subagent_of
from think_tui.errors import ThinkError
from think_tui.session.records import DeadEnd, Note
from think_tui.store.repository import SessionRepository


@pytest.fixture
def elsewhere(tmp_path):
    with closing(SessionRepository(tmp_path / "elsewhere")) as opened:
        yield opened


@pytest.fixture
def conversation(home, person):
    log = Claude()
    log.prompt("Fix it.")
    log.reason("Run the tests.")
    log.call("Bash", {"command": "pytest"}, "Exit code 1\n1 failed in 0.1s", failed=True)
    log.reason("Drop the cache table.")
    log.call("Write", {"file_path": "a.py", "content": "a line of some length\n" * 3000})
    log.call("Bash", {"command": "pytest"}, "1 passed in 0.1s")
    log.prompt("Thanks.")
    (session,) = bring_in(home, log.path).sessions
    helper = subagent_of(log, "A")
    helper.reason("Helping.")
    bring_in(home, helper.path)
    person.veto(session, 3, "Keep the table.")
    person.note(session, 2, "Which tests?")
    person.note(session, None, "Mine.", private=True)
    return session


def exported(home, session, path, *flags):
    return save(path, json.loads(run(home, "export", session, "--private", "--format", "atif", *flags).stdout))


def outline(session):
    return (
        lines(session),
        [len(turn.steps) for turn in session.story.turns],
        [
            (each.call.tool, each.subject, each.call.state, each.check, each.files)
            for each in session.story.steps.values()
        ],
        sorted((each.kind, each.state, each.text, each.on) for each in session.all(Note)),
        [(each.source, each.reason, list(each.thoughts)) for each in session.all(DeadEnd)],
    )


def test_a_conversation_comes_back_and_its_notes_are_not_queued(home, repository, elsewhere, conversation, tmp_path):
    path = exported(home, conversation, tmp_path / "run.json")
    copy = elsewhere.require(bring_in(elsewhere.home, path).sessions[0])
    assert outline(copy) == outline(repository.require(conversation))
    assert [each.imported for each in copy.all(Note)] == [True] * 3
    assert [each.db.value("SELECT count(*) FROM mailbox") for each in (repository, elsewhere)] == [2, 0]
    assert not bring_in(elsewhere.home, path).is_new


@pytest.mark.parametrize("flags", [(), ("--winning",), ("--turn", "1")])
def test_the_store_that_it_came_from_is_left_alone(home, repository, conversation, tmp_path, flags):
    before = exports(repository)
    report = bring_in(home, exported(home, conversation, tmp_path / "run.json", *flags))
    assert (report.sessions, report.is_new, exports(repository)) == ([conversation], False, before)


def test_a_later_export_adds_and_mends_notes(home, repository, elsewhere, conversation, person, tmp_path):
    first = bring_in(elsewhere.home, exported(home, conversation, tmp_path / "run.json"))
    person.edit(conversation, repository.require(conversation).all(Note)[1].id, "Which ones?", True)
    person.note(conversation, 1, "One more.")
    assert bring_in(elsewhere.home, exported(home, conversation, tmp_path / "run.json")).sessions == first.sessions
    assert outline(elsewhere.require(first.sessions[0])) == outline(repository.require(conversation))


def test_a_thinking_session_keeps_its_tree(home, elsewhere, tmp_path):
    thoughts = [
        {"id": 1, "number": 1, "text": "Slow.", "confidence": 4},
        {"id": 2, "number": 2, "text": "The cache.", "parent": 1},
        {"id": 3, "number": 2, "text": "The index.", "parent": 1, "branch": "index", "tags": ["db"]},
        {"id": 4, "number": 3, "text": "Not the cache.", "parent": 2, "revises": 2},
    ]
    bring_in(home, save(tmp_path / "a.json", {"format": 1, "session": {"id": "abc"}, "thoughts": thoughts}))
    bring_in(elsewhere.home, exported(home, "abc", tmp_path / "run.json"))
    (copy,) = exports(elsewhere)
    assert [
        {key: found[key] for key in given} for given, found in zip(thoughts, copy["thoughts"], strict=True)
    ] == thoughts


def test_a_value_of_the_wrong_type_is_refused_or_passed_over(home, elsewhere, conversation, tmp_path):
    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    source, chance, stored = exported(home, conversation, tmp_path / "run.json").read_text(), random.Random(1), set()
    for number in range(60):
        document = json.loads(source) | {"session_id": str(number)}
        for holder, key in chance.sample(list(places(document)), 4):
            holder[key] = chance.choice([None, True, -1, 1e300, 10**30, "\ud800", [], [[]], {}, {"a": {}}])
        try:
            stored.update(bring_in(elsewhere.home, save(tmp_path / "run.json", document)).sessions)
        except ThinkError as error:
            assert "Nothing was stored" in str(error)
    assert len(exports(elsewhere)) == len(stored) > 10


@pytest.mark.parametrize("given", ["7", 7.0])
def test_a_confidence_that_another_program_respelt_is_a_whole_number(home, agent, elsewhere, tmp_path, given):
    agent.think("Slow.", confidence=7)
    text = json.dumps(json.loads(exported(home, agent.id, tmp_path / "run.json").read_text()))
    assert '"confidence": 7' in text
    document = json.loads(text.replace('"confidence": 7', f'"confidence": {json.dumps(given)}'))
    (session,) = bring_in(elsewhere.home, save(tmp_path / "run.json", document)).sessions
    assert [repr(each.confidence) for each in elsewhere.require(session).thoughts.values()] == ["7"]
