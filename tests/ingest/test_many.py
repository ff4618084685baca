"""`import` with many files, or a folder."""

import json
import os
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from tests.support.agent import exports, texts
from tests.support.data import read_jsonl, write_jsonl
from tests.support.files import bring_in
from tests.support.opencode import Conversation, Database
from tests.support.processes import run
from tests.support.transcripts import Claude, Codex, Gemini, subagent_of
from think_tui.cli import importing, main
from think_tui.clients.entries import Text
from think_tui.ingest.survey import Candidate
from think_tui.ingest.transcript import Transcript
from think_tui.ingest.writer import ConversationWriter
from think_tui.text.limits import FILE_BYTES


def begun(client, name):
    log = client(name)
    log.prompt(f"Task {name}.")
    log.reason(f"Step of {name}.")
    return log


def test_a_folder_gives_every_conversation_and_counts_the_rest(home, repository, user_home):
    for client in (Claude, Codex, Gemini):
        subagent_of(begun(client, client.__name__), "A").reason("Helping.")
    Gemini("unused")
    folder = user_home / ".claude"
    (folder / "notes.md").write_text("# {Notes}\n")
    (folder / "._log.jsonl").write_bytes(b"\0\5\26\7")
    (folder / "empty.jsonl").touch()
    (folder / "settings.json").write_text(json.dumps({"model": "any"}, indent=2))
    (folder / "todos.json").write_text(json.dumps([{"do": "it"}], indent=2))
    write_jsonl(folder / "history.jsonl", [{"display": "Go."}])
    os.mkfifo(folder / "pipe")
    (folder / "loop").symlink_to(folder)
    with closing(sqlite3.connect(folder / "cache.db")) as db:
        db.execute("CREATE TABLE cache (key)")
    folders = [folder, user_home / ".codex", user_home / ".gemini"]

    first, second = run(home, "import", *folders), run(home, "import", *folders)
    assert (first.returncode, first.stderr) == (0, "") and first.stdout.startswith("Imported 3 sessions: ")
    assert first.stdout.endswith("Passed over 9 files with nothing to import.\n")
    assert second.stdout.startswith("Nothing new: the store already holds 3 sessions")
    for export in exports(repository):
        assert [(each["branch"], each["parent"]) for each in export["thoughts"]][2:] == [("subagent A", 2)]


def test_bad_files_are_named_and_stop_nothing(home, repository):
    old, good = begun(Claude, "old"), begun(Codex, "good")
    run(home, "import", old.path)
    Path("bad.jsonl").write_text("{oops\n")
    Path("notes.txt").write_text("{}\n")
    write_jsonl(Path("calls.jsonl"), [{"tool": "think", "arguments": {"thought": "Recorded."}}])
    good.path.write_text(good.path.read_text() + "{torn")

    done = run(home, "import", "bad.jsonl", "missing.jsonl", ".", "notes.txt", old.path, good.path)
    errors = done.stderr.splitlines()
    assert done.returncode == 1 and len(errors) == 6 and errors[5] == "think-tui: 3 files could not be imported."
    assert "bad.jsonl: line 1 is not valid JSON" in errors[0] and "Cannot read missing.jsonl" in errors[1]
    assert "notes.txt: not a JSON export" in errors[2] and f"{good.path}: line 5 is not valid JSON" in errors[3]
    assert done.stdout.startswith("Imported 2 sessions") and done.stdout.endswith("already held 1 other.\n")
    assert len(exports(repository)) == 3


def test_a_folder_with_nothing_to_import_is_an_error(home):
    done = run(home, "import", ".")
    assert done.returncode == 1 and "Found no export, recording or transcript in ." in done.stderr


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf", b" \r\n\n"])
def test_an_empty_file_is_called_so(home, content):
    Path("log.jsonl").write_bytes(content)
    done = run(home, "import", "log.jsonl")
    assert (done.returncode, done.stderr) == (1, "think-tui: log.jsonl: the file is empty. Nothing was stored.\n")


