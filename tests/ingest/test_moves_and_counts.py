"""Conversations that move, subagents' labels, and tokens that a log gives twice or only at its end."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.clients.reading import input_tokens, read
from tests.support.transcripts import Claude, Codex, subagent_of
from think_tui.cli import main
from think_tui.clients.registry import client_named
from think_tui.config.settings import Settings
from think_tui.ingest.follower import Follower
from think_tui.store import session_list


def write_a_file(log, name):
    log.call("Write", {"file_path": str(log.project / name), "content": "1\n"})


@pytest.mark.parametrize("was_read_before", [False, True])
def test_a_conversation_follows_its_project_to_a_new_name(was_read_before, follow, repository, monkeypatch):
    log = Claude()
    log.prompt("Before")
    write_a_file(log, "a.py")
    assert not was_read_before or follow()
    log.project = Path.cwd().rename(Path.cwd().with_name("elsewhere"))
    monkeypatch.chdir(log.project)
    log.prompt("After")
    write_a_file(log, "b.py")
    (export,) = follow()
    assert [each["text"] for each in export["thoughts"]] == ["Before", "After"]
    assert [each["path"] for each in export["changes"]] == ["a.py", "b.py"]
    assert session_list.of_project(repository.db, str(log.project)) == [export["session"]["id"]]


def test_a_running_follower_waits_for_the_old_log_to_move(home, repository, tmp_path):
    log = Claude(project=tmp_path / "gone")
    log.prompt("Before")
    follower = Follower(home, Settings(), Path.cwd())

    def followed():
        while follower.read_round(repository, thorough=True):
            pass
        return len(session_list.newest_first(repository.db))

    assert followed() == 0
    log.project = Path.cwd()
    log.prompt("After")
    assert followed() == 1


def test_the_board_has_the_branch_of_the_worktree_that_the_agent_entered(shop, capsys):
    log, worktree = Claude(), Path.cwd() / ".claude" / "worktrees" / "cart"
    log.prompt("Go")
    subprocess.run(["git", "worktree", "add", "-q", "-b", "worktree-cart", worktree], check=True)
    log.write({"type": "relocated", "sessionId": "c1", "relocatedCwd": str(worktree)})
    about = {"type": "assistant", "sessionId": "c1", "cwd": str(worktree), "gitBranch": "worktree-cart"}
    log.write(about | {"uuid": "u", "message": {"content": "Moved."}})
    main(["status", "--json"])
    assert [each["gitBranch"] for each in json.loads(capsys.readouterr().out)] == ["worktree-cart"]


def test_a_subagents_branch_has_its_label(follow):
    log = Claude()
    log.prompt("Go")
    for name in ("a1", "a2"):
        subagent_of(log, name).reason("Looking.")
        subagent_of(log, name).path.with_suffix(".meta.json").write_text('{"description": "scan-docs"}')
    branches = {each["branch"] for each in follow()[0]["thoughts"][1:]}
    assert branches == {"scan-docs (subagent a1)", "scan-docs (subagent a2)"}


@pytest.mark.parametrize(("mode", "lines"), [("replace", (1, 2)), ("delete", (0, 2)), ("insert", (1, 0))])
def test_a_notebook_edit_counts_the_lines_that_it_removed(mode, lines, follow):
    log, edit = Claude(), {"notebook_path": str(Path.cwd() / "n.ipynb"), "new_source": "c", "edit_mode": mode}
    log.message("assistant", [{"type": "tool_use", "id": "t", "name": "NotebookEdit", "input": edit}])
    result = {"content": [{"type": "tool_result", "tool_use_id": "t"}]}
    log.write({"type": "user", "uuid": "r", "message": result, "toolUseResult": edit | {"old_source": "a\nb"}})
    assert [(each["added"], each["removed"]) for each in follow()[0]["actions"][0]["files"]] == [lines]


def token_count(total, last):
    info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": last}}
    return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}


@pytest.mark.parametrize("is_a_copy", [False, True])
def test_a_fork_of_codex_counts_only_its_own_tokens(is_a_copy, follow):
    log, at = Codex("fork"), {"timestamp": "2027-01-01T00:00:00.000Z"}
    log.path.unlink()
    log.write(
        {"type": "session_meta", "payload": {"id": "fork", "cwd": str(log.project), "forked_from_id": "old"}} | at
    )
    if is_a_copy:
        reply = {"type": "message", "role": "assistant", "content": [{"text": "Earlier"}]}
        log.write(
            {"type": "session_meta", "payload": {"id": "old"}} | at, {"type": "response_item", "payload": reply} | at
        )
    log.write(token_count(900, 900) | at)
    reply = {"type": "message", "role": "assistant", "content": [{"text": "Mine"}]}
    later = {"timestamp": "2027-01-01T00:01:00.000Z"}
    log.write({"type": "response_item", "payload": reply} | later, token_count(950, 50) | later)
    assert follow()[0]["session"]["tokens"]["input"] == 50


@pytest.mark.parametrize(
    ("totals", "has_records", "wanted"),
    [((3, 900), False, 900), ((1, 40), False, 140), ((1, 800), False, 900), ((3, 900), True, 107)],
    ids=["goes on counting", "starts again", "starts again and uses more", "has records since"],
)
def test_copilots_totals_at_shutdown_count_once(totals, has_records, wanted):
    def shutdown(requests, tokens):
        metrics = {"m": {"requests": {"count": requests}, "usage": {"inputTokens": tokens}}}
        return {"type": "session.shutdown", "data": {"modelMetrics": metrics}}

    reply = {"type": "assistant.message", "data": {"content": "Done"}}
    records = [{"type": "session.usage_record", "data": {"usage": {"inputTokens": 7}}}] * has_records
    log = [reply, reply, shutdown(2, 100), reply, *records, shutdown(*totals)]
    assert input_tokens(read(client_named("copilot").log_reader(), log)) == wanted
