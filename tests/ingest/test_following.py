import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.agent import exports, fresh_agent
from tests.support.data import OUTSIDE, needs_outside_data, read_jsonl, write_jsonl
from tests.support.exports import render
from tests.support.files import EVERYDAY_VARIANTS, bring_in
from tests.support.strategies import mutated
from tests.support.transcripts import Claude, Codex, Gemini, subagent_of
from think_tui.clients.claude.log import ClaudeReader
from think_tui.config.settings import Settings
from think_tui.errors import ThinkError
from think_tui.ingest.follower import Follower
from think_tui.store import session_list
from think_tui.text.log_files import zstd

every_client = pytest.mark.parametrize("client", [Claude, Codex, Gemini])


def said(export):
    return [each["text"] for each in export["thoughts"]]


def begun(client, **options):
    log = client(**options)
    log.prompt("Fix the café test.")
    log.reason("It may be the time zone.")
    return log


@every_client
def test_a_conversation_of_this_project_becomes_a_session(follow, client, tmp_path):
    log = begun(client)
    log.call("shell", {"command": "pytest"}, "2 failed", failed=True)
    log.write({"type": "from-the-future"}, [])
    begun(client, conversation="c2", project=tmp_path)
    before = log.path.read_bytes()

    (export,) = follow()
    assert [(each["kind"], each["parent"]) for each in export["thoughts"]] == [("prompt", None), ("native", 1)]
    assert [(each["on"], each["text"], each["state"]) for each in export["actions"]] == [(2, "pytest", "failed")]
    assert export["notices"][0]["text"].endswith(": 2")
    assert follow() == [export] and log.path.read_bytes() == before


@every_client
def test_a_half_written_line_and_a_truncated_file_neither_lose_nor_repeat(follow, client):
    log = begun(client)
    start = log.path.read_bytes()
    log.reason("Second.")
    whole = log.path.read_bytes()
    for content, thoughts in ((whole[:-9], 2), (whole, 3), (b"", 3), (start, 3)):
        log.path.write_bytes(content)
        assert len(said(follow()[0])) == thoughts
    log.reason("Third, which is longer than the second was.")
    assert said(follow()[0])[2:] == ["Second.", "Third, which is longer than the second was."]


def test_a_rewritten_record_replaces_its_thought_in_search_too(follow, agents):
    agent = agents(directory=str(Path.cwd()))
    log = begun(Gemini)
    log.reason("A draft.", key="same")
    follow()
    log.reason("The finished idea.", key="same")
    log.write({"$rewindTo": "same"})
    assert said(follow()[0])[2:] == ["The finished idea."]
    found = [agent.call("recall_thought", query=word, scope="all")["matches"] for word in ("draft", "finished")]
    assert [len(each) for each in found] == [0, 1]


def test_only_what_is_new_is_parsed(follow, monkeypatch):
    log, parsed, entries = begun(Claude), [], ClaudeReader.entries
    follow()
    monkeypatch.setattr(
        ClaudeReader, "entries", lambda self, record, memory: parsed.append(record) or entries(self, record, memory)
    )
    log.reason("New.")
    assert said(follow()[0])[-1] == "New." and len(parsed) == 1


def test_a_subagent_is_a_branch(follow):
    begun(Claude)
    Claude(agent="a1").reason("I will read the helper.")
    assert [(each["branch"], each["parent"]) for each in follow()[0]["thoughts"]][2:] == [("subagent a1", 2)]


def test_without_reasoning_text_it_shows_what_was_said_and_why(follow):
    log = Claude()
    log.prompt("Go.")
    log.reason("")
    log.message("assistant", [{"type": "text", "text": "Done."}])
    (export,) = follow()
    assert said(export) == ["Go.", "Done."] and "recorded no reasoning" in export["notices"][0]["text"]


@every_client
def test_a_call_to_us_is_a_link_and_a_call_to_another_server_is_a_thought(follow, agent, client):
    log = begun(client)
    log.call("mcp__think__think", {"thought": "Ours."}, json.dumps(agent.think("Ours.")))
    tool, foreign = "mcp__other__sequentialthinking", '{"session": "theirs"}'
    log.call(tool, {"thought": "Theirs.", "thoughtNumber": 1}, foreign)
    log.call(tool, {"thought": "A fork.", "thoughtNumber": 2, "branchFromThought": 1, "branchId": "b"}, foreign)
    log.call(tool, {"thought": "Mended.", "thoughtNumber": 3, "revisesThought": 1}, foreign)
    (export,) = follow()
    assert [each["link"] for each in export["actions"]] == [agent.id]
    assert [(each["text"], each["branch"], each["revises"]) for each in export["thoughts"][2:]] == [
        ("Theirs.", None, None),
        ("A fork.", "b", None),
        ("Mended.", None, 3),
    ]


@every_client
def test_the_coach_flags_a_command_that_keeps_failing_and_a_return_to_a_dead_end(follow, person, client):
    log = begun(client)
    log.reason("Maybe the deploy flushed the Redis cache.")
    for failed in (True, True, False, True, True):
        log.call("shell", {"command": "make"}, failed=failed)
    (export,) = follow()
    assert export["nudges"] == []
    person.veto(export["session"]["id"], 3, "The hit rate is flat.")
    log.call("shell", {"command": "make"}, failed=True)
    log.reason("What if the Redis cache was flushed?")
    assert [each["rule"] for each in follow()[0]["nudges"]] == ["loop", "dead_end"]


