"""Sound files, changed by their structure."""

import json
import random
from contextlib import closing

import pytest

from tests.support import copilot, transcripts
from tests.support.data import FROZEN, read_jsonl
from tests.support.fuzzing import draw_everything, dumped, everywhere, export_every_way, mutate
from tests.support.trajectories import bring_in, calls, says, trajectory, user
from think_tui.errors import StoreError, ThinkError
from think_tui.export.choices import Choices
from think_tui.export.formats import render
from think_tui.store.repository import SessionRepository


def log_of(client):
    log = client()
    log.prompt("Fix the sum.")
    log.reason("The sign is wrong.")
    for tool in ("Bash", "exec_command", "run_shell_command"):
        log.call(tool, {"command": "pytest", "cmd": "pytest"}, "FAILED a.py::test_sum", failed=True)
    log.call("Edit", {"file_path": "a.py", "old_string": "a - b", "new_string": "a + b"})
    return read_jsonl(log.path)


def copilots_log():
    log = copilot.CopilotLog()
    log.prompt("Fix the sum.")
    log.shell("pytest", "FAILED a.py::test_sum", 1)
    log.save()
    return read_jsonl(log.path)


def a_trajectory():
    ran = calls("bash", {"command": "pytest"}, "FAILED a.py::test_sum", extra={"exit_code": 1})
    return [trajectory(user("Fix the sum."), ran, says("It fails.", metrics={"prompt_tokens": 5}))]


SOUND = {
    "claude.jsonl": lambda: log_of(transcripts.Claude),
    "codex.jsonl": lambda: log_of(transcripts.Codex),
    "gemini.jsonl": lambda: log_of(transcripts.Gemini),
    "copilot.jsonl": copilots_log,
    "trajectory.json": a_trajectory,
    "export.json": lambda: [json.loads((FROZEN / "export-1.json").read_text(encoding="utf-8"))],
}


@pytest.mark.parametrize("name", SOUND)
def test_a_changed_file_is_refused_or_can_be_exported_and_drawn(name, home, repository, tmp_path):
    records, shown = SOUND[name](), 0
    for seed in range(16):
        chance = random.Random(seed)
        changed = everywhere(records, chance) if seed % 2 else mutate(records, chance, len(records))
        (path := tmp_path / name).write_text("\n".join(map(dumped, changed)).replace('"c1"', f'"c{seed}"'))
        try:
            sessions = bring_in(home, path).sessions
        except StoreError:
            raise
        except ThinkError:
            continue
        for session in map(repository.require, sessions):
            export_every_way(repository, session)
            draw_everything(session)
            shown += 1
    assert shown


@pytest.mark.parametrize("spelling", [float, str])
def test_an_exit_code_of_our_own_trajectory_may_be_spelled_otherwise(home, repository, tmp_path, spelling):
    (path := tmp_path / "run.json").write_text(dumped(a_trajectory()[0]))
    ours = render(repository, repository.require(*bring_in(home, path).sessions), Choices(form="atif")).text
    assert '"exit_code": 1' in ours
    path.write_text(ours.replace('"exit_code": 1', f'"exit_code": {json.dumps(spelling(1))}'))
    other = tmp_path / "other"
    with closing(SessionRepository(other)) as second:
        session = second.require(*bring_in(other, path).sessions)
        again = render(second, session, Choices(form="atif")).text
    assert '"exit_code": 1,' in again