@pytest.mark.parametrize("client, encoding", [(Claude, "utf-8"), (Codex, "utf-16"), (Gemini, "utf-8")])
def test_a_log_whose_lines_end_in_cr_is_read(home, repository, client, encoding):
    Path("log.jsonl").write_bytes(begun(client, "c1").path.read_text().replace("\n", "\r").encode(encoding))
    done = run(home, "import", ".")
    assert (done.returncode, done.stderr) == (0, "") and texts(repository)[0][1] == "Step of c1."


def test_a_log_that_was_made_a_list_is_not_passed_over(home):
    Path("log.jsonl").write_text(json.dumps([{"type": "user"}], indent=2))
    assert "log.jsonl: line 1 opens a JSON list" in run(home, "import", ".").stderr


def test_progress_is_of_all_the_files(monkeypatch, capsys):
    monkeypatch.setattr(importing.time, "monotonic", count(step=10).__next__)
    progress = importing.ProgressLine([Candidate(Path(name), True, 2_000_000) for name in "ab"])
    progress.finish_file()
    progress(1_000_000)
    assert capsys.readouterr().err == "Importing: 75% of 4 MB, file 2 of 2\n"


def test_a_database_gives_each_of_its_conversations(home, repository):
    with closing(Database()) as database:
        first = Conversation(database, "one")
        first.prompt("One.")
        Conversation(database, "child", "one").say("Helping.")
        Conversation(database, "two").prompt("Two.")
        Conversation(database, "unused")
        done = run(home, "import", database.path)
        assert (done.returncode, done.stderr) == (0, "") and done.stdout.startswith("Imported 2 sessions: ")
        first.say("More.")
        again = run(home, "import", database.path.parent).stdout
    assert again.startswith("Imported 1 session: ") and "already held 1 other." in again
    assert sorted(len(each["thoughts"]) for each in exports(repository)) == [1, 3]


@pytest.mark.parametrize("client", [Claude, Codex, Gemini])
def test_following_goes_on_from_where_an_import_ended(home, follow, client, monkeypatch):
    log = begun(client, "c1")
    log.reason("Before the import.")
    with log.path.open("a") as file:
        file.write('{"type": "torn')
    assert run(home, "import", log.path).returncode == 0
    log.path.write_text(log.path.read_text().rpartition("\n")[0] + "\n")
    log.reason("After it.")
    written, write = [], ConversationWriter.write
    monkeypatch.setattr(ConversationWriter, "write", lambda self, *rest: written.append(rest[0]) or write(self, *rest))
    (export,) = follow()
    assert [each["text"] for each in export["thoughts"]][2:] == ["Before the import.", "After it."]
    assert {each.text for each in written if isinstance(each, Text)} == {"After it."}


def test_a_file_past_the_limit_is_refused_unread(home, monkeypatch, capsys):
    with open("huge.jsonl", "wb") as file:
        file.truncate(FILE_BYTES + 1)
    monkeypatch.setattr(Transcript, "recognise", lambda *_: pytest.fail("it was read"))
    assert main(["import", "huge.jsonl", "--home", str(home)]) == 1 and "limit of 1 GiB" in capsys.readouterr().err


@pytest.mark.parametrize("is_parent_first", [True, False])
def test_a_fork_names_its_parent_and_the_point_where_it_left(home, repository, is_parent_first):
    parent = Claude("parent")
    parent.prompt("Go.")
    parent.reason("One way.")
    copied = read_jsonl(parent.path)
    parent.call("Bash", {"command": "ls"})
    fork = Claude("fork")
    for record in copied:
        fork.write(record | {"sessionId": "fork", "forkedFrom": {"sessionId": "parent", "messageUuid": record["uuid"]}})
    for log in (parent, fork) if is_parent_first else (fork, parent, fork):
        bring_in(home, log.path)
    heads = {each["session"]["conversation"]: each["session"] for each in exports(repository)}
    assert (heads["fork"]["parent"]["session"], heads["fork"]["parent"]["at"]) == (heads["parent"]["id"], "2.1")
    assert not bring_in(home, fork.path).is_new


def test_an_imported_log_says_once_how_many_records_were_skipped(home, follow):
    log = begun(Claude, "c1")
    with log.path.open("a") as file:
        file.write("{broken\n")
    for _ in range(2):
        assert "skipped" in run(home, "import", log.path).stderr
    assert [each["text"][-8:] for each in follow()[0]["notices"]] == [" read: 1"]
