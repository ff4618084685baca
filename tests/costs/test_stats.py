import json
import time
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.agent import exports
from tests.support.data import OUTSIDE, read_jsonl, thaw, write_jsonl
from tests.support.files import bring_in
from tests.support.priced import MODEL, Priced, struggle_and_dead_end
from tests.support.processes import run
from tests.support.transcripts import Gemini
from think_tui.costs import parts, stats
from think_tui.store import session_list, step_rebuild

MARCH = datetime(2026, 3, 1, 12).timestamp()
DAY = 86400


def counted(home, *flags):
    ran = run(home, "stats", "--json", *flags)
    assert (ran.returncode, ran.stderr) == (0, "")
    return json.loads(ran.stdout)


@pytest.fixture
def history(tmp_path):
    struggle_and_dead_end(Priced("first").starting(MARCH))
    second = Priced("second").starting(MARCH + 2 * DAY)
    second.model = "house-model-7"
    second.prompt("Tidy up.")
    second.say("Tidied.")
    (tmp_path / "elsewhere").mkdir()
    third = Priced("third", tmp_path / "elsewhere").starting(MARCH + 2 * DAY)
    third.prompt("Other work.")
    third.say("Done.")


def test_it_reads_the_projects_logs_and_sums_them_by_day_client_and_model(home, history):
    found = counted(home)
    assert (found["cost"], found["conversations"], found["tokens"]["input"]) == (11, 2, 1_200_000)
    assert found["costLeavesOut"] == {"tokens": 120_000, "models": ["house-model-7"]}
    days = [(each["day"], each["cost"], each["seconds"]) for each in found["days"]]
    assert days == [("2026-03-01", 11, 17), ("2026-03-03", None, 1)]
    assert [(each["model"], each["cost"]) for each in found["models"]] == [(MODEL, 11), ("house-model-7", None)]
    assert [(each["client"], each["conversations"]) for each in found["clients"]] == [("claude-code", 2)]
    (struggle,) = found["struggles"]
    assert (struggle["name"], struggle["cost"], struggle["fixed"]) == ("test_total fails", 3, True)


def test_since_and_all_projects_choose_what_counts(home, history):
    assert counted(home, "--since", "2026-03-02")["cost"] is None
    assert counted(home, "--all-projects")["cost"] == 12
    assert counted(home, "--all-projects", "--since", "2026-03-02")["cost"] == 1
    assert counted(home)["cost"] == 11


def test_a_conversation_over_midnight_counts_on_each_day(home):
    struggle_and_dead_end(Priced().starting(datetime(2026, 3, 1, 23, 59, 52).timestamp()))
    assert [(each["day"], each["cost"]) for each in counted(home)["days"]] == [("2026-03-01", 5), ("2026-03-02", 6)]
    assert counted(home, "--since", "2026-03-02")["cost"] == 6


def test_the_text_calls_it_an_estimate_and_names_what_is_left_out(home, history):
    Gemini("bare").prompt("Hello.")
    told = run(home, "stats").stdout
    for words in ("$11.00+", "estimate at API prices", "120,000 tokens of house-model-7", "log: 1 conversation", "█"):
        assert words in told
    assert "$0.00" not in told


def test_with_nothing_or_a_bad_date_it_says_so(home):
    assert counted(home)["cost"] is None
    assert "--all-projects" in run(home, "stats").stderr
    wrong = run(home, "stats", "--since", "last tuesday")
    assert wrong.returncode == 1 and "since takes a date" in wrong.stderr


def fork_of(parent, name, at):
    """A copy of all that log, and one more response."""
    fork, records = Priced(name).starting(at), read_jsonl(parent.path)
    for record in records:
        record |= {"sessionId": name, "forkedFrom": {"sessionId": parent.conversation, "messageUuid": record["uuid"]}}
    write_jsonl(fork.path, records)
    fork.ids, fork.parent = (f"{name}-{each}" for each in range(1000)), records[-1]["uuid"]
    fork.prompt("Try again.")
    fork.say("Tried.")
    return fork


