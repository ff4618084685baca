import json
from pathlib import Path

import pytest

from tests.support.files import bring_in
from tests.support.processes import run
from tests.support.transcripts import Claude
from tests.support.work import Work
from tests.text.test_secrets import PASSWORD, TOKENS
from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.export.screening import screened
from think_tui.session.marks import Marked

TOKEN = TOKENS[3]
SHARED = [form for form in formats.SUFFIXES if form != "json"]


def export(home, *words):
    done = run(home, "export", "latest", *words)
    assert done.returncode == 0, done.stderr
    return done


def leaks(text):
    return TOKEN[4:10] in text or PASSWORD[:5] in text


@pytest.mark.parametrize("winning", [False, True])
@pytest.mark.parametrize("form", SHARED)
def test_no_secret_is_left_wherever_it_was_written(agent, person, repository, form, winning):
    agent.think(f"{TOKEN} opens it", 1, goal=f"Use DB_PASSWORD={PASSWORD}", tags=[TOKEN], password=PASSWORD)
    agent.think("Another way", 2, branchFromThought=1, branchId=TOKEN, deadEnd=f"postgres://a:{PASSWORD}@db is down")
    agent.call("decide", decisionStatement=f"Rotate {TOKEN}?", options=[{"name": TOKEN}], stage="evaluation")
    agent.think(f"It was `{TOKEN}`", 3, nextThoughtNeeded=False)
    person.note(agent.id, 1, f"Mine is {TOKEN}")
    session = repository.require(agent.id)
    document = formats.render(repository, session, Choices(form=form, winning=winning))
    assert document.masked and not leaks(document.text)
    assert TOKEN[4:10].lower() not in formats.suggested_name(session)
    assert leaks(formats.render(repository, session, Choices(form=form, winning=winning, redact=False)).text)


def test_the_command_says_how_many_it_masked_and_json_stays_exact(agent, home):
    agent.chain("Look at the config.", f"It has a key. It is {TOKEN}, with DB_PASSWORD={PASSWORD}")
    done = export(home)
    assert done.stdout.endswith("\n\n_2 secrets masked, counting repeats. Secrets of other kinds may remain._\n")
    assert done.stderr.startswith("think-tui: 2 secrets masked")
    for flags in (["--no-redact"], ["--format", "json"]):
        kept = export(home, *flags)
        assert TOKEN in kept.stdout and "masked" not in kept.stdout + kept.stderr
    agent.think(TOKEN, 3)
    assert export(home, "--format", "mermaid").stdout.endswith("\n%% 1 secret masked\n")


def test_no_redact_says_what_it_cannot_undo(home):
    (log := Work()).prompt(f"Deploy it. The key is {TOKEN}")
    bring_in(home, log.path)
    done = export(home, "--no-redact")
    assert not leaks(done.stdout) and "--no-redact cannot undo it" in done.stderr


def test_what_was_stored_unmasked_and_cut_short_is_masked(home, tmp_path):
    actions = [
        {"tool": "Bash", "state": "failed", "text": f"{'a' * 30} {secret[:room]}…", "result": f"b {secret[:room]}…"}
        for secret in (TOKEN, f"postgres://app:{PASSWORD}{PASSWORD}@db", f'password="{PASSWORD}{PASSWORD}"')
        for room in range(12, 32)
    ]
    prompt = {"id": 1, "number": 1, "kind": "prompt", "text": f"Deploy it with {TOKEN}"}
    document = {"format": 1, "session": {"id": "old", "conversation": "c1"}, "thoughts": [prompt], "actions": actions}
    (path := tmp_path / "export.json").write_text(json.dumps(document))
    bring_in(home, path)
    assert f"{TOKEN[:20]}…" in export(home, "--format", "json").stdout
    assert leaks(export(home, "--no-redact").stdout)
    for form in SHARED:
        assert not leaks(export(home, "--format", form).stdout)


def test_a_card_whose_id_ends_inside_a_secret_gives_none_of_it_away(agent, agents):
    for room in range(16, 32):
        agent.call("debug", approachName="backtracking", issue=f"{'a' * (199 - room)} {TOKEN}")
    assert not leaks(agents().call("export_session", session=agent.id, format="json")["content"])


