"""One task as each real client logged it. `python -m tests.trials --record` remakes the logs."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.clients.reading import mangled
from tests.support.agent import exports
from tests.support.data import read_jsonl
from tests.support.files import EVERYDAY_VARIANTS, bring_in
from tests.trials.clients import CLIENTS
from tests.trials.samples import ANSWER, CHECK, HOME, SAMPLES, THOUGHTS
from think_tui.clients.registry import client_named, known_clients

PLACES = {
    "claude": ".claude/projects/{name}/log.jsonl",
    "codex": ".codex/sessions/2027/01/02/log.jsonl",
    "gemini": ".gemini/tmp/project/chats/log.jsonl",
    "copilot": ".copilot/session-state/log/events.jsonl",
    "opencode": ".local/share/opencode/opencode.db",
    "pi": ".pi/agent/sessions/-{name}--/log.jsonl",
    "qwen": ".qwen/projects/{name}/chats/log.jsonl",
}
IN_LINES = sorted(each.stem for each in SAMPLES.glob("*.jsonl"))


def put_in_place(name, change=lambda text: text):
    """Write the sample where its client would, as a conversation of the working directory."""
    (sample,) = SAMPLES.glob(f"{name}.*")
    project = Path.cwd().as_posix()
    text = change(sample.read_text("utf-8").replace(f"{HOME}/project", project))
    path = Path.home() / PLACES[CLIENTS[name].name].format(name=project.replace("/", "-").replace(":", "-"))
    path.parent.mkdir(parents=True, exist_ok=True)
    if sample.suffix == ".sql":
        with closing(sqlite3.connect(path)) as db:
            db.executescript(text)
    else:
        path.write_text(text, "utf-8")
    if name == "gemini":
        path.parents[1].joinpath(".project_root").write_text(project)
    return path


def check_the_story(name, export):
    said = [(each["kind"], each["text"].rpartition("** ")[2].split("\n")[-1]) for each in export["thoughts"]]
    assert said == [("prompt", "go"), *(("native", each) for each in THOUGHTS), ("said", ANSWER)]
    checks = [(each["subject"], each["check"], each["exitCode"]) for each in export["actions"] if "check" in each]
    assert checks == [(CHECK, "failed", 1), (CHECK, "passed", 0)]
    assert export["changes"] == [{"path": "tax.py", "status": "modified", "added": 1, "removed": 1}]
    assert export["verdict"]["state"] == "passing" and not export["notices"]
    assert export["session"]["tokens"]["input"] in (10_000, 10_001)
    assert export["session"]["client"] == client_named(CLIENTS[name].name).log_name


def test_every_reader_has_a_sample():
    assert sorted(each.stem for each in SAMPLES.iterdir()) == sorted(CLIENTS)
    assert {each.name for each in CLIENTS.values()} == {name for name, each in known_clients().items() if each.log_name}


@pytest.mark.parametrize("name", CLIENTS)
def test_a_sample_is_found_and_read_once(name, follow, home, repository):
    path = put_in_place(name)
    (export,) = follow()
    check_the_story(name, export)
    bring_in(home, path)
    assert exports(repository) == [export]


@pytest.mark.parametrize("variant", EVERYDAY_VARIANTS)
@pytest.mark.parametrize("name", ["pi", "qwen"])
def test_a_copy_is_recognised_however_it_was_saved(name, variant, home, repository, tmp_path):
    copy = tmp_path / "copy.jsonl"
    copy.write_bytes(EVERYDAY_VARIANTS[variant]((SAMPLES / f"{name}.jsonl").read_text("utf-8")))
    bring_in(home, copy)
    check_the_story(name, *exports(repository))


@pytest.mark.parametrize("name", IN_LINES)
def test_no_value_of_another_shape_stops_a_reader(name):
    reader, records = client_named(CLIENTS[name].name).log_reader(), read_jsonl(SAMPLES / f"{name}.jsonl")
    for seed in range(60):
        memory, entries = {}, []
        for record in mangled(records, seed):
            reader.origin(record, Path("log.jsonl"))
            entries += reader.entries(record, memory) or ()
        assert entries and json.dumps(memory)
