"""The installed program in a real terminal."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.agent import texts
from tests.support.data import read_jsonl, write_jsonl
from tests.support.http import Connection
from tests.support.processes import command, environment, run, stdio_server, wait_for
from tests.support.transcripts import Claude
from think_tui.store import presence

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *words):
        words = ["tmux", "-u", "-f", os.devnull, "-S", self.socket, *words]
        return subprocess.run(words, capture_output=True, text=True, env=environment(SHELL="/bin/sh")).stdout

    def start(self, words, before=""):
        line = f"{before} sh -c 'echo $$ >../pid; exec \"$@\"' sh {shlex.join(words)}"
        self.tmux(
            "new-session", "-d", "-x80", "-y24", f"stty -g >../before; {line}; echo ended $?; stty -g >../after; cat"
        )

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def shows(self, words):
        return wait_for(lambda: words in self.tmux("capture-pane", "-p"))

    def kill(self, how):
        os.kill(int(Path("../pid").read_text()), how)


@pytest.fixture
def terminal():
    with tempfile.TemporaryDirectory() as folder:
        yield (terminal := Terminal(f"{folder}/tmux"))
        terminal.tmux("kill-server")


def test_watch_annotate_and_export(home, repository, terminal):
    terminal.start(command(home, "--port", 0))
    terminal.shows("No thoughts yet")
    agent = Connection(run(home, "url").stdout.strip())
    agent.call("think", thought="The pool may be full.\x1b]2;owned\x07")
    terminal.shows("The pool may be full.")

    terminal.press("n", "quick, check the replica", "Enter")
    terminal.shows("1 note queued")
    assert [each["text"] for each in agent.call("think", thought="Two.")["human"]] == ["quick, check the replica"]
    assert "human" not in agent.call("think", thought="Three.")

    terminal.press("e", "Enter")
    document = wait_for(lambda: list(Path.cwd().glob("*.md")))[0].read_text()
    assert "The pool may be full." in document and "quick, check the replica" in document

    with stdio_server(home) as wire:
        wire.call("think", thought="A second agent.")
        terminal.shows("1 of 2")
        terminal.press("y")
        wait_for(lambda: terminal.tmux("show-buffer") == "A second agent.")
    assert "owned" not in terminal.tmux("display", "-p", "#{pane_title}")

    agent.call("think", thought="Acknowledged.")
    terminal.kill(signal.SIGKILL)
    assert texts(repository)[0][-1] == "Acknowledged."


@pytest.mark.parametrize("way", ["q", "C-c", signal.SIGTERM])
def test_it_leaves_the_terminal_clean(home, terminal, way):
    terminal.start(command(home, "--port", 0))
    terminal.shows("No thoughts yet")
    terminal.press(way) if isinstance(way, str) else terminal.kill(way)
    wait_for(lambda: Path("../after").exists() and Path("../after").read_text())
    terminal.shows("ended ")
    assert terminal.tmux("capture-pane", "-p").strip() == "ended 0"
    assert terminal.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}") == "0 1 0\n"
    assert Path("../before").read_text() == Path("../after").read_text()


@pytest.mark.parametrize("way", ["hang up", "quit"])
def test_a_paused_call_stays_held_when_the_ui_has_gone(home, hooked, follow, person, terminal, way):
    Claude().reason("It is in the way.")
    session, claude = follow()[0]["session"]["id"], hooked()
    terminal.start(command(home, "--port", 0))
    terminal.shows("It is in the way.")
    terminal.press("p", *"jk" * 40)
    terminal.shows("PAUSED")
    call = claude.shell("rm -rf important")
    terminal.press("q") if way == "quit" else terminal.tmux("kill-server")
    wait_for(lambda: not presence.is_watched(home))
    if way == "quit":
        terminal.shows(f"resume {session}")
    assert not call.advance().advance().is_done
    person.deny(session, "Keep it.")
    assert "Keep it." in call.advance().refusal


def test_a_long_note_is_written_in_the_editor(home, agent, terminal):
    agent.think("One.")
    terminal.start(command(home, "--port", 0), before="""EDITOR="sh -c 'echo From the editor >>\\$0'" """)
    terminal.shows("One.")
    terminal.press("n", "C-o")
    terminal.shows("From the editor")
    terminal.press("Enter")
    terminal.shows("1 note queued")
    assert agent.think("Two.")["human"][0]["text"] == "From the editor"


def test_the_demo_tells_its_story_and_leaves_nothing(home, terminal):
    terminal.start(command(home, "demo", "--delay", 0))
    for words in ("dead end", "coach", "delivered", "winning path"):
        terminal.shows(words)
    terminal.press("A")
    terminal.shows("demo-agent")
    terminal.press("Escape")
    # The view may have followed the demo to its last conversation by now, so this is the footer of either tree.
    terminal.shows("/ find")
    terminal.press("q")
    terminal.shows("ended 0")
    assert not home.exists()


def test_with_no_setup_it_opens_on_this_projects_latest_conversation(home, terminal, tmp_path):
    for age, (name, project) in enumerate([("Elsewhere", tmp_path), ("Latest", None), ("Older", None)], 1):
        (log := Claude(name, project)).prompt(f"{name} task.")
        log.reason(f"{name} idea.")
        records = [each | {"timestamp": f"2025-01-0{9 - age}T10:00:00Z"} for each in read_jsonl(log.path)]
        write_jsonl(log.path, records)
        os.utime(log.path, (1_736_000_000 - age,) * 2)
    terminal.start(command(home, "--port", 0))
    terminal.shows("Asked    Latest task.")
    terminal.tmux("send-keys", "s")
    terminal.shows("Older task.")


@pytest.mark.parametrize(("flags", "shown"), [([], "Press f to read"), (["--follow"], "Fix the tax.")])
def test_the_config_turns_following_off_and_the_flag_turns_it_on(home, terminal, flags, shown):
    Claude().prompt("Fix the tax.")
    home.mkdir()
    (home / "config.toml").write_text("follow = false")
    terminal.start(command(home, "--port", 0, *flags))
    terminal.shows(shown)
