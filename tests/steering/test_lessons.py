import pytest

from think_tui.errors import ThinkError
from think_tui.session.records import DeadEnd, Note
from think_tui.steering import lessons
from think_tui.store import places


def kept(repository):
    return [each.text for each, _ in lessons.with_fit(repository.db, places.of(repository.db, "/shop").project)]


def test_a_veto_quotes_its_idea_and_is_one_lesson_with_its_dead_end(agent, person, repository):
    agent.think("Add a short sleep. Then run it again.", 1)
    dead_end = person.veto(agent.id, agent.session.latest.id, "It hides the race.")
    lessons.remember_note(repository, agent.id, dead_end.note)
    lessons.remember_dead_end(repository, agent.id, dead_end.id)
    assert kept(repository) == ['Vetoed: "Add a short sleep." Why: It hides the race.']


def test_a_dead_branch_is_quoted_by_its_idea(agent, repository):
    agent.think("Why is it slow?", 1)
    agent.think("Cache the totals.", 2, branchFromThought=1, branchId="cache")
    agent.think("That did not work.", 3, branchId="cache", deadEnd="They go stale.")
    lessons.remember_dead_end(repository, agent.id, agent.session.all(DeadEnd)[0].id)
    assert kept(repository) == ['Dead end: "Cache the totals." Why: They go stale.']


def test_a_lesson_goes_to_the_project_of_its_session(agent, person, repository):
    agent.think("One.", 1)
    project = places.of(repository.db, agent.session.directory).project
    note = person.note(agent.id, None, "Use make.")
    assert lessons.remember_note(repository, agent.id, note.id).project == project != lessons.project_of(repository.db)


@pytest.mark.parametrize(("text", "private", "cause"), [("Mine.", True, "never sent"), ("x" * 2000, False, "too long")])
def test_a_note_that_cannot_be_a_lesson_stands(agent, person, repository, text, private, cause):
    agent.think("One.", 1)
    note = person.note(agent.id, None, text, private)
    with pytest.raises(ThinkError, match=f"note was kept.*{cause}"):
        lessons.remember_note(repository, agent.id, note.id)
    assert kept(repository) == [] and [each.text for each in agent.session.all(Note)] == [text]
