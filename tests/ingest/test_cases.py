import json
from contextlib import suppress

import pytest

from tests.support.agent import exports
from tests.support.data import CASES
from tests.support.files import bring_in
from think_tui.errors import ThinkError

LOGS = CASES / "logs"
EXPECTED = json.loads((LOGS / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_log_is_read_as_expected(name, home, repository, tmp_path):
    case, wanted = LOGS / name, dict(EXPECTED[name])
    for file in sorted(case.iterdir()) if case.is_dir() else [case]:
        copy = tmp_path / file.name
        copy.write_bytes(file.read_bytes().replace(b"FIVE_MEGABYTES", b"A" * 5_000_000))
        # One case has a file that is rightly refused. The counts below show any other refusal.
        with suppress(ThinkError):
            bring_in(home, copy)

    sessions = sorted(exports(repository), key=lambda each: each["session"]["created"])
    thoughts = [each for session in sessions for each in session["thoughts"]]
    actions = [each for session in sessions for each in session["actions"]]

    def dead_ends_among(text):
        return [each["deadEnd"] for each in thoughts if text in each["text"]]

    title = wanted.pop("title_has", "")
    assert not title or any(title in each["session"]["title"] for each in sessions)
    found = {
        "kind": wanted["kind"],
        "sessions": len(sessions),
        "prompts": [each["text"] for each in thoughts if each["kind"] == "prompt"],
        "actions": len(actions),
        "failed_actions": sum(each["state"] == "failed" for each in actions),
        "failed_checks": [each["subject"] for each in actions if each.get("check") == "failed"],
        "tokens": [each["session"].get("tokens") for each in sessions],
        "once": [text for text in wanted.get("once", []) if len(dead_ends_among(text)) == 1],
        "never": [text for text in wanted.get("never", []) if not dead_ends_among(text)],
        "dead": [text for text in wanted.get("dead", []) if dead_ends_among(text) == [True]],
        "alive": [text for text in wanted.get("alive", []) if dead_ends_among(text) == [False]],
    }
    assert {key: found[key] for key in wanted} == wanted
