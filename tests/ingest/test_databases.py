"""A log that is a database: it is only ever read, and gives one tree however it is read."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from itertools import cycle
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.agent import exports
from tests.support.opencode import Conversation, Database, follow, import_all
from think_tui.clients.opencode import tables
from think_tui.clients.registry import log_readers
from think_tui.ingest import read_only
from think_tui.ingest.databases import LogDatabase
from think_tui.ingest.output import output_of
from think_tui.ingest.read_only import UnreadableDatabase
from think_tui.store.repository import SessionRepository


@pytest.fixture
def store(tmp_path):
    with closing(SessionRepository(tmp_path / "store")) as repository:
        yield repository


def written(path):
    talk = Conversation(Database(path))
    talk.prompt("Fix it")
    talk.call("bash", {"command": "ls"}, "a.py", exit=0)
    return talk


def parallel(talk):
    talk.begin()
    slow, quick = talk.ask("bash", {"command": "pytest"}), talk.ask("think_think", {"thought": "Meanwhile"})
    talk.answer(quick, "noted")
    talk.stream("Waiting")
    talk.answer(slow, "FAILED test_a.py::test_a", exit=1)
    talk.finish()


def queued(talk):
    talk.begin()
    reply, call = talk.reply, talk.ask("bash", {"command": "make"})
    talk.prompt("Also this")
    talk.message = reply
    talk.answer(call, exit=0)
    talk.stream("Built")
    talk.finish()


def crashed(talk):
    talk.begin()
    talk.ask("bash", {"command": "sleep 9"})
    talk.add_part(type="text", text="", time={"start": talk.now()})
    talk.prompt("Go on")


def own_command(talk):
    talk.user({"type": "text", "text": "The following tool was executed by the user", "synthetic": True})
    talk.call("bash", {"command": "pwd"})
    talk.prompt("Now this")


def overflowed(talk):
    talk.prompt("A big one")
    talk.compact(overflow=True)
    talk.prompt("A big one")


MOVES = [
    *(parallel, queued, crashed, own_command, overflowed),
    lambda talk: talk.prompt("Again"),
    lambda talk: talk.say("The cache is stale.", "reasoning"),
    lambda talk: talk.say("All tests pass."),
    lambda talk: talk.call("bash", {"command": "pytest"}, "FAILED test_a.py::test_a", exit=1),
    lambda talk: talk.call("bash", {"command": "pytest"}, "1 passed", exit=0),
    lambda talk: talk.call("edit", {"filePath": "/a.py", "oldString": "x = 1", "newString": "x = 2"}),
    lambda talk: talk.call("todowrite", {"todos": [{"content": "Mend", "status": "pending"}]}),
    lambda talk: talk.set("title", "Mending"),
]


def tree(home):
    with closing(SessionRepository(home)) as repository:
        (export,) = exports(repository)
    return export | {"session": export["session"] | {"id": "", "updated": ""}}


@settings(max_examples=int(os.environ.get("EXAMPLES", "25")))
@given(st.lists(st.sampled_from(MOVES), max_size=7), st.lists(st.booleans(), min_size=1, max_size=12))
@example([overflowed, lambda talk: talk.prompt("Again")], [True])
def test_following_in_any_steps_gives_the_tree_of_an_import(moves, looks):
    with tempfile.TemporaryDirectory() as name, closing(Database(Path(name) / "log.db")) as database:
        folder, stamps, turns = Path(name), {}, cycle(looks)

        def look():
            with closing(SessionRepository(folder / "followed", lean=True)) as repository:
                follow(repository, database.path, stamps)

        database.after_each = lambda: next(turns) and look()
        talk = Conversation(database)
        talk.prompt("Fix it")
        for move in moves:
            move(talk)
        talk.say("Done")
        look()
        with closing(SessionRepository(folder / "imported", lean=True)) as repository:
            import_all(repository, database.path)
        assert tree(folder / "followed") == tree(folder / "imported")
        with closing(SessionRepository(folder / "followed", lean=True)) as repository:
            assert import_all(repository, database.path)[0][1] == 0


def test_a_quick_call_ends_while_a_slow_one_runs(store):
    talk, stamps = written(None), {}
    talk.begin()
    talk.ask("bash", {"command": "sleep 99"})
    quick = talk.ask("bash", {"command": "true"})
    follow(store, talk.database.path, stamps)
    talk.answer(quick, exit=0)
    follow(store, talk.database.path, stamps)
    assert [each["state"] for each in exports(store)[0]["actions"]] == ["done", "running", "done"]


def test_a_change_reads_only_the_end_of_a_long_conversation(store, monkeypatch):
    talk, stamps, read = written(None), {}, []
    for number in range(150):
        talk.say(f"Step {number}")
    follow(store, talk.database.path, stamps)
    whole = tables.Tables.messages
    monkeypatch.setattr(tables.Tables, "messages", lambda *args: (read.append(each) or each for each in whole(*args)))
    talk.say("One more")
    follow(store, talk.database.path, stamps)
    assert len(exports(store)[0]["thoughts"]) == 152 and len({each["id"] for each in read}) == 2


def test_output_that_only_grows_costs_no_write(store):
    talk, stamps = written(None), {}
    talk.begin()
    call = talk.ask("bash", {"command": "make"})
    for _ in range(2):
        follow(store, talk.database.path, stamps)
    before = store.db.value("SELECT total_changes()")
    talk.update(call, state=talk.rows[call]["state"] | {"metadata": {"output": "cc a.c"}})
    follow(store, talk.database.path, stamps)
    assert store.db.value("SELECT total_changes()") == before


def test_the_order_and_the_stamps():
    talk = written(None)
    for name, parent in (("ses_2", None), ("ses_child", "ses_1")):
        Conversation(talk.database, name, parent).prompt("Go")
    Conversation(talk.database, "ses_empty")
    database = LogDatabase.recognise(talk.database.path, log_readers())
    stamp, before = read_only.stamp(database.path), dict(database.transcripts())
    order = [("ses_1", None), ("ses_1", "ses_child"), ("ses_2", None)]
    assert [(each.origin.conversation, each.origin.agent) for each in before] == order
    assert read_only.stamp(database.path) == stamp
    talk.add_part(type="text", text="More")
    assert read_only.stamp(database.path) != stamp
    assert [before[each] != now for each, now in database.transcripts()] == [True, False, False]


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


@pytest.mark.parametrize("name", ["opencode.db", "a b?mode=rw#%41&.sqlite", "copié", os.fsdecode(b"\xff.jsonl")])
@pytest.mark.parametrize("is_killed", [False, True])
def test_any_name_is_read_and_nothing_is_changed(store, tmp_path, name, is_killed):
    talk, folder = written(tmp_path / "first" / name), tmp_path / "wh?t #1 100%"
    if not is_killed:
        talk.database.close()
    shutil.copytree(tmp_path / "first", folder)
    before = contents(folder)
    session = store.require(import_all(store, folder / name)[0][0])
    assert [output_of(store.db, session, each) for each in session.story.steps.values()] == ["a.py"]
    assert len(before) == (3 if is_killed else 1) and contents(folder) == before


def test_a_client_that_is_writing_is_not_held_up(store, tmp_path):
    talk = written(tmp_path / "log.db")
    talk.database.close()
    script = (
        "import sqlite3, sys\n"
        "db = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)\n"
        "db.execute(\"UPDATE session SET title = 'Stored'\")\n"
        "db.executescript(\"BEGIN IMMEDIATE; UPDATE session SET title = 'Not yet'\")\n"
        "print(flush=True), input()\n"
        "db.execute('COMMIT')\n"
        "sys.exit(db.execute('PRAGMA wal_checkpoint(TRUNCATE)').fetchone()[0])"
    )
    command = [sys.executable, "-c", script, str(talk.database.path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        assert store.require(import_all(store, talk.database.path)[0][0]).story.title == "Stored"
        client.communicate(b"\n")
    assert client.returncode == 0


def test_a_locked_database(store, tmp_path):
    talk = written(tmp_path / "log.db")
    talk.database.db.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    with pytest.raises(UnreadableDatabase, match="locked by another program"):
        import_all(store, talk.database.path)


@pytest.mark.parametrize("size", [16, 100, 4096, 20_000])
def test_a_database_that_is_cut_short(store, tmp_path, size):
    written(path := tmp_path / "log.db").database.close()
    os.truncate(path, size)
    with pytest.raises(UnreadableDatabase, match="damaged or cut short"):
        import_all(store, path)


def test_other_files(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE session (id)")
    with pytest.raises(UnreadableDatabase, match="not a log of opencode"):
        LogDatabase.recognise(path, log_readers())
    path.write_text("{}")
    assert LogDatabase.recognise(path, log_readers()) is None
