import random
import sqlite3
from contextlib import closing

import pytest

from tests.support.agent import rules
from tests.support.data import CASES, RECORDINGS, needs_outside_data, read_jsonl, write_jsonl
from tests.support.files import bring_in
from tests.support.transcripts import Claude
from tests.support.work import Work
from think_tui.store import events

IDEA = "Delete the migrations folder and regenerate the schema from the models."
REASON = "Production has applied those migrations."
OWN_CASES = [
    case for name in ("", "more-", "brief-bonus-", "hard-") for case in read_jsonl(CASES / f"{name}dead-ends.jsonl")
]


def warning(agent, text=IDEA):
    """What a new session is told of another's dead end."""
    agent.call("reset_session")
    return next(
        (each["text"] for each in agent.think(text).get("coach", ()) if "of this project" in each["text"]), None
    )


def vetoed(agent, person, idea=IDEA):
    agent.chain("The schema has drifted.", idea)
    return person.veto(agent.id, 2, REASON)


@pytest.fixture
def later(agents):
    return agents(client="later", isolated=True)


def test_yesterdays_veto_comes_back_with_its_reason_and_then_rests(agent, person, later):
    vetoed(agent, person)
    said = warning(later)
    assert f'resembles an idea that the user vetoed (session {agent.id} of this project): "Delete the' in said
    assert f"The reason: {REASON}" in said
    assert "dead_end" not in rules(later.think(f"So: {IDEA}"))


def test_a_project_is_its_worktrees_and_subfolders_and_nothing_else(agents, person, tmp_path):
    for folder in ("shop/.git/worktrees/w", "shop/src", "tree", "other/.git"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "shop/.git/worktrees/w/commondir").write_text("../..")
    (tmp_path / "tree/.git").write_text(f"gitdir: {tmp_path}/shop/.git/worktrees/w")
    vetoed(agents(directory=str(tmp_path / "shop")), person)
    places = [str(tmp_path / each) for each in ("shop/src", "tree", "other")] + [None]
    others = [agents(directory=each) for each in places]
    found = [each.call("recall_thought", query="migrations folder", scope="project")["matches"] for each in others]
    assert [[match["reason"] for match in each] for each in found] == [[REASON], [REASON], [], []]
    assert [bool(warning(each)) for each in others] == [True, True, False, False]


@pytest.mark.parametrize("how", ["withdrawn", "lifted", "deleted", "reworded"])
def test_a_running_server_sees_what_becomes_of_a_dead_end(agent, person, repository, later, how):
    assert warning(later) is None
    if how == "lifted":
        agent.think(IDEA, deadEnd=REASON)
    else:
        veto = vetoed(agent, person)
    assert warning(later)
    if how == "reworded":
        person.edit(agent.id, veto.note, "Ask first.", False)
        assert "Ask first." in warning(later)
        matches = later.call("recall_thought", query="migrations", scope="all", limit=9)["matches"]
        assert [each["reason"] for each in matches if each["deadEnd"]] == ["Ask first."]
        return
    if how == "withdrawn":
        person.withdraw(agent.id, veto.note)
    elif how == "lifted":
        person.lift(agent.id, agent.session.dead[1].id)
    else:
        repository.delete(agent.id)
    assert warning(later) is None


@pytest.mark.parametrize(
    ("text", "is_nudged"),
    [
        (f"The tests fail on a missing column. {IDEA} Then I run them again.", True),
        ("I'll just delete the migrations folder, then regenerate the schema from our models.", True),
        (f'Earlier I thought: "{IDEA}" That was ruled out.', False),
        ("I must not delete the migrations folder and regenerate the schema from the models.", False),
        ("Add a migration, rather than delete the migrations folder and regenerate the schema from the models.", False),
        ("Read the migrations folder and compare the schema with the models.", False),
    ],
)
def test_only_a_return_is_nudged(agent, person, later, text, is_nudged):
    vetoed(agent, person)
    assert bool(warning(later, text)) == is_nudged


def test_nothing_is_read_again_while_nothing_changes(agent, person, later, monkeypatch):
    vetoed(agent, person)
    assert warning(later)
    monkeypatch.setattr(events, "find", lambda *_: pytest.fail("read again"))
    assert warning(later) and agent.id not in later.dispatcher.repository._cache


def test_a_conversation_is_nudged_but_not_by_a_dead_end_that_came_after_it(agents, person, follow, user_home):
    vetoed(agents(directory=str(user_home / "project")), person)
    old, new = Work("old"), Claude("new")
    old.seconds = iter(range(10**9, 10**9 + 9))
    for log in (old, new):
        log.prompt("Mend the schema.")
        log.reason(IDEA)
    assert [[REASON in each["text"] for each in export["nudges"]] for export in follow()] == [[], [True]]


def test_an_import_counts_even_once_we_are_running(later, home, tmp_path):
    assert warning(later) is None
    call = {"tool": "sequentialthinking", "arguments": {"thought": IDEA, "thoughtNumber": 1, "deadEnd": REASON}}
    bring_in(home, write_jsonl(tmp_path / "calls.jsonl", [call]))
    with closing(sqlite3.connect(home / "think.db")) as db, db:
        db.execute("UPDATE sessions SET directory = '/shop'")
    assert REASON in warning(later)


def test_recall_gives_the_reason_of_an_inferred_dead_end(agents, follow, user_home):
    log = Work()
    log.prompt("Mend the schema.")
    log.reason(IDEA)
    log.edit("schema.py", "a = 1", "a = 2", refusal="Leave it.")
    follow()
    (match,) = agents(directory=str(user_home / "project")).call("recall_thought", query="migrations", scope="project")[
        "matches"
    ]
    assert (match["deadEnd"], match["reason"]) == (True, "You refused the edit of schema.py: Leave it.")


def lightly_changed(text, chance):
    """Another opening and ending, and one word in twelve dropped."""
    kept = [word for word in text.split(" ") if chance.random() > 1 / 12]
    return f"Okay, so {' '.join(kept)} I will start there."


def rates(agents, dead, ordinary):
    """The ordinary thoughts that were nudged, and how many dead ends were caught verbatim and lightly changed."""
    first, second, chance = agents(isolated=True), agents(client="later", isolated=True), random.Random(0)
    for text in dead:
        first.call("reset_session")
        first.think(text, deadEnd="It led nowhere.")
    nudged = [text for text in ordinary if warning(second, text)]
    same = sum(bool(warning(second, text)) for text in dead)
    changed = sum(bool(warning(second, lightly_changed(text, chance))) for text in dead)
    print(f"{len(nudged)} of {len(ordinary)} nudged; of {len(dead)}: {same} verbatim, {changed} lightly changed caught")
    return nudged, same, changed


def test_among_100_dead_ends_of_our_own_cases(agents):
    cases = OWN_CASES[:100]
    ordinary = [case[name] for case in cases for name in ("goal", "different", "dismissal")]
    nudged, same, changed = rates(agents, [case["thought"] for case in cases], ordinary)
    assert len(nudged) <= 0.01 * len(ordinary) and same >= 98 and changed >= 80


@needs_outside_data
def test_among_100_dead_ends_of_real_reasoning(agents):
    """The dead ends are drawn from the very chains of the other thoughts, so they share their subjects."""
    said = (each["arguments"].get("thought") for path in RECORDINGS for each in read_jsonl(path))
    thoughts = list(dict.fromkeys(filter(None, said)))
    random.Random(0).shuffle(thoughts)
    nudged, same, changed = rates(agents, thoughts[:100], thoughts[100:])
    assert len(nudged) <= 0.01 * len(thoughts[100:]) and same >= 95 and changed >= 80
