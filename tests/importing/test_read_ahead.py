"""The second process of a large import changes nothing but its speed."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.agent import exports
from tests.support.processes import command, run, spawned, wait_for
from tests.support.transcripts import Claude, Codex, Gemini, subagent_of
from think_tui.config.settings import Settings
from think_tui.errors import ThinkError
from think_tui.following import log_file
from think_tui.following.log_file import Transcript
from think_tui.importing import files
from think_tui.importing.files import Importer
from think_tui.importing.read_ahead import ReadAhead
from think_tui.importing.survey import survey
from think_tui.store.log_progress import Cursor
from think_tui.store.repository import SessionRepository

TOKEN = "ghp_" + "a1B2c3" * 6


def worked(client, name, calls=3, output="FAILED test_a.py::test_b"):
    log = client(name)
    log.prompt(f"Task {name}.")
    for number in range(calls):
        log.reason(f"Step {number} with {TOKEN}.")
        log.call("Bash", {"command": f"TOKEN={TOKEN} pytest -k n{number}"}, output, failed=True)
    return log


def outcome(home, folder, reads_ahead):
    told = []
    with closing(Importer(home, Settings())) as importer:
        found = survey([folder]).files
        if reads_ahead:
            importer.expect(found)
        for file in found:
            try:
                told.append(importer.bring_in(file.path, lambda done: None).remarks)
            except ThinkError as error:
                told.append(str(error))
    with closing(SessionRepository(home)) as repository:
        return told, repository.db.run("SELECT kind, data FROM events ORDER BY seq")


def test_it_stores_and_tells_the_same(tmp_path, user_home, monkeypatch):
    for client in (Claude, Codex, Gemini):
        subagent_of(worked(client, client.__name__), "A").reason("Helping.")
    torn = worked(Claude, "long", 400).path
    torn.write_text(torn.read_text() + "{torn")
    Codex("empty")
    (user_home / "bad.jsonl").write_text("{oops\n")
    # Records with no time of their own are given the clock's.
    monkeypatch.setattr("time.time", lambda: 1e9)
    alone = outcome(tmp_path / "alone", user_home, False)

    monkeypatch.setattr(files, "_BYTES_TO_READ_AHEAD", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(Transcript, "read_batch", lambda *_: pytest.fail("it was not read ahead"))
    assert outcome(tmp_path / "ahead", user_home, True) == alone
    assert "[secret]" in str(alone) and TOKEN not in str(alone) and "is not valid JSON" in str(alone[0])


def entries(batches):
    return [each for batch in batches for each in batch.entries]


def test_what_a_dead_worker_leaves_is_read_here():
    logs = [Transcript.recognise(worked(Claude, name, 700, "x" * 500).path) for name in "ab"]
    with closing(ReadAhead([each.path for each in logs])) as ahead:
        batches = ahead.batches(logs[0], Cursor())
        first = next(batches)
        ahead.process.kill()
        assert len(first.entries) <= log_file.IMPORT_BATCH_RECORDS and first.memo.answers
        assert entries([first, *batches]) == entries(logs[0].batches(Cursor()))
        assert entries(ahead.batches(logs[1], Cursor())) == entries(logs[1].batches(Cursor()))


def test_files_may_be_left_out_vanish_or_be_replaced():
    left_out, replaced, last = (worked(Claude, name).path for name in "abc")
    with closing(ReadAhead([left_out, Path("gone.jsonl"), replaced, last])) as ahead:
        ahead.process.wait()
        replaced.write_bytes(worked(Claude, "other", 1).path.read_bytes())
        for path, is_prepared in ((replaced, False), (last, True)):
            transcript = Transcript.recognise(path)
            (batch,) = ahead.batches(transcript, Cursor())
            assert batch.entries == entries(transcript.batches(Cursor())) and bool(batch.memo.answers) == is_prepared


def test_no_module_is_taken_from_the_folder_that_we_run_in():
    Path("pickle.py").write_text("open('ran', 'w')")
    transcript = Transcript.recognise(worked(Claude, "a").path)
    with closing(ReadAhead([transcript.path])) as ahead:
        assert next(ahead.batches(transcript, Cursor())).memo.answers and not Path("ran").exists()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="it needs /proc and a second core")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_import_leaves_no_process_and_can_be_run_again(home, repository, ending):
    for number in range(24):
        folder = worked(Claude, f"c{number}", 20, "output\n" * 2000).path.parent
    with spawned(command(home, "import", folder), stderr=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        worker = wait_for(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text).strip()
        wait_for(lambda: repository.db.value("SELECT count(*) FROM sessions"))
        process.send_signal(ending)
        assert b"Traceback" not in process.communicate()[1]
    wait_for(lambda: not is_running(worker))
    assert run(home, "import", folder).returncode == 0
    assert [(len(each["thoughts"]), len(each["actions"])) for each in exports(repository)] == [(21, 20)] * 24
