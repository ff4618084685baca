"""Search by meaning, with the real model."""

import json
import os
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.processes import command, environment, run, spawned, stdio_server, wait_for
from tests.support.rewordings import OTHERS, PAIRS, in_top_three, model_folder
from tests.support.screen import watching
from tests.support.transcripts import Gemini
from think_tui.cli import main
from think_tui.config.loading import load_settings
from think_tui.search.finder import Finder
from think_tui.search.meaning.optional import OptionalMeaning
from think_tui.search.query import read_query
from think_tui.search.speller import QueryWords
from think_tui.text.words import words

MUTEX, RACE = PAIRS[0]
NAMES = ["parseHeaderV2", "ERR_POOL_DRAINED", "retry_budget.go", "tax calculator", "RSS", "calculater"]


@pytest.fixture
def settings(home):
    home.mkdir()
    (home / "config.toml").write_text(f"[search]\nmodel_folder = {json.dumps(str(model_folder()))}\n")
    return load_settings(home)


def found(home, *words):
    ran = run(home, "search", "--meaning", "--json", *words)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def recalled(agent, query, **arguments):
    def whole():
        reply = agent.call("recall_thought", query=query, **arguments)
        return None if any("indexed" in each for each in reply.get("warnings", ())) else reply

    return [each["snippet"] for each in wait_for(whole)["matches"]]


def test_rewordings_are_found_among_500_and_exact_names_lose_nothing(home, settings, agents):
    assert all(set(QueryWords.of(query).main).isdisjoint(words(text)) for text, query in PAIRS)
    agent, plain = agents(settings=settings), agents()
    texts = [*(text for text, _ in PAIRS), *OTHERS[43:], *(f"The fault is in {name}, I think." for name in NAMES[:3])]
    with agent.dispatcher.repository.writing():
        agent.chain(*texts)
    assert len(texts) == 500
    by_recall = sum(text in recalled(agent, query) for text, query in PAIRS)
    with closing(Finder(home)) as finder, closing(OptionalMeaning(home, settings.search)) as meaning:
        before = [finder.search(read_query(each)).keys for each in NAMES]
        by_words = in_top_three(finder, PAIRS)
        finder.meaning = meaning.index()
        finder.meaning.update(60)
        by_both = in_top_three(finder, PAIRS)
        after = [finder.search(read_query(each)).keys for each in NAMES]
    print(f"In the top three, of {len(PAIRS)}: {by_words} by words, {by_both} blended, {by_recall} by recall")
    assert min(by_both, by_recall) >= 0.75 * len(PAIRS) > by_words
    assert all(old and new[: len(old)] == old for old, new in zip(before, after, strict=True))
    for name in NAMES:
        exact = recalled(plain, name, scope="all")
        assert recalled(agent, name)[: len(exact)] == exact != []


def test_the_command_finds_what_words_miss_and_keeps_to_its_filters(home, settings, agent, person):
    agent.chain(MUTEX, *OTHERS[:5])
    assert json.loads(run(home, "search", "--json", RACE).stdout) == []
    first = found(home, RACE)[0]
    assert (first["snippet"], first["byMeaning"], first["near"]) == (MUTEX, True, True)
    person.note(agent.id, None, "Two workers update the tally together; lock it.")
    assert [each["kind"] for each in found(home, "concurrent counter", "kind:note")] == ["note"]
    assert found(home, RACE, "until:2020-01-01") == found(home, "recipe for lemon cake") == []


def test_the_models_runtime_keeps_no_record_to_report(home, settings, agent, user_home, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "CI"):
        monkeypatch.delenv(name, raising=False)
    agent.think(MUTEX)
    assert found(home, RACE)
    assert {each.name for each in user_home.iterdir()} == {".think-tui", "project"}


def test_the_end_of_a_long_thought_is_found(home, settings, agent):
    agent.chain(f"{' '.join(OTHERS[:34])} {PAIRS[15][0]} The umlauts show as question marks.", *OTHERS[100:110])
    assert found(home, PAIRS[15][1])[0]["thoughtNumber"] == 1


def test_a_model_recalls_no_other_project_and_no_note(settings, agents, person):
    ours, theirs = agents(settings=settings), agents(settings=settings, directory="/other")
    theirs.think(MUTEX)
    ours.think("Begin.")
    person.note(ours.id, None, MUTEX, private=True)
    assert recalled(theirs, RACE) == [MUTEX]
    assert recalled(ours, RACE, scope="all") == recalled(ours, RACE, scope="project") == []
    assert recalled(theirs, RACE, threshold=0) == recalled(theirs, RACE, searchIn="extensions") == []


