"""A person's search, from the command line and through the finder."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.agent import Agent, fresh_agent
from tests.support.data import FROZEN, HOSTILE, thaw
from tests.support.files import bring_in
from tests.support.searched import work_on_the_cart
from tests.support.transcripts import Claude
from think_tui.cli import main
from think_tui.errors import ThinkError
from think_tui.search.finder import Finder
from think_tui.search.query import read_query
from think_tui.session.records import Note, Thought
from think_tui.store import database


@pytest.fixture
def search(capsys):
    def found(*words):
        assert main(["search", "--json", *words]) == 0
        return json.loads(capsys.readouterr().out)

    return found


def told(hits):
    return [(each["kind"], each["snippet"]) for each in hits]


def caught_up(finder, typed):
    list(finder.catch_up())
    return finder.search(read_query(typed))


@pytest.mark.parametrize(
    "typed", ["cart/pty.go", "pty.go", "./cart/pty.go", "{}/cart/pty.go:12", "PTY.go", "pty.g", "catr/pty.go"]
)
def test_a_path_gives_its_edits_first_each_with_its_reason(follow, search, typed):
    work_on_the_cart()
    (export,) = follow()
    hits = search(typed.format(Path.cwd()))
    assert [(each["kind"], each["outcome"], each["why"]) for each in hits[:2]] == [
        ("edit", "refused", "A sleep would hide the race."),
        ("edit", None, "The terminal is closed twice, so guard the close."),
    ]
    assert {(each["session"], each["client"], each["project"]) for each in hits} == {
        (export["session"]["id"], "claude-code", str(Path.cwd()))
    }
    assert told(search("pty.go", "--kind", "edit")) == [("edit", "cart/pty.go")] * 2


def test_commands_errors_and_a_refusals_reason_are_found(follow, search):
    work_on_the_cart()
    follow()
    assert told(search("go test kind:command")) == [("command", "go test ./cart")]
    (error,) = search("descripter")
    assert (error["kind"], error["why"], error["near"]) == ("error", "go test ./cart", True)
    assert told(search("sleeps"))[0] == ("dead-end", "You refused the edit of pty.go: No sleeps in this code.")


def test_an_agent_in_a_subfolder_and_one_that_thinks_with_our_tool(home, agents, search):
    (Path.cwd() / ".git").mkdir()
    (below := Path.cwd() / "cart").mkdir()
    thinker, log = agents(directory=str(below)), Claude(project=below)
    log.prompt("Mend it.")
    reply = thinker.think("The close needs a guard.", 1)
    log.call("mcp__think__sequentialthinking", {"thought": "The close needs a guard."}, json.dumps(reply))
    log.call("Edit", {"file_path": str(below / "pty.go"), "old_string": "a", "new_string": "b"})
    bring_in(home, log.path)
    (hit,) = search("cart/pty.go")
    assert (hit["paths"], hit["why"]) == (["cart/pty.go"], "The close needs a guard.")
    assert [each["session"] for each in search("guard", "--session", hit["session"])] == [thinker.id]


def test_notes_are_found_as_they_stand_and_never_recalled(agent, person, search):
    agent.chain("One.", "Two.")
    note = person.note(agent.id, 1, "Ask Zanzibar about quotas.", private=True)
    assert [(each["kind"], each["outcome"], each["thoughtNumber"]) for each in search("zanzibar")] == [
        ("note", "private", 1)
    ]
    for query in ("zanzibar", "zanzibor quotas"):
        assert agent.call("recall_thought", query=query, scope="all")["matches"] == []
    person.edit(agent.id, note.id, "Ask Madagascar.", private=True)
    assert (search("zanzibar"), told(search("madagascar"))) == ([], [("note", "Ask Madagascar.")])
    person.withdraw(agent.id, note.id)
    assert search("madagascar") == []

    veto = person.veto(agent.id, 2, "Replicas lag.")
    assert told(search("replicas")) == [("dead-end", "Replicas lag.")]
    assert told(search("kind:notes")) == [("note", "Replicas lag.")]
    person.withdraw(agent.id, veto.note)
    assert search("replicas") == []


def test_the_total_is_told_and_json_keeps_its_keys(agent, search, capsys):
    with agent.dispatcher.repository.writing():
        agent.chain(*(f"The connection pool is full, part {at}." for at in range(197)), "A connection tool.")
    first = search("connection pool")
    assert (len(first), first[0]["total"], first[0]["pages"]) == (20, 197, 10)
    assert list(first[0])[:6] == ["session", "thoughtNumber", "kind", "snippet", "score", "deadEnd"]
    main(["search", "connection", "pool", "page:2"])
    printed = capsys.readouterr()
    assert (printed.out.count("\n"), printed.err) == (20, "21 to 40 of 197 hits. --page 3 has the next.\n")
    assert f"{time.strftime('%Y-%m-%d')}" in printed.out and "  shop  test-agent  " in printed.out
    main(["search", "connection pool", "--page", "11"])
    assert capsys.readouterr().err == "There is no page 11: 197 hits on 10 pages.\n"


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("kind", "banana", "is not a kind. Choose from thought"),
        ("kind", "e", "is not a kind"),
        ("since", "2026-13-01", "since takes a date"),
        ("until", "soon", "until takes a date"),
        ("limit", "0", "a whole number from 1"),
        ("page", "two", "a whole number from 1"),
        ("project", "mall", "No project matches 'mall'. Choose from shop."),
        ("client", "nobody", "No client matches"),
        ("session", "00", "No session matches"),
    ],
)
def test_a_bad_value_is_named(agent, capsys, name, value, cause):
    agent.think("A pool.")
    for words in ([f"--{name}", value], [f"{name}:{value}"]):
        assert main(["search", "pool", *words]) == 1
        assert cause in capsys.readouterr().err


def test_what_only_looks_like_a_filter_is_searched(agent, search):
    agent.chain("Set kind:banana in the chart.", "Call client::connect first.")
    assert [search(each)[0]["thoughtNumber"] for each in ('"kind:banana"', "client::connect")] == [1, 2]
    assert search("chart", "--client", "codex") == []


def test_an_imported_thought_keeps_its_date(home, search):
    document = json.loads((FROZEN / "export-1.json").read_text(encoding="utf-8"))
    bring_in(home, FROZEN / "export-1.json")
    assert {each["at"] for each in search("kind:thought")} <= {each["at"] for each in document["thoughts"]}
    assert search("kind:thought") and not search("kind:thought since:1m")


ROWS = st.tuples(
    st.integers(0, 2), st.booleans(), st.integers(1, 4), st.sets(st.sampled_from(["amber", "birch", "coral"]))
)


@given(
    st.lists(ROWS, max_size=25),
    st.integers(1, 8),
    st.sets(st.sampled_from(["amber", "birch"]), min_size=1),
    st.sets(st.sampled_from(["project", "client", "session", "kind", "since", "until"]), max_size=3),
    st.integers(1, 30),
)
def test_pages_hold_every_hit_once(rows, copies, words, filters, limit):
    with (
        fresh_agent(client="one") as first,
        closing(Agent(first.home, client="two")) as second,
        closing(Agent(first.home, client="two", directory="/blog")) as third,
        closing(Finder(first.home)) as finder,
    ):
        sessions = [each.think("Start.")["session"] for each in (first, second, third)]
        repository, wanted = first.dispatcher.repository, []
        with repository.writing():
            for at, (place, is_note, day, held) in enumerate(rows * copies):
                session, text = repository.require(sessions[place]), " ".join([*sorted(held), f"#{at}"])
                number = session.last_id + 1
                record = Note(text=text, state="private") if is_note else Thought(id=number, number=number, text=text)
                repository.add(session, record, datetime(2026, 3, day, 23, 59, 59).timestamp())
                meets = {"project": place < 2, "client": place > 0, "session": place == 1, "kind": is_note}
                meets |= {"since": day >= 2, "until": day <= 3}
                wanted += [text] * (words <= held and all(meets[each] for each in filters))
        values = {"project": "shop", "client": "two", "session": sessions[1], "kind": "note"}
        values |= {"since": "2026-03-02", "until": "2026-03-03"}
        typed = " ".join([*sorted(words), *(f"{each}:{values[each]}" for each in filters), f"limit:{limit}"])
        paged = []
        for page in range(1, len(wanted) // limit + 3):
            hits = caught_up(finder, f"{typed} page:{page}")
            assert len(hits) == len(wanted)
            paged += [each.match.snippet for each in hits[hits.query.start : hits.query.start + limit]]
        assert sorted(paged) == sorted(wanted)


@given(
    st.lists(st.sampled_from([*HOSTILE, *'"*^:/\\.()+-§#', " kind:", " since:", " project:"]) | st.text(), max_size=5)
)
def test_any_query_gives_hits_or_a_message(parts):
    with fresh_agent() as agent, closing(Finder(agent.home)) as finder:
        agent.think(text := "".join(["pool ", *parts]), deadEnd=text)
        try:
            assert all(caught_up(finder, text))
        except ThinkError as error:
            assert "The store" not in str(error)


def test_typos_partial_matches_and_word_order_rank_as_in_recall(agent, search):
    agent.chain("The connection pool is full.", "A pool of workers, each full of its own connection.", "缓存失效了。")
    for query in ("connection pool full", "pool conection", "connection pool banana", "conn", "缓存"):
        recalled = agent.call("recall_thought", query=query)["matches"]
        assert recalled and told(search(query)) == told(recalled)


def test_deleting_leaves_no_word_behind(home, agents, person, search, capsys):
    kept, doomed = (agents(client=name).think("One.")["session"] for name in ("a", "b"))
    person.note(kept, 1, "Keep the walrus.", private=True)
    note = person.note(doomed, 1, "Forget the narwhal.", private=True)
    assert search("narwhal")
    person.edit(doomed, note.id, "Forget the platypus and the walrus.", private=True)
    assert len(search("walrus")) == 2
    assert main(["delete", doomed, "--yes"]) == 0
    capsys.readouterr()
    assert [each["session"] for each in search("walrsu")] == [kept]
    stored = b"".join(each.read_bytes() for each in home.glob("think.db*"))
    assert b"arwhal" not in stored and b"latypus" not in stored


def test_the_calls_of_store_1_are_found(home, search):
    thaw("store-1-logs.db.xz", home)
    assert [(each["snippet"], each["why"]) for each in search("cart/pty.go kind:edit")] == [
        ("cart/pty.go", "A sleep would hide the race."),
        ("cart/pty.go", "The terminal is closed twice, so guard the close."),
    ]
    assert told(search("go kind:command")) == [("command", "go test ./cart")]
    assert search("descriptor")[0]["kind"] == "error"


def test_the_notes_of_store_1_are_found(home, search):
    thaw("store-1.db.xz", home)
    assert told(search("索引 kind:note")) == [("note", "Still queued: 索引 🙂")]


def test_a_locked_store_whose_rows_are_due_is_searched_as_it_is(home, agent, capsys, monkeypatch):
    agent.think("A pool.")
    monkeypatch.setattr(database, "LOCK_PATIENCE_SECONDS", 0.05)
    with closing(sqlite3.connect(home / "think.db", isolation_level=None)) as other:
        other.execute("UPDATE sessions SET rules = 0")
        other.execute("BEGIN IMMEDIATE")
        assert main(["search", "pool"]) == 0
        reply = agent.call("recall_thought", query="pool")
    printed = capsys.readouterr()
    assert "A pool." in printed.out and "Some results may be missing" in printed.err
    assert reply["matches"] and "may be missing" in reply["warnings"][0]
    assert "warnings" not in agent.call("recall_thought", query="pool")


@pytest.mark.parametrize("steps", range(1, 6))
def test_a_slow_rebuild_does_not_undo_what_was_written_meanwhile(home, agent, person, repository, steps):
    agent.think("One.")
    with repository.writing():
        notes = [person.note(agent.id, 1, f"Walrus {at}.", private=True) for at in range(620)]
    repository.db.run("UPDATE sessions SET rules = 0")
    with closing(Finder(home)) as slow:
        behind = slow.catch_up()
        for _ in range(steps):
            next(behind)
        for note in (notes[0], notes[-1]):
            person.withdraw(agent.id, note.id)
        person.note(agent.id, 1, "A last walrus.")
        list(behind)
        assert len(slow.search(read_query("walrus"))) == 619


def test_an_old_thought_with_the_small_words_too_comes_before_many_newer_ones(agent, search):
    with agent.dispatcher.repository.writing():
        agent.chain("It seems local after all.", *(f"Local, part {at}." for at in range(80)))
    assert [search(f"{word} seems after")[0]["thoughtNumber"] for word in ("local", "locl")] == [1, 1]
