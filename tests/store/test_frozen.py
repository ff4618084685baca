"""Files that a release wrote. Every later version must open them, so they are never remade."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.agent import exports
from tests.support.data import FROZEN, thaw
from tests.support.exports import render
from tests.support.files import bring_in
from think_tui.cli import main
from think_tui.clients.entries import Usage
from think_tui.clients.reader import Origin
from think_tui.config.settings import Settings
from think_tui.ingest.export_reader import with_its_time
from think_tui.ingest.writer import ConversationWriter
from think_tui.search.finder import Finder
from think_tui.search.query import read_query
from think_tui.session import codec
from think_tui.steering import breakpoints
from think_tui.steering.commands import Steering
from think_tui.store import agents as hooked_agents
from think_tui.store import held_calls, holds, last_seen, lessons, log_progress, schema
from think_tui.store.repository import SessionRepository

EXPORT = json.loads((FROZEN / "export-1.json").read_text(encoding="utf-8"))
FILES_2 = [FROZEN / f"export-2-{name}.json" for name in ("conversation", "thinking", "recording")]
EXPORTS_2 = [json.loads(each.read_text(encoding="utf-8")) for each in FILES_2]
TALK, THINKING, _ = (each["session"]["id"] for each in EXPORTS_2)


def holds_all_of(now, then):
    """Later versions may add keys, and have an action's time as `time`."""
    if isinstance(then, dict):
        now = with_its_time(now) if "time" in now and "time" not in then else now
        return all(key in now and holds_all_of(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds_all_of, now, then))
    return now == then


def as_then(export):
    """The export without the keys that were added after store 2."""
    actions = [
        {key: value for key, value in with_its_time(each).items() if key != "time"} for each in export["actions"]
    ]
    kept = {key: value for key, value in export.items() if key not in ("marks", "verdict", "changes", "commits")}
    head = {key: value for key, value in export["session"].items() if key not in ("cost", "costLeavesOut", "requests")}
    return kept | {"session": head, "actions": actions}


def test_store_1_opens_whole_and_goes_on(agents, home):
    thaw("store-1.db.xz", home)
    agent = agents()
    repository, session = agent.dispatcher.repository, EXPORT["session"]["id"]
    conversation, story = exports(repository)

    assert holds_all_of(story | {"format": 1}, EXPORT)
    assert [each["kind"] for each in conversation["thoughts"]] == ["prompt", "native", "native", "native", "said"]
    assert holds.find(repository.db, conversation["session"]["id"]).paused_by == "cli"
    assert "Send-once key" in render(repository.require(session), "markdown")
    reply = agent.call("recall_thought", query="provider retrying", session=session)
    assert reply["matches"][0]["deadEnd"] is True
    reply = agent.call("reset_session", session=session)
    assert [each["text"] for each in reply["human"]] == ["Still queued: 索引 🙂"]


def test_export_1_imports_whole(home, repository):
    bring_in(home, FROZEN / "export-1.json")
    assert holds_all_of(exports(repository)[0] | {"format": 1}, EXPORT)


@pytest.fixture
def store_2(home):
    with closing(SessionRepository(thaw("store-2.db.xz", home))) as repository:
        yield repository


def test_store_2_opens_whole(store_2):
    db = store_2.db
    assert holds_all_of(exports(store_2), EXPORTS_2)
    assert list(map(as_then, exports(store_2))) == list(map(as_then, EXPORTS_2))
    assert "Ask before you push." in render(store_2.require(TALK), "markdown")
    points = breakpoints.with_hits(db, "/shop")
    assert [(breakpoints.conditions_of(each), each.deny, hits) for each, hits in points] == [
        ('command "git push*"', "Ask before you push.", 1),
        ('path "migrations/*" and tool "Edit"', None, 0),
        ('thought "rewrite everything"', None, 0),
        ('command "make deploy" and on false_success', None, 0),
    ]
    kept = [each.text for each in lessons.of_project(db, "/shop")]
    assert kept == ["Prices are in cents: 価格 🙂", "No sleeps in tests."]
    assert last_seen.find(db, TALK) == (5, 3)
    assert hooked_agents.of_session(db, TALK).doing == "make release"
    (path,) = log_progress.paths_of(db, TALK)
    assert log_progress.cursor(db, path).offset > 0
    assert holds.find(db, TALK).paused_by == "cli"
    assert held_calls.undecided(db) == [], "the hook that held a call is long gone"


@pytest.mark.parametrize(
    ("query", "kinds"), [("kind:error TestCheckout", {"error"}), ("replica", {"note"}), ("covering", {"thought"})]
)
def test_store_2_is_searched(store_2, home, query, kinds):
    with closing(Finder(home)) as finder:
        for _ in finder.catch_up():
            pass
        assert {hit.as_json()["kind"] for hit in finder.search(read_query(query))[:]} == kinds