@pytest.mark.parametrize(("second_is_of", "deleted"), [("parent", "parent"), ("first", "first"), ("first", "parent")])
def test_what_forks_copied_counts_once_whichever_is_deleted(home, repository, second_is_of, deleted):
    logs = {"parent": struggle_and_dead_end(Priced("parent").starting(MARCH))}
    logs["first"] = fork_of(logs["parent"], "first", MARCH + 600)
    second = fork_of(logs[second_is_of], "second", MARCH + 1200)
    assert counted(home)["cost"] == 13
    ids = {each["session"]["conversation"]: each["session"]["id"] for each in exports(repository)}
    assert run(home, "delete", ids[deleted], "--yes").returncode == 0
    assert (counted(home)["cost"], len(counted(home)["struggles"])) == (13, 1)
    second.say("One more.")
    assert counted(home)["cost"] == 14 == sum(each["session"]["cost"] for each in exports(repository))


def test_a_pause_of_hours_within_a_turn_is_no_time(home):
    log = Priced().starting(MARCH)
    log.prompt("Go.")
    log.reason("Ask first.")
    log.starting(MARCH + DAY).reason("Allowed.")
    log.say("Done.")
    assert counted(home)["seconds"] == 2


def test_a_fork_counts_only_its_own_and_all_once_its_parent_is_deleted(home, repository):
    fork_of(struggle_and_dead_end(Priced("parent").starting(MARCH)), "fork", MARCH + 600)
    found = counted(home)
    assert (found["cost"], len(found["struggles"])) == (12, 1)
    costs = {each["session"]["conversation"]: each["session"] for each in exports(repository)}
    assert (costs["parent"]["cost"], costs["fork"]["cost"]) == (11, 1)
    assert run(home, "delete", costs["parent"]["id"], "--yes").returncode == 0
    found = counted(home)
    assert (found["cost"], found["conversations"], len(found["struggles"])) == (12, 1, 1)


def test_an_export_that_is_imported_beside_its_conversation_counts_once(home, history):
    counted(home)
    run(home, "export", "--format", "json", "-o", "copy.json")
    export = json.loads(Path("copy.json").read_text())
    export["session"]["title"] = "A copy"
    Path("copy.json").write_text(json.dumps(export))
    assert run(home, "import", "copy.json").returncode == 0
    assert len(json.loads(run(home, "sessions", "--json").stdout)) == 3
    assert (counted(home)["conversations"], counted(home)["tokens"]["input"]) == (2, 1_200_000)


@pytest.mark.parametrize("store", ["store-2", "store-6"])
def test_an_older_store_is_counted_whole(home, store, request):
    thaw(f"{store}.db.xz", home)
    found = counted(home, "--all-projects")
    heads = [each["session"] for each in exports(request.getfixturevalue("repository"))]
    tokens = {each["conversation"]: each["tokens"]["input"] for each in heads if "tokens" in each}
    assert found["tokens"]["input"] == sum(tokens.values()) > 0


def test_the_rows_give_the_same_costs_as_the_real_conversations_do(home, repository):
    if not (logs := sorted((OUTSIDE / "long-logs").glob("*-*.json*"))[::2]):
        pytest.skip("the real logs are not here")
    for path in logs:
        bring_in(home, path)
    list(step_rebuild.rebuild(repository, step_rebuild.sessions_due(repository.db)))
    found = stats.gather(repository.db, None, time.time() - 10 * 365 * DAY)
    sessions = [repository.require(each.id) for each in session_list.newest_first(repository.db)]
    assert found.total.cost.dollars == pytest.approx(sum(parts.of_session(each).dollars for each in sessions))
    assert found.struggles
    for each in found.struggles:
        session = repository.require(each.session)
        own = [found for found in session.story.steps[each.call].turn.struggles if found.checks[0].call.id == each.call]
        assert each.cost.dollars == pytest.approx(max(parts.of_struggle(session, one).dollars or 0 for one in own))
