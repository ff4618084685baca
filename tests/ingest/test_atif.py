"""`import` of ATIF: steps, files that belong together, and knowing a run again."""

import json
import random
from contextlib import closing

import pytest

from tests.support.agent import exports, texts
from tests.support.processes import run
from tests.support.trajectories import bring_in, calls, delegates, lines, save, says, trajectory, user
from think_tui.errors import ThinkError
from think_tui.ingest.output import output_of
from think_tui.session.activity import Notice
from think_tui.store.repository import SessionRepository


@pytest.fixture
def load(home, repository, tmp_path):
    return lambda document: repository.require(bring_in(home, save(tmp_path / "run.json", document)).sessions[0])


@pytest.mark.parametrize("minor", range(9))
def test_steps_become_turns(load, minor):
    image = {"type": "image", "source": {"media_type": "image/png", "path": "shot.png"}}
    session = load(
        trajectory(
            {"source": "system", "message": "You are helpful."},
            user([{"type": "text", "text": "What is this?"}, image], timestamp="2026-01-02T03:04:05Z"),
            says("A chart.", reasoning_content="Bars.", metrics={"prompt_tokens": 9, "completion_tokens": 2}),
            {"source": "system", "message": "Time is short."},
            user("Thanks."),
            says("Welcome.", metrics={"prompt_tokens": 11, "cached_tokens": 8, "latency": 1}),
            schema_version=f"ATIF-v1.{minor}",
            final_metrics={"total_prompt_tokens": 20},
        )
    )
    assert [[(each.kind, each.text) for each in turn.thoughts] for turn in session.story.turns] == [
        [("prompt", "What is this?\n[Image: shot.png]"), ("native", "Bars."), ("said", "A chart.")],
        [("prompt", "Thanks."), ("said", "Welcome.")],
    ]
    assert [each.text for each in session.all(Notice)] == ["System: Time is short."]
    assert (session.story.tokens, session.client) == ((20, 2, 8, 0, 0), "some-agent")
    assert {each.at for each in session.thoughts.values()} == {1767323045}


def test_steps_keep_their_order_when_time_runs_back(load):
    steps = [says(f"Step {second}.", timestamp=f"2026-01-02T03:04:0{second}Z") for second in (5, 1, 7, 2)]
    load(trajectory(*steps[:3]))
    session = load(trajectory(*steps))
    assert [(each.text, each.parent) for each in session.story.turns[0].thoughts] == [
        ("Step 5.", None),
        ("Step 1.", 1),
        ("Step 7.", 2),
        ("Step 2.", 3),
    ]


def test_secrets_are_masked_before_they_are_stored(home, load):
    secret = "ghp_" + "a1B2c3" * 6
    child = trajectory(says(secret), name=secret, trajectory_id="child")
    steps = user(secret), calls("bash", {"command": f"echo {secret}"}, f"<returncode>1</returncode>{secret}")
    session = load(trajectory(*steps, {"source": "system", "message": secret}, subagent_trajectories=[child]))
    assert len(session.thoughts) == 2
    assert not any(secret.encode() in each.read_bytes() for each in home.glob("think.db*"))


def test_output_is_read_from_the_file(load, repository):
    session = load(trajectory(calls("read_file", {"path": "a.txt"}, "one"), calls("read_file", {"path": "b"}, "two")))
    assert [output_of(repository.db, session, step) for step in session.story.steps.values()] == ["one", "two"]


def test_a_grown_file_adds_only_what_is_new(home, repository, tmp_path):
    steps = [user("Go."), calls("bash", {"command": "make"}, "<returncode>2</returncode>no"), says("It fails.")]
    stages = [[steps[0], calls("bash", {"command": "make"})], steps, steps, steps[:2]]
    reports = [bring_in(home, save(tmp_path / "run.json", trajectory(*each))) for each in stages]
    assert [each.is_new for each in reports] == [True, True, False, False]
    (export,) = exports(repository)
    assert [each["text"] for each in export["thoughts"]] == ["Go.", "It fails."]
    assert [(each["state"], each["exitCode"]) for each in export["actions"]] == [("failed", 2)]


