"""Fresh logs of real clients, each of one short task: a check fails, one line is changed, and it passes."""

import pytest

from tests.support.agent import exports
from tests.support.data import OUTSIDE, needs_outside_data
from tests.support.files import bring_in

INPUT_TOKENS = {"claude": 11_200, "codex-direct": 9200, "codex-code-mode": 9200, "gemini": 9200}


@needs_outside_data
@pytest.mark.parametrize("name", INPUT_TOKENS)
def test_one_edit_two_checks_and_the_tokens(home, repository, name):
    assert bring_in(home, OUTSIDE / "client-logs" / f"{name}.jsonl").remarks == []
    (export,) = exports(repository)
    actions = export["actions"]
    assert [each["files"] for each in actions if "files" in each] == [[{"path": "calc.py", "added": 1, "removed": 1}]]
    assert [(each["check"], each.get("try")) for each in actions if "check" in each] == [
        ("failed", None),
        ("passed", "passed"),
    ]
    assert export["session"]["tokens"]["input"] == INPUT_TOKENS[name] and export["session"]["plan"]
