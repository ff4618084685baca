"""Whole screens, text and styles, against the files in `snapshots/`."""

from pathlib import Path

import pytest

from tests.support.demo import play_demo
from tests.support.golden import check_golden
from tests.support.screen import NARROW, WIDE, watching
from think_tui.config.settings import Settings, UiSettings

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("still_clock")]


def other_scripts(agent):
    agent.think("结账接口从周二开始变慢了，需要找出原因。" * 4, 1, goal="结账为什么慢？🐢", confidence=9)
    agent.think("キャッシュが消えたのかもしれない 🤔", 2, branchFromThought=1, branchId="缓存🔥", deadEnd="命中率は97%")
    agent.think("인덱스가 없다 👩‍💻 **guest** `email`", 3, confidence=7)


def council(agent):
    agent.call(
        "council",
        topic="Build the index now?",
        personas=[{"id": "dba", "name": "DBA", "expertise": ["Postgres"]}, {"id": "sre", "name": "SRE"}, {"id": "PM"}],
        contributions=[
            {"personaId": "dba", "content": "A concurrent build blocks no writes.", "type": "insight"},
            {"personaId": "sre", "content": "Replicas will lag.", "type": "concern", "confidence": 0.7},
        ],
        disagreements=[{"topic": "Timing", "positions": [{"personaId": "sre", "position": "At night"}]}],
    )


def debate(agent):
    agent.call("debate", claim="Build it now.", argumentId="now", argumentType="thesis")
    agent.call("debate", claim="Replicas will lag.", argumentId="lag", argumentType="objection", respondsTo="now")
    agent.call("debate", claim="Lag stayed under 1 s on staging.", argumentType="rebuttal", respondsTo="lag")


def hypothesis(agent):
    test = {
        "predictions": [{"if": "we run EXPLAIN", "then": "it scans"}],
        "results": "Seq Scan",
        "outcomeMatched": True,
    }
    idea = {"statement": "The planner skips the index.", "status": "supported", "confidence": 0.8}
    agent.call("hypothesis", stage="hypothesis", hypothesis=idea, experiment=test)


def stages(agent):
    for stage in ("Problem Definition", "Research", "Research", "Analysis"):
        number = agent.session.last_id + 1 if agent.id else 1
        extras = {"tags": "db, latency", "axioms_used": ["Measure first"], "ticket": 41}
        agent.call("process_thought", thought=f"Finding {number}.", stage=stage, total_thoughts=6, **extras)


async def check(home, name, size, theme, keys):
    async with watching(home, size, Settings(ui=UiSettings(theme=theme))) as screen:
        await screen.press(*keys)
        assert {strip.cell_length for strip in screen.strips} == {size[0]}
        check_golden(Path(__file__).with_name("snapshots") / f"{name}-{size[0]}-{theme}.txt", screen.snapshot())


@pytest.mark.parametrize("theme", ["dark", "light"])
@pytest.mark.parametrize("size", [NARROW, WIDE])
@pytest.mark.parametrize(("story", "keys"), [(play_demo, "kkkkk"), (other_scripts, "g")])
async def test_the_tree(home, agent, story, keys, size, theme):
    story(agent)
    await check(home, story.__name__, size, theme, keys)


@pytest.mark.parametrize(
    ("name", "story", "keys"),
    [
        ("welcome", None, ""),
        ("decision", play_demo, ["k", "enter"]),
        ("map", play_demo, ["k", "k", "enter"]),
        ("compare", play_demo, "c"),
        ("note", play_demo, "nWhy?"),
        ("help", play_demo, "?"),
        ("council", council, ["enter"]),
        ("debate", debate, ""),
        ("hypothesis", hypothesis, ["enter"]),
        ("stages", stages, ["enter"]),
        ("summary", stages, "S"),
    ],
)
async def test_other_views(home, agent, name, story, keys):
    if story:
        story(agent)
    await check(home, name, NARROW, "dark", keys)
