import re

from tests.support.data import ROOT
from think_tui.clients.registry import client_names, known_clients


def test_each_folder_is_a_client_of_that_name():
    assert sorted(known_clients()) == client_names() and "claude-desktop" in client_names()


def test_nothing_outside_their_folders_names_a_client():
    # A cursor is an everyday thing on a screen and in SQLite.
    names = "|".join(r"\bpi\b" if name == "pi" else name for name in client_names() if name != "cursor")
    source = ROOT / "think_tui"
    outside = [path for path in source.rglob("*.py") if source / "clients" not in path.parents]
    assert [path.name for path in outside if re.search(names, path.read_text(encoding="utf-8"), re.IGNORECASE)] == []
