"""Calls as models send them, over real stdio."""

import pytest

from tests.support.agent import exports
from tests.support.clients import over_stdio
from tests.support.data import CASES, read_jsonl

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("era", "case"),
    [
        pytest.param(("legacy", "auto")[at % 2], case, id=case["name"])
        for at, case in enumerate(read_jsonl(CASES / "calls.jsonl"))
    ],
)
async def test_case(home, repository, era, case):
    async with over_stdio(home, era) as client:
        results = [await client.call_tool(each["tool"], each["arguments"]) for each in case["calls"]]

    assert [at for at, result in enumerate(results, 1) if result.is_error] == case["refused"]
    stored = [export["thoughts"] for export in exports(repository) if export["thoughts"]]
    assert [len(each) for each in stored] == [len(each) for each in case["sessions"]]
    for thoughts, expected in zip(stored, case["sessions"], strict=True):
        assert [{key: own[key] for key in keys} for own, keys in zip(thoughts, expected, strict=True)] == expected
