"""However a log reaches the store, it gives one tree."""

import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.agent import exports
from tests.support.copilot import a_days_work
from tests.support.data import CASES, OUTSIDE, thaw
from tests.support.files import bring_in
from tests.support.work import Work
from think_tui.clients.registry import log_readers
from think_tui.config.settings import Settings
from think_tui.ingest.output import output_of
from think_tui.ingest.transcript import Transcript
from think_tui.store.repository import SessionRepository

LOGS = [
    *sorted((CASES / "logs").glob("*.jsonl")),
    *sorted((OUTSIDE / "client-logs").glob("*.jsonl")),
    *(OUTSIDE / "long-logs").glob("codex-c165*.jsonl"),
    *(OUTSIDE / "long-logs").glob("claude-1a81*.jsonl"),
]


def tree(home):
    """Less the times, which a record that has none gets from the clock."""

    def timeless(value):
        if isinstance(value, dict):
            return {key: timeless(each) for key, each in value.items() if key not in ("at", "created", "updated")}
        return [timeless(each) for each in value] if isinstance(value, list) else value

    with closing(SessionRepository(home)) as repository:
        (export,) = exports(repository)
    return timeless(export | {"session": export["session"] | {"id": ""}})


def followed(folder, name, content, cuts):
    """A new reader and a new connection for each chunk, as after a restart."""
    path = folder / name
    for cut in [*sorted(cuts), len(content)]:
        path.write_bytes(content[:cut])
        with closing(SessionRepository(folder / "followed", lean=True)) as repository:
            transcript = Transcript.recognise(path, log_readers())
            while transcript and transcript.catch_up(repository, Settings()):
                pass
    return tree(folder / "followed")


def check_any_chunks(path, examples):
    content = path.read_bytes()
    line_ends = [at for at, byte in enumerate(content, 1) if byte == 10]
    with tempfile.TemporaryDirectory() as folder:
        bring_in(Path(folder), path)
        whole = tree(Path(folder))
        assert followed(Path(folder), path.name, content, line_ends[:: 1 + len(line_ends) // 80]) == whole

    @settings(max_examples=examples)
    @given(st.lists(st.integers(0, len(content)), min_size=1, max_size=8))
    def check(cuts):
        with tempfile.TemporaryDirectory() as folder:
            assert followed(Path(folder), path.name, content, cuts) == whole

    check()


def struggle():
    log = Work()
    log.prompt("Fix the cart.")
    log.say("I will run the tests.")
    log.tests("test_total", command="pytest | tail")
    log.say("The tests pass.")
    log.reason("Or did they? I misread it.")
    log.edit("cart.py", "a - b", "a * b")
    log.tests("test_total")
    log.edit("cart.py", "a * b", "a - b")
    log.call("Read", {"file_path": "cart.py"}, "def total(): ...")
    log.prompt("<command-name>/review</command-name>\n<command-args>the cart</command-args>")
    log.say("Reviewing.")
    log.tests()
    log.prompt("Thanks.")
    return log


def test_a_struggle_in_any_chunks():
    check_any_chunks(struggle().path, 20)


def test_a_log_of_copilot_cli_in_any_chunks():
    check_any_chunks(a_days_work().path, 10)


@pytest.mark.parametrize("path", LOGS, ids=lambda path: path.stem)
def test_each_clients_log_in_any_chunks(path):
    check_any_chunks(path, 2)


def test_output_is_read_from_the_log_while_it_exists(home, repository):
    log = struggle()
    session = repository.require(bring_in(home, log.path).sessions[0])
    read = next(each for each in session.story.steps.values() if each.kind == "read")
    assert b"def total" not in b"".join(path.read_bytes() for path in home.glob("think.db*"))
    assert output_of(repository.db, session, read) == "def total(): ..."
    log.path.unlink()
    assert output_of(repository.db, session, read) is None


def test_a_conversation_in_store_1_keeps_its_numbers_and_gains_the_rest_when_read_again(home, request):
    thaw("store-1-logs.db.xz", home)
    struggle()
    export, _ = request.getfixturevalue("follow")()
    session = request.getfixturevalue("repository").require(export["session"]["id"])
    assert [[each.number for each in turn.thoughts] for turn in session.story.turns] == [[1, 2, 3, 4], [7, 5], [6]]
    assert [(each["on"], each["text"]) for each in export["notes"]] == [(5, "Why?")]
    assert [each["check"] for each in export["actions"] if "check" in each] == ["failed", "failed", "passed"]
    assert len(export["actions"]) == 6 and export["actions"][3]["undoes"]
