"""Each branch for macOS and Windows, with the system faked at `system.NAME`."""

import json
import os
import re
import select
import subprocess
import sys
import tomllib
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest

from tests.setup.test_hooks import examine, installed, is_sound, project  # noqa: F401
from tests.support.data import ROOT
from tests.support.transcripts import Claude, Gemini
from think_tui import system
from think_tui.cli import main
from think_tui.cli import setup as setup_command
from think_tui.clients.hooks import powershell_line
from think_tui.clients.registry import client_named
from think_tui.config.project import place_of
from think_tui.session.project_paths import Worktrees
from think_tui.setup.hooks import installed_hook
from think_tui.setup.shell_lines import shell_words
from think_tui.steering.matching import glob_matches
from think_tui.store import client_processes, presence
from think_tui.store.database import Database

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the other systems are faked on Linux")
PROGRAM = r"C:\Users\Ann O'Neil\bin\think-tui.exe"


@pytest.fixture
def on(monkeypatch):
    return lambda name: monkeypatch.setattr(system, "NAME", name)


def test_no_other_module_asks_which_system_it_is_on():
    files = (ROOT / "think_tui").rglob("*.py")
    asking = [
        each.name for each in files if re.search(r"sys\.platform|os\.name\b|import fcntl", each.read_text("utf-8"))
    ]
    assert asking == ["system.py"]


@pytest.mark.parametrize(
    ("name", "folder"), [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")]
)
def test_where_applications_keep_their_settings(name, folder, on):
    on(name)
    assert client_named("claude-desktop").config.is_relative_to(Path.home() / folder)


@pytest.mark.parametrize(("name", "can_tell"), [("linux", True), ("darwin", True), ("win32", False)])
def test_a_held_call_notices_that_its_client_has_gone(name, can_tell, on, monkeypatch):
    class PollOfMacos:
        def __init__(self, real=select.poll):
            self._real = real()
            self.poll = self._real.poll

        def register(self, descriptor, events):
            if events:
                self._real.register(descriptor, events)

    on(name)
    if name == "darwin":
        monkeypatch.setattr(select, "poll", PollOfMacos)
    reading, writing = os.pipe()
    assert not system.has_reader_gone(writing)
    os.close(reading)
    assert system.has_reader_gone(writing) == can_tell
    os.close(writing)


def test_on_macos_every_spelling_of_a_folder_is_one_project(on, follow, tmp_path, monkeypatch):
    folder = tmp_path / unicodedata.normalize("NFD", "Café")
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    spelled = tmp_path / unicodedata.normalize("NFC", "café")
    Claude(project=spelled).prompt("Go")
    assert place_of(spelled) != place_of(folder) and not follow()
    on("darwin")
    assert place_of(spelled / "src") == place_of(folder) and len(follow()) == 1
    spelled.mkdir()
    assert system.real_path(spelled) == str(spelled)


@pytest.mark.parametrize(("name", "matches"), [("linux", False), ("darwin", True), ("win32", True)])
def test_a_breakpoint_on_a_path_ignores_case_where_the_system_does(name, matches, on):
    on(name)
    assert glob_matches("migrations/**", "Migrations/001.sql") == matches


@pytest.mark.parametrize(("root", "is_inside"), [("/Users/a/Café", True), ("C:/a/Café", True), ("/home/a/Café", False)])
def test_a_log_from_such_a_system_may_spell_its_project_in_another_way(root, is_inside):
    path = unicodedata.normalize("NFD", root.replace("Café", "café")) + "/src/a.py"
    assert Worktrees(root).within(path) == ("src/a.py" if is_inside else None)


def test_the_logs_of_gemini_in_its_sandbox_are_followed(follow, capsys):
    Gemini().prompt("Go")
    (Path.home() / ".cache").mkdir()
    (Path.home() / ".gemini").rename(Path.home() / ".cache" / ".gemini")
    main(["sessions", "--json"])
    assert len(json.loads(capsys.readouterr().out)) == len(follow()) == 1


def test_an_intel_mac_gets_a_cryptography_that_has_a_wheel():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    (line,) = [each for each in needed if each.startswith("cryptography")]
    assert "<49;" in line and "'darwin'" in line and "'x86_64'" in line


def test_on_windows_claude_is_given_words_and_the_others_a_line_for_powershell(on, monkeypatch):
    on("win32")
    monkeypatch.setattr(setup_command, "lasting_command", lambda: [PROGRAM])
    for name in ("claude", "gemini", "qwen", "codex"):
        main(["setup", name, "--hooks"])
    assert {(each.command, each.arguments[0]) for each in installed("claude")} == {(PROGRAM, "hook")}
    for each in (*installed("gemini"), *installed("qwen")):
        assert each.command.startswith(r"& 'C:\Users\Ann O''Neil\bin\think-tui.exe' 'hook'")
        assert shell_words(each.command)[:2] == [PROGRAM, "hook"] and each.command.endswith("; exit 0")
    assert {each.hook["shell"] for each in installed("qwen")} == {"powershell"}
    assert {shell_words(each.command)[0] for each in installed("codex")} == {PROGRAM}


@pytest.mark.parametrize("name", ["claude", "gemini", "qwen"])
def test_on_windows_the_hooks_are_checked_kept_and_removed(name, on, examine, capsys):  # noqa: F811
    on("win32")
    main(["setup", name, "--hooks"])
    assert is_sound(examine(f"{name} hooks"))
    main(["setup", name, "--hooks"])
    assert "Already there: the hooks" in capsys.readouterr().out
    main(["setup", name, "--remove"])
    assert not installed_hook(client_named(name)) and not client_named(name).hooks.settings.exists()


def test_no_quote_ends_a_word_of_powershell():
    assert powershell_line(["a’; rm b", "$c"]) == "& 'a’’; rm b' '$c'; exit 0"


def test_on_windows_a_process_lives_while_its_file_cannot_be_deleted(on, home, monkeypatch):
    on("win32")
    monkeypatch.setitem(sys.modules, "fcntl", None)
    with closing(Database(home)) as db, closing(presence.Presence(home, "ui")) as ui:
        assert db.value("SELECT count(*) FROM sessions") == 0
        with monkeypatch.context() as patch:
            patch.setattr(Path, "unlink", lambda path: (_ for _ in ()).throw(PermissionError()))
            assert presence.is_alive(home, ui.name)
        assert not presence.is_alive(home, ui.name)


def test_on_windows_no_call_of_unix_is_made(on, home, monkeypatch):
    on("win32")
    ran = []
    for name in ("kill", "killpg", "sync", "nice"):
        monkeypatch.delattr(os, name)
    monkeypatch.setattr(subprocess, "run", lambda words, **_: ran.append(words))
    system.sync_disks()
    system.lower_priority()
    system.end_group(12)
    client_processes.remember(home, "s", os.getpid())
    assert ran == [["taskkill", "/F", "/T", "/PID", "12"]] and client_processes.is_running(home, "s") is None
    assert system.path_of_uri("/C:/a.db") == Path("C:/a.db")
