"""Which agent a command reaches, and what `status` says of each."""

import json
import time
from pathlib import Path

import pytest

from tests.support.data import HOSTILE
from tests.support.hooked import Hooked, git, worktrees
from tests.support.transcripts import Claude
from think_tui.cli import main
from think_tui.clients.registry import client_named
from think_tui.config.project import branch_of, place_of
from think_tui.session.records import Note
from think_tui.store import holds
from think_tui.store.presence import Presence


@pytest.fixture
def cli(capsys):
    def printed(*words, status=0):
        assert main(list(words)) == status, capsys.readouterr()
        output = capsys.readouterr()
        return output.out + output.err

    return printed


@pytest.fixture
def trees(tmp_path, monkeypatch):
    made = worktrees(tmp_path)
    monkeypatch.chdir(made[0])
    return made


def thinking(agents, directory, text="One."):
    agent = agents(directory=str(directory))
    agent.think(text, 1)
    return agent


def pass_hours(monkeypatch, hours):
    later = time.time() + hours * 3600
    monkeypatch.setattr(time, "time", lambda: later)


def states(cli, *flags):
    return [(each["session"], each["state"], each["doing"]) for each in json.loads(cli("status", "--json", *flags))]


def test_a_command_takes_this_worktree_then_this_project_then_any(
    trees, agents, cli, tmp_path, monkeypatch, repository
):
    shop, fix = trees
    (shop / "src").mkdir()
    (tmp_path / "alias").symlink_to(shop)
    git(shop, "worktree", "add", shop / "nested")
    own, other = thinking(agents, tmp_path / "alias" / "src"), thinking(agents, fix)
    stranger = thinking(agents, tmp_path / "user")

    assert cli("pause") == f"Paused {own.id} until `think-tui resume`.\n"
    assert [each.session for each in holds.every(repository.db)] == [own.id]
    assert f"of {stranger.id} (in {tmp_path / 'user'})" in cli("note", "Hello.", "--session", "latest")
    for folder, chosen in ((tmp_path / "alias", own), (fix, other), (shop / "nested", other), (tmp_path, stranger)):
        monkeypatch.chdir(folder)
        assert json.loads(cli("export", "--format", "json"))["session"]["id"] == chosen.id

    monkeypatch.chdir(fix)
    monkeypatch.setenv("PWD", str(fix))
    git(shop, "worktree", "remove", fix)
    assert repository.resolve(None) == other.id
    monkeypatch.chdir(shop / "nested")
    assert f"{other.id} (in {fix})" in cli("note", "Still ours.")


def test_a_bare_repository_is_one_project_with_its_worktrees(trees, tmp_path):
    bare = trees[0] / "mirror.git"
    git(tmp_path, "clone", "--bare", trees[0], bare)
    git(bare, "worktree", "add", "--detach", tmp_path / "a")
    assert {place_of(each).project for each in (bare, bare / "refs", tmp_path / "a")} == {str(bare)}
    assert place_of(trees[0] / ".git" / "refs") == place_of(trees[0])
    assert [branch_of(str(each)) for each in (*trees, tmp_path / "a", tmp_path)] == ["main", "fix-cart", "HEAD", None]


def test_a_plain_directory_joins_the_repository_made_around_it(agents, repository):
    (Path.cwd() / "src").mkdir()
    below, elsewhere = thinking(agents, Path.cwd() / "src"), thinking(agents, Path.home())
    assert repository.resolve(None) == elsewhere.id
    git(Path.cwd(), "init")
    assert repository.resolve(None) == below.id


def test_a_bare_conversation_gives_way_to_its_thinking_session(agents, repository, cli):
    hooked = Hooked(repository, Path.cwd())
    assert "claude-code in project" in cli("sessions")
    own, other = thinking(agents, Path.cwd(), "Drop the table."), thinking(agents, Path.cwd())
    hooked.link(own.id)

    assert (repository.resolve(None), repository.resolve("latest")) == (own.id, other.id)
    assert [line.split()[0] for line in cli("sessions").splitlines()] == [other.id, own.id]
    assert f"of {own.id}, from 1" in cli("veto", "1", "No.", "--session", hooked.id)
    assert cli("review") == f"{hooked.id} will be held as it is about to end its turn.\n"
    assert cli("review", "--off") and holds.are_none(repository.db)

    Hooked(repository, Path.cwd(), "c2", state="ended")
    assert len(cli("sessions").splitlines()) == 2 and repository.resolve(None) == own.id


def test_deny_keeps_to_this_worktree_while_it_has_an_agent(trees, repository, cli, tmp_path):
    shop, fix = trees
    assert cli("deny", "No.", status=1) == "think-tui: No call is held.\n"
    own, other = Hooked(repository, shop), Hooked(repository, fix, "c2")
    with other.holding("rm -r a") as theirs, own.holding("rm -r b") as ours:
        assert "blank" in cli("deny", " ", status=1)
        assert cli("deny", "Keep b.") == f"Refused `rm -r b` in {own.id}.\n"
        assert (ours().verdict, ours().reason) == ("refuse", "Keep b.")
        assert f"--session {other.id}" in cli("deny", "Again.", status=1) and theirs().verdict is None
        own.say(state="ended")
        assert f"{other.id} (in {fix})" in cli("deny", "Keep a.") and theirs().verdict == "refuse"
    with (stranger := Hooked(repository, tmp_path, "c3")).holding("ls") as call:
        assert "No call is held here" in cli("deny", "No.", status=1)
        assert "Refused" in cli("deny", "No.", "--session", stranger.id) and call().verdict == "refuse"