def test_store_2_goes_on(store_2, agents, hooked):
    Steering(store_2, "cli").resume(TALK)
    reply = agents().call("reset_session", session=THINKING)
    told = [each["text"] for each in reply["human"]]
    assert told == ["Prices are in cents: 価格 🙂", "No sleeps in tests.", "Still queued: 索引 🙂"]
    assert "Ask before you push." in hooked("c2", "/shop").shell("git push").refusal


def test_an_export_of_store_2_is_known_for_the_session_that_it_came_from(store_2, home):
    assert [bring_in(home, path).is_new for path in FILES_2] == [False] * 3


@pytest.mark.parametrize(("path", "export"), list(zip(FILES_2, EXPORTS_2, strict=True)))
def test_export_2_imports_whole(home, repository, path, export):
    bring_in(home, path)
    assert holds_all_of(exports(repository), [export])


def test_store_2_with_imported_exports_and_a_log_read_twice_gives_the_same_exports(home):
    before = json.loads((FROZEN / "store-2-imports.json").read_text(encoding="utf-8"))
    with closing(SessionRepository(thaw("store-2-imports.db.xz", home))) as repository:
        after = {each["session"]["id"]: each for each in exports(repository)}
    for export in before:
        # A session turns idle by the clock alone.
        head = export["session"] | {"status": "idle"}
        now = after[head["id"]]
        assert as_then(now | {"session": now["session"] | {"status": "idle"}}) == as_then(export | {"session": head})
        assert now["marks"] == export.get("marks", [])


def test_the_tokens_of_store_2_are_not_counted_twice(store_2):
    (key,) = store_2.db.run("SELECT key FROM entries WHERE key LIKE 'usage/%' LIMIT 1")[0]
    (seen,) = log_progress.versions(store_2.db, TALK, key)
    given, output, cached = json.loads(seen.figures)
    before = store_2.require(TALK).story.tokens
    with store_2.writing():
        writer = ConversationWriter(store_2, Settings(), store_2.require(TALK), Origin("c"), None, True)
        for more in (0, 5):
            writer.write(Usage(key=key.removeprefix("usage/"), input=given, output=output + more, cached=cached), 0)
        writer.finish()
    assert store_2.require(TALK).story.tokens == before._replace(output=before.output + 5)


@pytest.mark.parametrize("store", ["store-3", "store-4", "store-5", "store-6", "store-7"])
def test_a_later_store_opens_whole(home, store):
    expected = json.loads((FROZEN / f"{store}.json").read_text(encoding="utf-8"))
    with closing(SessionRepository(thaw(f"{store}.db.xz", home))) as repository:
        assert holds_all_of(exports(repository), expected)


def test_every_table_and_kind_of_event_is_in_the_newest_frozen_store(home):
    """When this fails, the format has changed: raise its number, and add a store beside the others."""
    with closing(sqlite3.connect(thaw("store-7.db.xz", home) / "think.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (schema.USER_VERSION,)
        assert {kind for (kind,) in db.execute("SELECT kind FROM events")} == set(codec.KINDS.values())
        assert [name for name in schema.TABLES if not db.execute(f"SELECT 1 FROM {name}").fetchone()] == []


def test_status_gives_the_checks_of_store_2_before_any_search(store_2, home, capsys):
    store_2.db.run("UPDATE sessions SET updated = ?", (time.time(),))
    assert main(["status", "--json", "--all-projects"]) == 0
    (agent,) = (each for each in json.loads(capsys.readouterr().out) if each["session"] == TALK)
    assert agent["checks"] == [each.check for each in store_2.require(TALK).story.checks] != []


@pytest.mark.parametrize("store", ["store-2", "store-3"])
def test_the_list_of_an_older_store_gives_each_verdict(home, capsys, store):
    thaw(f"{store}.db.xz", home)
    assert main(["sessions", "--json"]) == 0
    listed = {each["id"]: each["verdict"]["state"] for each in json.loads(capsys.readouterr().out) if "verdict" in each}
    with closing(SessionRepository(home)) as repository:
        assert listed == {each: repository.require(each).story.work.verdict.state for each in listed}
    assert set(listed.values()) - {"none"}


def test_store_1_opens_a_conversation_whose_call_reached_our_server(home):
    linked = EXPORT["session"]["id"]
    with closing(sqlite3.connect(thaw("store-1-logs.db.xz", home) / "think.db")) as db, db:
        seq, session, data = db.execute("SELECT seq, session, data FROM events WHERE kind = 'update'").fetchone()
        call = json.loads(data)["id"]
        as_format_1_wrote_it = json.dumps({"id": call, "state": "done", "link": linked, "text": ""})
        db.execute("UPDATE events SET data = ? WHERE seq = ?", (as_format_1_wrote_it, seq))
    with closing(SessionRepository(home)) as repository:
        assert repository.require(session).remarks[call].link == linked