@pytest.mark.parametrize("keys", [{}, {"session_id": "same"}])
def test_runs_that_begin_alike_stay_apart(home, repository, tmp_path, keys):
    runs = [["Go.", *f"{number:03b}"] for number in range(8)]
    paths = [save(tmp_path / f"{at}.json", trajectory(*map(says, words), **keys)) for at, words in enumerate(runs)]
    sessions = {path: bring_in(home, path).sessions for path in paths}
    assert sorted(texts(repository)) == runs
    repository.delete(sessions.pop(paths[0])[0])
    for path in random.Random(1).sample(sorted(sessions), 7):
        assert ((report := bring_in(home, path)).is_new, report.sessions) == (False, sessions[path])
    assert bring_in(home, paths[0]).is_new and sorted(texts(repository)) == runs


def test_runs_that_differ_only_in_a_result_stay_apart(load):
    first, second = (load(trajectory(calls("bash", {"command": "make"}, text))) for text in ("yes", "no"))
    assert first.id != second.id


def test_embedded_subagents_branch_from_their_call(load):
    inner = trajectory(says("Deep."), name="helper", trajectory_id="inner")
    copied = [user("Go.", is_copied_context=True), user("Look.", is_copied_context=True)]
    child = trajectory(*copied, says("Seen."), name="helper", trajectory_id="a", subagent_trajectories=[inner])
    steps = user("Go."), says("Asking."), delegates(trajectory_id="a"), says("Done.")
    session = load(trajectory(*steps, subagent_trajectories=[child]))
    assert lines(session)[2:5] == [
        ("helper", "prompt", "Look."),
        ("helper", "said", "Seen."),
        ("helper #2", "said", "Deep."),
    ]
    assert (session.branches["subagent helper"].fork, len(session.story.turns)) == (2, 1)
    assert [(each.kind, each.subject) for each in session.story.steps.values()] == [("agent", "Look.")]


def test_a_folder_gives_one_session_for_a_run_in_many_files(home, repository, tmp_path):
    folder = tmp_path / "job"
    steps = user("Go."), delegates(trajectory_path="/logs/agent/a.json")
    save(folder / "run.json", trajectory(*steps, continued_trajectory_ref="more.json"))
    save(folder / "a.json", trajectory(says("Seen."), delegates(trajectory_path="a.json"), name="helper"))
    copied = says("Old.", is_copied_context=True, metrics={"prompt_tokens": 5})
    save(folder / "more.json", trajectory(copied, user("Go."), says("On."), continued_trajectory_ref="last.json"))
    save(folder / "last.json", trajectory(says("End."), continued_trajectory_ref="more.json"))
    save(folder / "result.json", {"schema_version": 2, "steps": [{"step_id": 1}], "agent": "x"})
    done = run(home, "import", folder)
    assert (done.returncode, done.stderr) == (0, "") and "Passed over 1 file" in done.stdout
    (export,) = exports(repository)
    assert [each["text"] for each in export["thoughts"]] == ["Go.", "Seen.", "On.", "End."]
    assert [each["marker"] for each in export["notices"] if "marker" in each] == ["compaction"] * 2
    assert "tokens" not in export["session"]
    assert run(home, "import", *folder.glob("[a-m]*.json"), folder / "run.json").stdout.startswith("Nothing new")


def test_a_continuation_alone_shows_what_it_copied(load):
    session = load(trajectory(user("Go.", is_copied_context=True), says("On.")))
    assert lines(session) == [(None, "prompt", "Go."), (None, "said", "On.")]


@pytest.mark.parametrize("name", ["../other.json", "link.json", "{}/other.json", "https://example.com/other.json"])
def test_no_file_outside_the_folder_is_read(home, repository, tmp_path, name):
    outside = save(tmp_path / "other.json", trajectory(says("Elsewhere.")))
    path = save(
        tmp_path / "job" / "run.json", trajectory(user("Go."), delegates(trajectory_path=name.format(tmp_path)))
    )
    (path.parent / "link.json").symlink_to(outside)
    (remark,) = bring_in(home, path).remarks
    assert "outside the folder" in remark and texts(repository) == [["Go."]]


