"""Notes and marks in exports, and back again."""

import json

import pytest

from tests.support.exports import render
from tests.support.files import bring_in
from think_tui.errors import ThinkError
from think_tui.session.marks import Target
from think_tui.store import marks
from think_tui.store.repository import SessionRepository


@pytest.fixture
def session(agent, person, repository):
    agent.chain("Checkout is <b>slow</b>.", "It scans the table.")
    agent.think("Perhaps the cache.", 3, branchFromThought=1, branchId="cache")
    agent.audit([1, 2])
    private = person.note(agent.id, 2, "For my eyes.", private=True)
    person.note(agent.id, 1, "Since when?")
    for target, kind in (
        (Target("thought", 1), "bookmark"),
        (Target("branch", 3), "bad"),
        (Target("remark", private.id), "good"),
    ):
        marks.put(repository, agent.id, target, kind)
    return repository.require(agent.id)


def test_markdown_lists_each_mark_with_its_row(session):
    section = render(session, "markdown").partition("## Marks\n\n")[2].partition("\n\n")[0]
    first, *others = section.split("\n")
    assert first.startswith("- ★ **Bookmark**, Thought 1: Checkout is") and "<b>" not in first.replace("\\<", "")
    assert others == ["- ▲ **Good**, Your note under 2: For my eyes.", "- ▼ **Bad**, Branch cache: Perhaps the cache."]


@pytest.mark.parametrize("form", ["markdown", "json"])
def test_the_winning_path_has_its_own_notes_and_marks_but_no_private_note(session, form):
    text = render(session, form, winning=True).lower().replace(session.id, "")
    assert "bookmark" in text and "since when?" in text and "my eyes" not in text and "bad" not in text


@pytest.mark.parametrize("winning", [False, True])
@pytest.mark.parametrize("form", ["markdown", "json", "mermaid"])
def test_without_what_is_private_there_is_no_mark(session, form, winning):
    assert "mark" not in render(session, form, winning, with_private=False).lower()


@pytest.mark.parametrize(("winning", "count"), [(False, 3), (True, 1)])
def test_import_brings_marks_back(session, tmp_path, winning, count):
    (path := tmp_path / "export.json").write_text(render(session, "json", winning))
    bring_in(tmp_path / "other", path)
    other = SessionRepository(tmp_path / "other")
    assert list(other.require(session.id).marks.values()) == list(session.marks.values())[:count]
    other.close()


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({}, "marks must be a list"),
        (["good"], r"marks\[0\] must be an object"),
        ([{"kind": "great", "id": 1}], r"marks\[0\].kind"),
        ([{"kind": "good", "id": 9}], "refers to thought 9"),
        ([{"kind": "good", "id": 1, "row": "struggle"}], "refers to struggle 1"),
        ([{"kind": "good", "id": 1, "at": 1e30}], "out of range"),
    ],
)
def test_a_broken_mark_is_named(session, tmp_path, given, said):
    (path := tmp_path / "export.json").write_text(json.dumps(json.loads(render(session, "json")) | {"marks": given}))
    with pytest.raises(ThinkError, match=said):
        bring_in(tmp_path / "other", path)
