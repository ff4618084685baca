"""No kind of event is left out of an export in silence. A new kind fails here until it is exported, or listed below."""

import json
from contextlib import closing
from typing import get_args

import pytest

from tests.support.agent import exports
from tests.support.everything import AT, every_event, store
from tests.support.files import bring_in
from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.session import codec, facts
from think_tui.session import events as e
from think_tui.store.repository import SessionRepository

# These say what the store did to a session, and nothing of its content.
NOT_CONTENT = {e.Opened, e.Deleted, e.Revealed, e.HoldChanged}
NOT_IN_ATIF = {facts.Forked, facts.Bisected, facts.Rewound}


def test_the_example_has_every_kind_and_each_is_stored_as_its_own():
    assert {type(each) for each in every_event()} | {e.Deleted} == set(get_args(e.Event))
    assert len(set(codec.KINDS.values())) == len(codec.KINDS)


@pytest.mark.parametrize("kind", [each for each in get_args(e.Event) if each not in NOT_CONTENT], ids=codec.KINDS.get)
def test_each_kind_shows_in_the_json_and_atif_exports(repository, kind):
    whole = store(repository, "session-a", every_event())
    without = store(repository, "session-b", [each for each in every_event() if type(each) is not kind])

    def differs(form):
        if not without.thoughts:
            return True
        choices = Choices(form=form, with_private=True)
        one, other = (formats.render(repository, each, choices).text.replace(each.id, "") for each in (whole, without))
        return one != other

    assert differs("json")
    assert differs("atif") == (kind not in NOT_IN_ATIF)


def test_every_kind_survives_export_and_import(repository, tmp_path):
    store(repository, "session-a", every_event())
    (export,) = exports(repository)
    parent = {"session": "parent", "at": "4.2", "conversation": "original", "record": "r7", "until": AT}
    assert export["session"]["parent"] == parent
    assert export["actions"][0]["tokens"]["hourCacheWrites"] == 100 and export["session"]["tokens"]["input"] == 950
    (path := tmp_path / "export.json").write_text(json.dumps(export))
    bring_in(tmp_path / "other", path)
    with closing(SessionRepository(tmp_path / "other")) as other:
        # An imported note is never sent, which the export does not show.
        assert exports(other) == [export]
