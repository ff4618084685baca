"""Files that a release wrote. Every later version must open them, so they are never remade."""

import json
import lzma

from tests.support.agent import exports
from tests.support.data import FROZEN
from tests.support.files import bring_in
from think_tui.export.formats import render
from think_tui.store import holds

EXPORT = json.loads((FROZEN / "export-1.json").read_text(encoding="utf-8"))


def holds_all_of(now, then):
    """Later versions may add keys."""
    if isinstance(then, dict):
        return all(key in now and holds_all_of(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds_all_of, now, then))
    return now == then


def test_store_1_opens_whole_and_goes_on(agents, home):
    home.mkdir()
    (home / "think.db").write_bytes(lzma.decompress((FROZEN / "store-1.db.xz").read_bytes()))
    agent = agents()
    library, session = agent.dispatcher.library, EXPORT["session"]["id"]
    conversation, story = exports(library)

    assert holds_all_of(story | {"format": 1}, EXPORT)
    assert [each["kind"] for each in conversation["thoughts"]] == ["prompt", "native", "native", "native", "said"]
    assert holds.find(library.db, conversation["session"]["id"]).paused_by == "cli"
    assert "Send-once key" in render(library.require(session), "markdown")
    reply = agent.call("recall_thought", query="provider retrying", session=session)
    assert reply["matches"][0]["deadEnd"] is True
    assert [each["text"] for each in reply["human"]] == ["Still queued: 索引 🙂"]


def test_export_1_imports_whole(home, library):
    bring_in(home, FROZEN / "export-1.json")
    assert holds_all_of(exports(library)[0] | {"format": 1}, EXPORT)