def test_a_missing_subagent_is_named_and_added_once_it_is_there(home, repository, tmp_path):
    path = save(tmp_path / "run.json", trajectory(user("Go."), delegates(trajectory_path="a.json")))
    assert bring_in(home, path).remarks == ["the subagent in a.json was left out: No such file or directory"]
    save(tmp_path / "a.json", trajectory(says("Seen.")))
    assert bring_in(home, path).is_new and texts(repository) == [["Go.", "Seen."]]


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda all: json.dumps(dict(zip("abc", all, strict=True)), indent=2, sort_keys=True),
        lambda all: "\r\n".join(map(json.dumps, all)),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_several_trajectories_in_one_file(home, repository, tmp_path, write, encoding):
    child, other = trajectory(says("Seen."), session_id="child"), trajectory(user("Überall."))
    parent = trajectory(user("Go."), delegates(session_id="child"))
    (path := tmp_path / "all.json").write_text(write([child, parent, other]), encoding)
    assert len(bring_in(home, path).sessions) == 2 and sorted(texts(repository)) == [["Go.", "Seen."], ["Überall."]]


def test_one_long_line_with_its_version_last(home, repository, tmp_path):
    document = trajectory(user("Go."), calls("read_file", {"path": "a"}, "x" * 5_000_000))
    document["schema_version"] = document.pop("schema_version")
    (path := tmp_path / "run.json").write_text(json.dumps(document))
    assert bring_in(home, path).is_new and texts(repository) == [["Go."]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"schema_version": "ATIF-v1.9"}, '"ATIF-v1.9" is not one that this version reads (ATIF-v1.0 to ATIF-v1.8)'),
        ({"schema_version": "ATIF-v2.0"}, '"ATIF-v2.0" is not one'),
        ({"schema_version": None}, 'it has no "schema_version"'),
        ({"steps": None}, "steps is missing"),
        ({"steps": []}, "no prompt, message or call"),
        ({"steps": ["Go."]}, "steps[0] must be an object"),
        ({"steps": [{"source": "tool"}]}, "steps[0].source must be system, user or agent"),
        ({"steps": [says("A.", metrics={"prompt_tokens": "9"})]}, "steps[0].metrics.prompt_tokens must be a number"),
        ({"steps": [user(7)]}, "steps[0].message must be text or a list"),
        ({"steps": [user("Go.", timestamp="noon")]}, 'steps[0].timestamp "noon" is not an ISO 8601 time'),
        (
            {"subagent_trajectories": [trajectory(calls(None, {}))]},
            "[0].steps[0].tool_calls[0].function_name is missing",
        ),
    ],
)
def test_a_broken_file_names_its_fault(home, repository, tmp_path, change, cause):
    with pytest.raises(ThinkError) as raised:
        bring_in(home, save(tmp_path / "run.json", trajectory(user("Go.")) | change))
    assert cause in str(raised.value) and not exports(repository)


def test_a_torn_file_says_so(home, tmp_path):
    (path := tmp_path / "run.json").write_text(json.dumps(trajectory(user("Go.")), indent=1)[:-12])
    with pytest.raises(ThinkError, match=r"line 11 is not valid JSON .* ends in the middle"):
        bring_in(home, path)


def test_a_json_export_that_holds_a_trajectory_is_still_an_export(home, tmp_path):
    thought = {"id": 1, "number": 1, "text": "Hm.", "custom": trajectory(user("Go."))}
    path = save(tmp_path / "a.json", {"format": 1, "session": {"id": "abc"}, "thoughts": [thought]})
    assert bring_in(home, path).sessions == ["abc"]
    with closing(SessionRepository(home)) as repository:
        assert texts(repository) == [["Hm."]]