def test_calls_index_nothing_and_a_search_only_what_is_new(home, settings, agents, repository):
    agent = agents(settings=settings)
    agent.chain(MUTEX, OTHERS[0])
    assert repository.db.run("SELECT * FROM vectors") == []
    found(home, RACE)
    first = repository.db.run("SELECT * FROM vectors")
    agent.think(OTHERS[1], 3)
    assert repository.db.run("SELECT * FROM vectors") == first
    found(home, RACE)
    assert repository.db.run("SELECT * FROM vectors")[:-1] == first


def test_delete_removes_the_vectors_from_the_disk_and_from_a_running_server(home, settings, agents, repository):
    gone, other = agents(), agents(settings=settings, client="other")
    gone.think(MUTEX)
    other.think("Begin.")
    assert recalled(other, RACE, scope="all") == [MUTEX]
    vector = repository.db.value("SELECT vector FROM vectors WHERE session = ?", (gone.id,))
    assert run(home, "delete", gone.id, "--yes").returncode == 0
    assert not any(vector in each.read_bytes() for each in home.glob("think.db*"))
    assert recalled(other, RACE, scope="all") == []


def test_a_thought_that_its_client_rewrites_is_found_by_what_it_now_says(home, settings):
    log = Gemini()
    log.prompt("Go.")
    log.reason("Hm.", key="same")
    assert found(home, RACE) == []
    log.reason(MUTEX, key="same")
    assert [each["snippet"] for each in found(home, RACE)] == [MUTEX]


def test_first_use_downloads_it_and_a_running_server_then_blends(home):
    model_folder()
    with stdio_server(home) as wire:
        wire.call("sequentialthinking", thought=MUTEX, thoughtNumber=1)
        assert json.loads(wire.call("recall_thought", query=RACE)["content"][0]["text"])["matches"] == []
        assert not (home / "models").exists()
        first, second = (run(home, "search", "--meaning", RACE) for _ in range(2))
        assert "downloading" in first.stderr and "downloading" not in second.stderr
        assert "(by meaning) Two goroutines" in first.stdout
        wait_for(lambda: MUTEX in wire.call("recall_thought", query=RACE)["content"][0]["text"])


@pytest.mark.anyio
async def test_the_search_dialog_blends_it(home, settings, agent):
    agent.chain(MUTEX, *OTHERS[:5])
    async with watching(home, settings=settings) as screen:
        await screen.press("/", *RACE)
        for _ in range(600):
            await screen.pilot.pause(0.05)
            if "~thought 1" in screen.text:
                break
        assert "~thought 1" in screen.text
        await screen.press("enter")
        assert screen.at == 1


def test_without_the_extra_it_says_what_to_install_and_words_still_work(home, agents, monkeypatch, capsys):
    (home / "models/all-MiniLM-L6-v2").mkdir(parents=True)
    for name in ("tokenizer.json", "model.onnx"):
        (home / "models/all-MiniLM-L6-v2" / name).touch()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    agent = agents()
    agent.think(MUTEX)
    assert main(["search", "--meaning", RACE]) == 1
    assert "think-tui[meaning]" in capsys.readouterr().err
    reply = agent.call("recall_thought", query="stats mutex")
    assert len(reply["matches"]) == 1 and "warnings" not in reply


def test_a_folder_with_no_model_or_a_broken_one_is_named(home, agents):
    pytest.importorskip("tokenizers")
    home.mkdir()
    (home / "config.toml").write_text('[search]\nmodel_folder = "~/model"\n')
    assert "model must hold tokenizer.json" in run(home, "search", "--meaning", RACE).stderr
    (Path.home() / "model").mkdir()
    for name in ("tokenizer.json", "model.onnx"):
        (Path.home() / "model" / name).write_text("not a model")
    ran = run(home, "search", "--meaning", RACE)
    assert ran.returncode == 1 and "cannot be used" in ran.stderr and len(ran.stderr.splitlines()) == 1
    agent = agents(settings=load_settings(home))
    agent.think(MUTEX)
    assert len(agent.call("recall_thought", query="stats mutex")["matches"]) == 1


def test_a_broken_install_ends_the_command_with_its_cause(home, settings, tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('a library is missing')")
    broken = environment(PYTHONPATH=os.pathsep.join([str(tmp_path), environment()["PYTHONPATH"]]))
    with spawned(command(home, "search", "--meaning", RACE), env=broken, stderr=-1, text=True) as process:
        assert "a library is missing" in process.communicate(timeout=60)[1] and process.returncode == 1


def test_a_download_that_fails_says_what_to_do(home):
    pytest.importorskip("tokenizers")
    offline = environment(HF_HUB_OFFLINE="1")
    with spawned(command(home, "search", "--meaning", RACE), env=offline, stderr=-1, text=True) as process:
        assert "search.model_folder" in process.stderr.read() and process.wait() == 1
