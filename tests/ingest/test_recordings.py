import json

import pytest

from tests.support.agent import exports, texts
from tests.support.data import RECORDINGS, read_jsonl, write_jsonl
from tests.support.files import EVERYDAY_VARIANTS, bring_in, import_file
from think_tui.cli import main
from think_tui.errors import ThinkError
from think_tui.store import session_list

THOUGHTS = ["Déjà vu.", "二番目。", "Third\u2028thought."]
CALLS = [{"tool": "think", "arguments": {"thought": each}} for each in THOUGHTS]
RECORDING = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in CALLS)


@pytest.mark.parametrize("verb", ["replay", "import"])
@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_every_recorded_thought_comes_back_exactly(repository, verb, path):
    assert main([verb, str(path)]) == 0
    stored = [
        each["text"] for export in exports(repository) for each in export["thoughts"] for _ in range(each["repeats"])
    ]
    assert stored == [call["arguments"]["thought"] for call in read_jsonl(path)]


@pytest.mark.parametrize("variant", EVERYDAY_VARIANTS)
def test_an_everyday_variant_is_the_same_recording(home, repository, tmp_path, variant):
    path = tmp_path / "variant.jsonl"
    path.write_bytes(EVERYDAY_VARIANTS[variant](RECORDING))
    bring_in(home, path)
    assert not bring_in(home, write_jsonl(tmp_path / "clean.jsonl", CALLS)).is_new
    assert texts(repository) == [THOUGHTS]


@pytest.mark.parametrize("verb", ["replay", "import"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RECORDING.encode()[:-9], "line 3 is not valid JSON"),
        (RECORDING.encode() + b'{"tool": "think", "arguments": {"thought": "caf\xe9"}}', "line 4 is not UTF-8"),
        (RECORDING.encode() + b"[1]\n", "line 4 is not a call"),
    ],
)
def test_a_fault_names_its_line_and_nothing_is_stored(repository, tmp_path, capsys, verb, content, cause):
    (tmp_path / "calls.jsonl").write_bytes(content)
    assert main([verb, str(tmp_path / "calls.jsonl")]) == 1
    assert cause in capsys.readouterr().err
    assert exports(repository) == []


def test_a_replay_picks_up_no_session(agent, repository, tmp_path):
    agent.think("One.", 1)
    call = {"tool": "sequentialthinking", "arguments": {"thought": "Two.", "thoughtNumber": 2, "session": agent.id}}
    main(["replay", str(write_jsonl(tmp_path / "calls.jsonl", [call]))])
    assert texts(repository) == [["One."], ["Two."]]


def test_an_import_stays_hidden_lets_agents_write_and_leaves_nothing_if_it_fails(
    agent, home, repository, tmp_path, monkeypatch
):
    agent.think("Live.")

    def after_a_batch(done):
        assert session_list.hidden(repository.db) and texts(repository) == [["Live."]]
        assert agent.call("recall_thought", query="deja", scope="all")["matches"] == []
        raise ThinkError("Interrupted")

    with pytest.raises(ThinkError, match="Interrupted"):
        import_file(home, agent.dispatcher.services.settings, write_jsonl(tmp_path / "a.jsonl", CALLS), after_a_batch)
    assert session_list.hidden(repository.db) == []
    assert bring_in(home, tmp_path / "a.jsonl").is_new


def test_latest_stays_with_the_live_agent_after_an_import(agent, home, repository, tmp_path):
    agent.think("Live.")
    bring_in(home, write_jsonl(tmp_path / "calls.jsonl", CALLS))
    assert repository.resolve("latest") == agent.id