def test_a_password_does_not_become_the_subject_of_an_unknown_tools_call(home):
    (log := Work()).call("mcp__db__connect", {"login": {"password": PASSWORD, "user": "app"}}, "Connected")
    log.call("mcp__db__query", {"limit": 1, "statements": ["select 1", "select 2"]}, "1")
    bring_in(home, log.path)
    text = export(home).stdout
    assert not leaks(text) and "select 1" in text


def test_the_masked_projection_keeps_up_and_is_made_only_when_needed(agent, repository):
    def masked_texts():
        session = screened(repository.db, repository.require(agent.id), True, True)
        return session, [each.text for each in session.thoughts.values()]

    agent.think("Nothing here", 1)
    assert masked_texts()[0] is repository.require(agent.id)
    agent.think(TOKEN, 2)
    first = masked_texts()[0]
    agent.think(f"Again {TOKEN}", 3)
    assert masked_texts() == (first, ["Nothing here", "[secret]", "Again [secret]"])
    assert repository.require(agent.id).thoughts[2].text == TOKEN


@pytest.mark.parametrize("form", formats.SUFFIXES)
def test_only_json_holds_private_notes_and_marks_unasked(agent, person, repository, home, form):
    agent.chain("One", "Two")
    hidden = person.note(agent.id, 1, "I distrust this", private=True)
    person.edit(agent.id, person.note(agent.id, 1, "Second thoughts").id, "Second thoughts", private=True)
    person.edit(agent.id, person.note(agent.id, 2, "A draft", private=True).id, "Sent after all", private=False)
    with repository.writing():
        repository.record(repository.require(agent.id), Marked("remark", hidden.id, "bookmark"))
    done = export(home, "--format", form, "--no-private")
    assert not done.stderr
    assert [each for each in ("distrust", "Second", "draft", "ookmark") if each in done.stdout] == []
    whole = export(home, "--format", form, "--private")
    assert export(home, "--format", form).stdout == (whole if form == "json" else done).stdout
    assert ("private notes" in whole.stderr) == ("distrust" in whole.stdout)
    assert form == "mermaid" or ("Sent after all" in done.stdout and "distrust" in whole.stdout)
    assert form != "json" or len(json.loads(done.stdout)["notes"]) == 1


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["--turn", "1"], "is not a conversation"),
        (["--branch", "cash"], "has no branch 'cash'. It has main, cache."),
        (["--branch", "cache", "--format", "json"], "takes no --turn or --branch"),
    ],
)
def test_a_scope_that_is_not_there_is_named(agent, home, words, fault):
    agent.think("One", 1)
    agent.think("Two", 2, branchFromThought=1, branchId="cache")
    done = run(home, "export", agent.id, *words)
    assert (done.returncode, done.stdout) == (1, "") and fault in done.stderr


@pytest.mark.parametrize("winning", [[], ["--winning"]])
@pytest.mark.parametrize("form", formats.SUFFIXES)
@pytest.mark.parametrize("its_home", [None, "/Users/a_b", "C:\\Users\\a_b"])
def test_every_format_but_json_writes_the_home_folder_as_a_tilde(home, user_home, its_home, form, winning):
    folder = its_home or str(user_home)
    log = Claude(project=f"{folder}/shop")
    log.prompt(f"Read {folder}/notes.txt and {folder}2/other.txt")
    log.call("Bash", {"command": f"pytest --rootdir {folder}/lib"}, f"{folder}/lib/a.py:1: failed", failed=True)
    bring_in(home, log.path)
    text = export(home, "--format", form, *winning).stdout.replace("\\", "").replace("#126;", "~")
    plain = folder.replace("\\", "")
    assert (f"{plain}/" in text) == (form == "json") != ("~/notes.txt" in text)
    assert form == "mermaid" or f"{plain}2/other.txt" in text


def test_the_commands_that_list_things_print_no_secret(agents, home, person):
    agent = agents(directory=str(Path.cwd()))
    agent.think(f"Deploy with {TOKEN} now")
    person.note(agent.id, 1, f"Deploy {'and so on ' * 9}with {TOKEN}", private=True)
    person.veto(agent.id, 1, f"Deploy, but not with {TOKEN}")
    for words in (["status"], ["sessions"], ["search", "deploy"], ["search", TOKEN]):
        for flags in ([], ["--json"]):
            printed = run(home, *words, *flags).stdout
            assert "[secret]" in printed and not leaks(printed), words
