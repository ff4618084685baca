"""Hooks that go in a file of our own, with the command spelled in either way, in a scratch HOME."""

import io
import json
import shlex
import sys

import pytest

from tests.setup.test_hooks import examine, is_sound, project  # noqa: F401
from think_tui.cli import main
from think_tui.clients.hooks import HookDialect
from think_tui.clients.registry import client_named
from think_tui.setup.hooks import installed_hook
from think_tui.store import agents
from think_tui.store.database import Database

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture(params=[list, shlex.join])
def file(request, monkeypatch, user_home):
    class OwnFile(HookDialect):
        moments = {"before": "before_call", "begin": "start"}  # noqa: RUF012
        context_events = ()

        def own_file(self, command, patience, timeout):
            return json.dumps({"run": request.param([*command, "--patience", str(patience)]), "timeout": timeout})

    path = user_home / ".cursor" / "hooks" / "think-tui.json"
    monkeypatch.setattr(type(client_named("cursor")), "hooks", OwnFile(path))
    return path


@pytest.fixture
def row(examine):  # noqa: F811
    return lambda: examine("cursor hooks")


def test_it_is_written_once_and_deleted_with_its_folder(file, row, capsys):
    main(["setup", "cursor", "--hooks", "--print"])
    assert "--patience" in capsys.readouterr().out and not file.exists()
    main(["setup", "cursor"])
    assert row()[0] == "-" and not installed_hook(client_named("cursor"))
    main(["setup", "cursor", "--hooks"])
    assert is_sound(row()) and f"at 2 events, in {file}" in row()[1]
    assert " hook --client " in installed_hook(client_named("cursor"))
    main(["setup", "cursor", "--hooks"])
    assert "Already there: the hooks" in capsys.readouterr().out
    main(["setup", "cursor", "--hooks", "--remove", "--print"])
    assert file.exists()
    main(["setup", "cursor", "--hooks", "--remove"])
    assert not file.parent.exists()


def test_it_is_deleted_though_setup_has_lost_its_record(file, home):
    main(["setup", "cursor", "--hooks"])
    (home / "setup.json").unlink()
    main(["setup", "cursor", "--remove"])
    assert not file.exists()


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [("86400", "60", "older `setup`, or was edited"), ("/bin/", "/moved/", "does not exist")],
)
def test_doctor_names_a_fault_that_setup_mends(file, row, old, new, fault):
    main(["setup", "cursor", "--hooks"])
    file.write_text(file.read_text().replace(old, new))
    mark, text = row()
    assert mark == "FAIL" and fault in text
    main(["setup", "cursor", "--hooks"])
    assert is_sound(row())


def test_doctor_reads_another_home_whatever_its_name(file, row, tmp_path):
    other = tmp_path / """it's "odd" $& \\ é"""
    main(["--home", str(other), "setup", "cursor", "--hooks"])
    mark, text = row()
    assert mark == "FAIL" and f"The hook reads {other}," in text


def test_a_file_that_is_not_ours_is_left_alone(file, capsys):
    file.parent.mkdir(parents=True)
    file.write_text(theirs := '{"run": "think-tui status"}')
    assert main(["setup", "cursor", "--hooks"]) == 1 and "is not think-tui's" in capsys.readouterr().err
    assert not client_named("cursor").config.exists()
    assert main(["setup", "cursor", "--remove"]) == 0 and file.read_text() == theirs


def test_a_flag_names_the_event_where_the_input_does_not(file, home, monkeypatch):
    home.mkdir()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'{"session_id": "c1"}')))
    main(["hook", "--client", "cursor", "--patience", "5", "--event", "begin"])
    assert agents.find(Database(home), "c1").state == "prompt"
