"""Codex in code mode, where one script makes several calls."""

import json

import pytest

from tests.support.codex_records import (
    EVENTS,
    LOOP,
    PATCH,
    POLLED,
    READER,
    THINKING,
    call,
    chunk,
    event,
    framed,
    item,
    printed,
    ran,
    read,
    rows,
    script,
)
from think_tui.clients.codex.script import calls_in
from think_tui.clients.entries import Call, Plan, Result


def test_events_tell_what_a_script_ran():
    assert rows(*LOOP) == [("s", "make", 0, False, "built"), ("s/1", "make test", 3, True, "bad")]
    assert {(each.call_id, each.kind) for each in read(*LOOP, kind=Call)} == {("s", "command")}
    assert read(*LOOP, kind=Result)[0].seconds == 2.5


def test_a_call_is_given_once_it_is_sure_to_have_started():
    source = 'await tools.exec_command({cmd: "a"}); await tools.exec_command({cmd: "b"});'
    start = (EVENTS, script("s", source + 'if (x) await tools.exec_command({cmd: "c"})'))
    assert rows(*start) == [("s", "a")]
    assert rows(*start, ran("a", 0)) == [("s", "a", 0, False, ""), ("s/1", "b")]
    assert len(rows(*start, ran("a", 0), ran("b", 0), printed("s"))) == 2


def test_a_command_that_outlives_its_script_ends_on_its_own_row():
    first, second = (script(key, f'await tools.exec_command({{cmd: "{key}"}})') for key in "ab")
    log = (EVENTS, first, printed("a", "so far"), second, ran("a", 2, "all"), ran("b", 0), printed("b"))
    assert rows(*log) == [("a", "a", 2, True, "all"), ("b", "b", 0, False, "")]


def test_without_events_the_text_and_output_of_a_script_tell():
    source = """const jobs = [["x", 'ls'], ["y", `cat\\tb`]]; // tools.exec_command({cmd: "no"})
    const all = await Promise.all(jobs.map(async ([name, cmd]) => tools.exec_command({cmd, workdir: here()})));"""
    log = (script("s", source), printed("s", chunk("a", exit_code=0), chunk("b", exit_code=3)))
    assert rows(*log) == [("s", "ls", 0, False, "a"), ("s/1", "cat\tb", 3, True, "b")]


@pytest.mark.parametrize(
    ("prints", "parts", "ended"),
    [
        ("text(r.output)", ["Exit code: 1"], (None, False, "Exit code: 1")),
        ("text(r.output); text(`exit=${r.exit_code}`)", ["bad", "exit=2"], (2, True, "bad\n")),
        ("text(r)", [chunk("cut\nshort", exit_code=1)[:-2]], (1, True, "cut\nshort")),
    ],
)
def test_an_exit_code_is_known_only_if_the_script_printed_it(prints, parts, ended):
    log = (script("s", f'const r = await tools.exec_command({{cmd: "x"}}); {prints}'), printed("s", *parts))
    assert rows(*log) == [("s", "x", *ended)]


def test_output_that_cannot_be_shared_out_is_given_to_no_call():
    source = 'await Promise.all([tools.exec_command({cmd: "a"}), tools.exec_command({cmd: "b"})])'
    assert [each[2:] for each in rows(script("s", source), printed("s", "FAIL"))] == [(None, False, "")] * 2


@pytest.mark.parametrize("source", ["text(1 + 1)", "await tools.exec_command({cmd: pick()})"])
def test_a_script_is_a_row_when_nothing_better_is_known(source):
    assert rows(script("s", source), printed("s", "2")) == [("s", source, None, False, "2")]


def test_an_error_belongs_to_the_call_that_had_not_ended():
    source = f'await tools.apply_patch({json.dumps(PATCH)}); await tools.exec_command({{cmd: "never"}})'
    log = (EVENTS, script("s", source), printed("s", "Script error:\nNo such file", status="failed"))
    assert rows(*log) == [("s", "/p/a.py", None, True, "No such file")]


@pytest.mark.parametrize(
    ("source", "given"),
    [
        ("tools.f({a: 'x' + \"y\", 'b': [1, true, null,], c: -1.5})", {"a": "xy", "b": [1, True, None], "c": -1.5}),
        ("const d = 'src'; tools.f(`ls ${d} \\${e}`)", "ls src ${e}"),
        ("tools.f(['a', 'b'].join('\\n'))", "a\nb"),
        ("tools.f(String.raw`a\\n`)", "a\\n"),
        ("let c = 'a'; c += more; tools.f(c)", None),
        ("tools.f('a'.repeat(2))", None),
        ("tools.f(" + "[" * 5000, None),
        ("const a = 'xx';" + "const a = [a, a];" * 200 + "tools.f(a)", None),
    ],
    ids=range(8),
)
def test_only_what_a_script_spells_out_is_taken(source, given):
    assert [each.given for each in calls_in(source)] == [given]


def test_polls_are_joined_to_their_command():
    assert rows(*POLLED[:-1]) == [("s", "pytest")]
    assert rows(*POLLED) == [("s", "pytest", 1, True, "one\ntwo\nthree\n")]


def test_a_command_that_is_never_polled_to_its_end():
    start = (call("a", "exec_command", cmd="go test"), framed("a", "running with session ID 1", "FAIL\n"))
    assert not read(*start, event("task_complete"), call("b", "exec_command", cmd="go test"), kind=Result)
    assert read(*start, event("task_complete"), event("task_complete"), kind=Result)[0].is_backgrounded
    again = (call("e", "apply_patch", input=PATCH), call("b", "exec_command", cmd="gofmt -w . && go test"))
    assert rows(*start, *again)[0] == ("a", "go test", None, False, "FAIL\n")


def test_memory_is_bounded():
    memory = {}
    for n in range(600):
        for each in (
            call(f"c{n}", "exec_command", cmd="x"),
            framed(f"c{n}", f"running with session ID {n}", "line\n" * 5000),
            call(f"p{n}", "write_stdin", session_id=n),
            script(f"s{n}", 'tools.exec_command({cmd: "y"})'),
        ):
            READER.entries(each, memory)
    assert len(json.dumps(memory)) < 300_000


def test_an_mcp_call_has_its_name_arguments_and_result():
    made, result = read(*THINKING)
    assert (made.key, made.tool, made.arguments) == ("s", "mcp__my-think__think", {"thought": "Hm."})
    assert json.loads(result.output) == {"session": "x"}
    for names in ({"name": "t", "namespace": "mcp__s"}, {"name": "t", "namespace": "mcp__s__"}, {"name": "s__t"}):
        assert read(item("function_call", call_id="c", **names))[0].tool == "mcp__s__t"


def test_a_plan_in_a_script():
    source = 'await tools.update_plan({plan: [{step: "A", status: "completed"}, {step: "B", status: "in_progress"}]})'
    assert read(EVENTS, script("s", source), kind=Plan)[0].items == [("A", "done"), ("B", "active")]


def test_a_script_fails_after_two_declined_commands_that_it_did_not_spell_out():
    declined = [ran(each, None, "not allowed", status="declined") for each in ("make", "make test")]
    declined[1]["payload"]["item"]["id"] = "exec-2"
    found = rows(EVENTS, script("s", "await runAll()"), *declined, printed("s", "not allowed", status="failed"))
    assert [(subject, failed) for _, subject, _, failed, _ in found[1:]] == [("make", True), ("make test", True)]
