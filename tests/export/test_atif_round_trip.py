import json
from contextlib import closing

import pytest

from tests.support.atif import REAL_LOGS, bring_in_real, exported
from tests.support.checkout import Coder, write_checkout
from tests.support.data import needs_outside_data
from tests.support.files import bring_in
from tests.support.transcripts import subagent_of
from think_tui.export.choices import Choices
from think_tui.export.material import gather
from think_tui.session.activity import Notice
from think_tui.session.records import Note
from think_tui.store.repository import SessionRepository


def outline(session):
    """What must come back. Ids may differ, so a thought is known by its text."""

    def text(thought_id):
        return session.thoughts[thought_id].text if thought_id else None

    def call(step):
        ending = (step.call.state, step.exit_code, step.check, step.refusal, step.try_outcome, bool(step.undone_by))
        diffs, output = session.evidence(step)
        return step.call.tool, step.kind, step.subject, text(step.call.anchor), ending, step.files, diffs, output

    def by_agent(turn):
        lines = {}
        for thought in turn.thoughts:
            lines.setdefault(thought.agent, []).append((thought.kind, thought.text, thought.id in session.dead))
        for step in (each for each in turn.steps if not each.call.is_gone):
            thought = session.thoughts.get(step.call.anchor)
            lines.setdefault(thought and thought.agent, []).append(call(step))
        return turn.is_rewound, lines

    return {
        "turns": [by_agent(each) for each in session.story.turns],
        "notes": sorted((each.text, each.kind, each.state, text(each.on)) for each in session.all(Note)),
        "markers": [each.marker for each in session.all(Notice) if each.marker],
        "tokens": session.story.tokens and session.story.tokens[:3],
    }


def assert_comes_back(repository, person, session_id, folder):
    last = repository.require(session_id).last_id
    person.note(session_id, 1, "Start with the tests.")
    person.note(session_id, None, "Keep it short.")
    person.note(session_id, last, "Only for me.", private=True)
    person.veto(session_id, last // 2 + 1, "Not this way.")
    path = folder / f"{session_id}.atif.json"
    path.write_text(json.dumps(exported(repository, session_id, redact=False)), encoding="utf-8")
    with closing(SessionRepository(folder / "elsewhere")) as elsewhere:
        (copy,) = bring_in(elsewhere.home, path).sessions
        as_exported = Choices(form="atif", with_private=True, redact=False)
        before = outline(gather(repository, repository.require(session_id), as_exported, 0).session)
        assert before["turns"] and len(before["notes"]) == 4
        assert outline(gather(elsewhere, elsewhere.require(copy), as_exported, 0).session) == before


def test_a_conversation_with_a_rewind_comes_back(home, repository, person, tmp_path):
    (session_id,) = bring_in(home, write_checkout(start=1_790_000_000, pace=1).path).sessions
    assert_comes_back(repository, person, session_id, tmp_path)


@pytest.mark.parametrize("names", ["a", "ab"])
def test_subagents_come_back_in_their_turn(follow, repository, person, tmp_path, names):
    log = Coder(1_790_000_000, 1)
    log.prompt("Look around.")
    endings = [log.begin_call("Task", {"description": name}) for name in names]
    for name, end in zip(names, endings, strict=True):
        helper = subagent_of(log, name)
        helper.prompt(f"Find {name}.")
        helper.read(f"{name}.go")
        helper.say(f"It is in {name}.go.")
        log.clock = helper.clock
        end("Found.")
    log.prompt("Now fix it.")
    log.say("Fixed.")
    assert_comes_back(repository, person, follow()[0]["session"]["id"], tmp_path)


@needs_outside_data
@pytest.mark.parametrize("path", REAL_LOGS, ids=lambda path: path.name)
def test_a_real_log_comes_back(home, repository, person, tmp_path, path):
    for session_id in bring_in_real(home, path):
        assert_comes_back(repository, person, session_id, tmp_path)
