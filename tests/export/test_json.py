import json
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.agent import act_out, exports, fresh_agent, texts
from tests.support.data import FROZEN
from tests.support.exports import render
from tests.support.files import EVERYDAY_VARIANTS, bring_in
from tests.support.strategies import mutated, stories
from think_tui.errors import ThinkError
from think_tui.export.formats import SUFFIXES
from think_tui.store.repository import SessionRepository

FIXED_KEYS_ONLY = {
    "format": 1,
    "session": {"id": "k3x9f2", "title": "Slow checkout", "status": "open"},
    "thoughts": [
        {"id": number, "number": number, "text": text, "parent": number - 1 or None, "branch": None, "revises": None}
        | {"confidence": 8, "stage": None, "tags": [], "repeats": 1, "deadEnd": number == 2, "winning": number == 1}
        for number, text in enumerate(["It is slow.", "Is it the café's cache?"], 1)
    ],
    "notes": [{"kind": "note", "on": 2, "text": "Never sent.", "state": "queued"}],
}


def saved(folder, document):
    path = folder / "export.json"
    path.write_text(document if isinstance(document, str) else json.dumps(document), encoding="utf-8")
    return path


@given(stories)
def test_export_import_export_gives_the_same_file(story):
    with fresh_agent() as agent, closing(SessionRepository(agent.home / "other")) as other:
        act_out(agent, story)
        first = render(agent.session, "json")
        path = saved(agent.home, first)
        assert bring_in(other.home, path).sessions == [agent.id]
        assert render(other.require(agent.id), "json") == first
        assert render(other.require(agent.id), "markdown") == render(agent.session, "markdown")
        assert not bring_in(other.home, path).is_new and not bring_in(agent.home, path).is_new


def test_a_file_with_only_the_fixed_keys_comes_back_and_its_notes_are_never_sent(agent, home, repository, tmp_path):
    bring_in(home, saved(tmp_path, FIXED_KEYS_ONLY))
    (export,) = exports(repository)
    assert export["session"].items() >= FIXED_KEYS_ONLY["session"].items()
    for key in ("thoughts", "notes"):
        assert all(own.items() >= given.items() for own, given in zip(export[key], FIXED_KEYS_ONLY[key], strict=True))
    assert "human" not in agent.think("Going on.", session="k3x9f2")


def test_an_export_that_differs_becomes_a_copy_once(agent, home, repository, tmp_path):
    agent.think("One.")
    path = saved(tmp_path, agent.export)
    agent.think("Two.")
    assert [bring_in(home, path).is_new for _ in range(2)] == [True, False]
    assert sorted(texts(repository)) == [["One."], ["One.", "Two."]]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("variant", EVERYDAY_VARIANTS)
def test_an_everyday_variant_reads_as_the_clean_file(home, repository, tmp_path, variant, indent):
    path = tmp_path / "export.json"
    path.write_bytes(EVERYDAY_VARIANTS[variant](json.dumps(FIXED_KEYS_ONLY, indent=indent, ensure_ascii=False) + "\n"))
    bring_in(home, path)
    assert texts(repository) == [["It is slow.", "Is it the café's cache?"]]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (json.dumps(FIXED_KEYS_ONLY, indent=2)[:-40], r"line \d+ is not valid JSON"),
        (FIXED_KEYS_ONLY | {"format": "1"}, 'format "1" is not one'),
        (json.dumps([FIXED_KEYS_ONLY], indent=1), "line 1 opens a JSON list"),
        (FIXED_KEYS_ONLY | {"format": 2}, "format 2 is not one that this version reads"),
        (
            FIXED_KEYS_ONLY | {"thoughts": [{"id": 1, "number": 1, "text": "Loop.", "parent": 1}]},
            r"thoughts\[0\].parent",
        ),
        (FIXED_KEYS_ONLY | {"notes": [{"on": 9, "text": "Where?"}]}, r"notes\[0\] refers to thought 9"),
        ("", "the file is empty"),
    ],
)
def test_a_faulty_file_is_explained_and_nothing_is_stored(home, repository, tmp_path, document, cause):
    with pytest.raises(ThinkError, match=cause):
        bring_in(home, saved(tmp_path, document))
    assert exports(repository) == []


@given(mutated(st.builds(lambda: json.loads((FROZEN / "export-1.json").read_text(encoding="utf-8")))))
def test_a_mangled_export_is_refused_whole_or_can_be_shown(document):
    with fresh_agent() as agent:
        repository = agent.dispatcher.repository
        try:
            (session,) = bring_in(agent.home, saved(agent.home, document)).sessions
        except ThinkError:
            assert exports(repository) == []
        else:
            assert all(render(repository.require(session), form, winning) for form in SUFFIXES for winning in (0, 1))
            assert agent.think("Going on.", session=session)