def test_a_deleted_conversation_stays_deleted(follow, repository):
    log = begun(Claude)
    repository.delete(follow()[0]["session"]["id"])
    log.reason("More.")
    assert follow() == []


@every_client
@pytest.mark.parametrize("variant", EVERYDAY_VARIANTS)
def test_importing_a_variant_of_a_followed_file_adds_only_what_is_new(follow, home, tmp_path, client, variant):
    log = begun(client)
    follow()
    log.reason("Second.")
    (tmp_path / "copy.jsonl").write_bytes(EVERYDAY_VARIANTS[variant](log.path.read_text()))
    assert bring_in(home, tmp_path / "copy.jsonl").remarks == []
    assert said(follow()[0]) == ["Fix the café test.", "It may be the time zone.", "Second."]


def test_importing_a_torn_transcript_names_the_line(home):
    log = begun(Claude)
    log.path.write_bytes(log.path.read_bytes()[:-9])
    assert "line 2 is not valid JSON" in bring_in(home, log.path).remarks[0]


@every_client
def test_a_mangled_transcript_is_refused_whole_or_can_be_shown(client):
    log = begun(client)
    log.call("mcp__other__think", {"thought": "Theirs."})
    log.call("shell", {"command": ["sh", "-c", "make"]}, failed=True)

    @given(mutated(st.just(read_jsonl(log.path))))
    def check(records):
        with fresh_agent() as agent:
            repository = agent.dispatcher.repository
            try:
                (session,) = bring_in(agent.home, write_jsonl(agent.home / "log.jsonl", records)).sessions
            except ThinkError:
                assert exports(repository) == []
            else:
                assert render(repository.require(session), "markdown")

    check()


@needs_outside_data
@pytest.mark.parametrize("path", sorted((OUTSIDE / "transcripts").glob("*.json*")), ids=lambda path: path.stem)
def test_a_real_transcript_imports_once(home, repository, tmp_path, path):
    assert bring_in(home, path).remarks == []
    (export,) = exports(repository)
    assert not bring_in(home, path).is_new and exports(repository) == [export]
    reasoning = sum(each["kind"] == "native" for each in export["thoughts"])
    expected = {"claude-pomodoro": 31, "codex-pomodoro": 20, "gemini-pomodoro": 22}
    assert reasoning == expected[path.stem] if path.stem in expected else reasoning > 0


@pytest.mark.parametrize("tail", [b"", b"not zstandard"], ids=["whole", "damaged"])
def test_a_long_compressed_log_is_followed_to_its_end(follow, tail):
    log = begun(Codex)
    for number in range(450):
        log.reason(f"Step {number}.")
    log.path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(log.path.read_bytes()) + tail)
    log.path.unlink()
    (export,) = follow()
    assert len(said(export)) == 452 and len(export["notices"]) == bool(tail)
    assert follow() == [export]


def test_a_log_is_read_only_by_the_client_in_whose_folder_it_lies(home, repository):
    stray, own = Codex("stray"), Claude("own")
    for log in (stray, own):
        log.prompt("Go.")
    stray.path.rename(own.path.with_name("stray.jsonl"))
    follower = Follower(home, Settings(), Path.cwd())
    while follower.read_round(repository, thorough=True):
        pass
    assert [each["session"]["conversation"] for each in exports(repository)] == ["own"]
    assert "stray.jsonl: Claude Code has written records" in follower.fault


@pytest.mark.parametrize(("first", "title"), [("-", "Fix the tax."), ("?!\n\nRound once.", "Round once.")])
def test_a_title_has_a_word_in_it(follow, first, title):
    (log := Claude()).prompt(first)
    log.reason("That may be a slip.")
    follow()
    log.prompt("Fix the tax.")
    log.prompt("And the rest.")
    assert follow()[0]["session"]["title"] == title


@pytest.mark.parametrize("is_in_a_subagent", [False, True])
def test_a_conversation_is_being_read_only_while_the_store_holds_a_part(home, repository, is_in_a_subagent):
    log = begun(Claude)
    long = subagent_of(log, "helper") if is_in_a_subagent else log
    follower = Follower(home, Settings(), Path.cwd())

    def rounds():
        """The steps that are stored after each round, and whether the conversation is then being read."""
        has_more = True
        while has_more:
            has_more = follower.read_round(repository, thorough=True)
            yield sum(each.thoughts for each in session_list.newest_first(repository.db)), follower.is_reading("c1")

    assert follower.is_starting
    for total in (451, 901):
        for number in range(450):
            long.reason(f"Idea {total + number}.")
        *earlier, last = rounds()
        assert last == (total, False) and not follower.is_starting
        assert {is_reading for steps, is_reading in earlier if total - 450 < steps < total} == {True}
    long.reason("One more.")
    assert set(rounds()) == {(902, False)} and not follower.is_reading("c2")
