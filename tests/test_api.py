import pytest

from tests.support.agent import texts
from think_tui import SequentialThinkingServer, ThinkError


def test_a_summary_counts_stages_tags_branches_and_revisions(repository):
    with SequentialThinkingServer() as server:
        server.process_thought("Checkout is slow.", 1, 4, True, "problem definition", tags=["db"])
        server.process_thought("A cold cache?", 2, 4, True, "Research", branch_from_thought=1, branch_id="cache")
        server.process_thought("Only for guests.", 3, 4, True, "Research", tags=["db"], revises_thought_number=1)
        summary = server.generate_summary()["summary"]
        server.clear_history()
        assert server.generate_summary()["summary"]["totalThoughts"] == 0

    assert summary == {
        "totalThoughts": 3,
        "stages": {"Problem Definition": 1, "Research": 2},
        "timeline": [
            {"number": number, "stage": stage}
            for number, stage in enumerate(("Problem Definition", "Research", "Research"), 1)
        ],
        "branches": {"cache": 1},
        "revisions": 1,
        "topTags": [{"tag": "db", "count": 2}],
        "completion": {"finished": False, "percent": 75, "missingStages": ["Analysis", "Synthesis", "Conclusion"]},
    }
    assert len(texts(repository)[0]) == 3


@pytest.mark.parametrize(("stages", "known"), [(None, "Draft"), (["Plan"], "Plan")])
def test_stages_come_from_the_argument_or_the_config_and_an_unknown_one_is_kept(tmp_path, stages, known):
    (tmp_path / "config.toml").write_text('stages = ["Draft"]')
    with SequentialThinkingServer(tmp_path, stages) as server:
        assert "warnings" not in server.process_thought("One.", stage=known.lower())
        assert known in server.process_thought("Two.", stage="Research")["warnings"][0]
        assert server.generate_summary()["summary"]["stages"] == {known: 1, "Research": 1}


def test_a_blank_thought_raises():
    with SequentialThinkingServer() as server, pytest.raises(ThinkError, match="thought is required"):
        server.process_thought("")