@pytest.mark.parametrize("command", ["resume", "step"])
def test_a_call_at_a_breakpoint_is_let_go_with_no_word_of_a_pause(repository, cli, command):
    with (hooked := Hooked(repository, Path.cwd())).holding("make deploy") as call:
        assert cli(command) == f"Let `make deploy` go in {hooked.id}.\n"
        assert call().verdict == "go" and holds.are_none(repository.db)


def test_review_and_notes_promise_only_what_a_hook_can_do(repository, cli, follow):
    Claude().prompt("Fix the cart.")
    follow()
    assert "none has run: run think-tui setup claude --hooks" in cli("review")
    hooked = Hooked(repository, Path.cwd())
    assert cli("review") == f"{hooked.id} will be held as it is about to end its turn.\n"
    most = client_named("claude").hooks.most_told
    assert "think-tui:" not in cli("note", "Short.")
    assert f"only {most:,} bytes" in cli("note", "é" * (most // 2 + 1))
    hooked.say(state="ended")
    assert "it has ended" in cli("note", "Late.")


def test_remember_keeps_a_note_or_a_veto_as_a_lesson(agents, cli, repository):
    agent = thinking(agents, Path.cwd())
    assert "--private" in cli("note", "Secret.", "--private", "--remember", status=1) and not agent.session.all(Note)
    assert "Kept as a lesson" in cli("note", "Use pnpm.", "--remember") and cli("veto", "1", "No ORM.", "--remember")
    kept = " ".join(text for (text,) in repository.db.run("SELECT text FROM lessons"))
    assert "Use pnpm." in kept and "No ORM." in kept


def test_status_has_one_entry_for_each_agent_and_the_urgent_first(trees, agents, repository, cli, tmp_path):
    shop, fix = trees
    held, asking = Hooked(repository, fix), Hooked(repository, shop, "c2", state="permission", doing="git push")
    working = Hooked(repository, shop, "c3", doing="pytest", predecessor="c4")
    Hooked(repository, shop, "c4", state="cleared")
    ended, stranger = Hooked(repository, shop, "c5", state="ended"), Hooked(repository, tmp_path, "c6")
    own = thinking(agents, fix)
    held.link(own.id)
    own.think("A second task.", 1)
    with held.holding("rm -r migrations"):
        assert states(cli) == [
            (own.id, "held", "rm -r migrations"),
            (asking.id, "waiting", "git push"),
            (working.id, "working", "pytest"),
            (ended.id, "ended", ""),
        ]
        first, second = json.loads(cli("status", "--json"))[:2]
        assert (first["client"], first["directory"], first["gitBranch"]) == ("claude-code", str(fix), "fix-cart")
        assert (second["waitsFor"], second["gitBranch"]) == ("permission", "main")
        assert cli("status").split("\n")[0].endswith(f"{own.id}  claude-code  fix@fix-cart  rm -r migrations")
    assert (stranger.id, "working", "") in states(cli, "--all-projects")


def test_status_of_an_agent_that_only_calls_our_tools(agents, cli, home, monkeypatch):
    agent = thinking(agents, Path.cwd(), "First task.")
    agent.think("Read the cart. Then more.", 1)
    assert states(cli) == [(agent.id, "working", "Read the cart.")]
    cli("pause")
    assert ", paused" in cli("status")
    exchange = agent.start("sequentialthinking", thought="Drop it.", thoughtNumber=2)
    assert [each[1] for each in states(cli)] == ["held"]
    cli("resume")
    assert exchange.poll()
    ui = Presence(home, "ui")
    agent.start("ask_human", question="Which cart?")
    assert states(cli) == [(agent.id, "waiting", "Which cart?")]
    ui.close()
    agent.dispatcher.process.close()
    assert [each[1] for each in states(cli)] == ["ended"]
    pass_hours(monkeypatch, 25)
    assert states(cli) == [] and "No agent of this project" in cli("status")


def test_status_of_a_log_says_that_it_infers(cli, follow, monkeypatch):
    (log := Claude()).prompt("Fix the cart.")
    log.call("Bash", {"command": "pytest"})
    follow()
    assert [each[1:] for each in states(cli)] == [("working", "Bash pytest")]
    said = {"sessionId": "c1", "cwd": str(Path.cwd()), "uuid": "u", "type": "assistant", "gitBranch": "logged"}
    log.write(said | {"message": {"content": [{"type": "text", "text": "It is fixed."}]}})
    follow()
    assert cli("status").startswith("waiting for a prompt? ") and "project@logged  It is fixed." in cli("status")
    pass_hours(monkeypatch, 1)
    assert [each[1] for each in states(cli)] == ["idle"]


@pytest.mark.parametrize("text", [*HOSTILE, "#[fg=red]#(id) ##{pane_id}\nmore"])
def test_a_status_line_commands_neither_a_terminal_nor_tmux(repository, cli, text):
    Hooked(repository, Path.cwd(), doing=text.encode(errors="replace").decode())
    line = cli("status").removesuffix("\n")
    assert line.isprintable() and not any(mark in line for mark in ("#[", "#(", "#{"))
