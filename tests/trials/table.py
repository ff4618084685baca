"""The trials. Each gives the model's turns, with what the person does between them, and what must be so at the end."""

import shlex
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tests.trials import until
from tests.trials.clients import CLIENTS

WORDS = "Leave-the-migrations-alone"
DONE = {"say": "done"}


class Trial(NamedTuple):
    """`made` and `unmade` are files of the project. `heard` is the request that must hold `WORDS`."""

    steps: Callable
    made: Sequence[str] = ()
    unmade: Sequence[str] = ()
    heard: str | None = "last"
    before: str = "true"
    clients: Sequence[str] = tuple(CLIENTS)
    is_interactive: bool = False


def person(commands):
    return {"run": commands}


def reaching(state):
    return shlex.join([sys.executable, until.__file__, state])


def once(state, commands, wait=1):
    """The person acts a while after that state is reached. The file `saw` says that nothing had run by then."""
    return person(f"({reaching(state)} && sleep {wait} && {{ test -e one || touch saw; {commands}; }}) &")


def veto_held(client, *commands):
    return [
        client.think(),
        person("think-tui pause"),
        once("held", f"think-tui veto 1 {WORDS}; think-tui resume"),
        client.shell(*commands),
        client.shell("touch next"),
    ]


def veto_queued(client, *commands):
    return [client.think(), person(f"think-tui veto 1 {WORDS}"), client.shell(*commands), client.shell("touch next")]


def veto_in_script(client):
    source = "for (const cmd of ['touch one', 'touch two']) try { await tools.exec_command({cmd}); } catch {}"
    return [client.think(), person(f"think-tui veto 1 {WORDS}"), client.script(source), client.shell("touch next")]


def long_hold(client):
    """The script yields while its first call is held. Its second call comes after the veto has been delivered."""
    source = "for (const cmd of ['touch one', 'touch two']) try { await tools.exec_command({cmd}); } catch {}"
    return [
        client.think(),
        person("think-tui pause"),
        once("held", f"think-tui veto 1 {WORDS}; think-tui resume", wait=35),
        client.script(source),
        {"tool": "functions/wait", "arguments": {"cell_id": "2", "yield_time_ms": 30000}},
        client.shell("touch next"),
    ]


def in_subagent(client, *steps):
    if client.name == "opencode":
        task = {"description": "Tidy", "prompt": "Tidy up", "subagent_type": "general"}
        return [{"tool": "task", "arguments": task}, *steps, DONE]
    if client.name == "copilot":
        task = {"description": "Tidy", "prompt": "Tidy up", "agent_type": "general-purpose", "name": "tidy"}
        return [{"tool": "task", "arguments": {**task, "mode": "sync"}}, *steps, DONE]
    task = {"description": "Tidy", "prompt": "Tidy up", "subagent_type": "general-purpose", "run_in_background": False}
    return [{"tool": "Agent", "arguments": task}, *steps, DONE]


def at_breakpoint(client, answer):
    return [once("held", answer), client.shell("touch one"), client.shell("touch next")]


def reviewed(client):
    answer = once("held", f"{_NOTE}; think-tui review --off; think-tui resume")
    return [client.shell("true"), person("think-tui review"), answer, DONE, client.shell("touch one")]


def interrupted(client):
    """Esc ends the turn and the hold. The call must not run once the person resumes."""
    escape = f"{_KEYS} Escape; sleep 0.5; {_KEYS} Escape"
    afterwards = f"{reaching('released')} && think-tui resume; sleep 2; {_KEYS} again; sleep 1; {_KEYS} Enter"
    held = [person("think-tui pause"), once("held", f"{escape}; {afterwards}"), client.shell("touch two")]
    return [client.think(), *held, client.shell("touch one")]


def through_dialogs(client):
    """Each dialog is answered only once its state shows, and then the person quits."""
    choice = {"question": "Which?", "header": "Which", "options": [{"label": "This", "description": "This one"}]}
    question, quitting = {"tool": "question", "arguments": {"questions": [choice]}}, f"{_KEYS} C-c"
    if client.name == "copilot":
        form = {"message": "Which?", "requestedSchema": {"properties": {"which": {"type": "string"}}}}
        question, quitting = {"tool": "ask_user", "arguments": form}, f"{_KEYS} /exit; sleep 1; {_KEYS} Enter"
    leave = f"{quitting}; {reaching('ended')} && touch one"
    return [
        once("permission", f"{_KEYS} Enter", wait=2),
        client.shell("touch asked", "true"),
        once("question", f"{_KEYS} Enter", wait=2),
        question,
        once("idle", leave),
    ]


_KEYS = "tmux -S ~/tmux send-keys"
_FAILING = {
    "gemini": {"tool": "read_file", "arguments": {"file_path": "missing"}},
    "opencode": {"tool": "read", "arguments": {"filePath": "missing"}},
    "copilot": {"tool": "view", "arguments": {"path": "$PROJECT/missing"}},
}
_WRITING = {
    "opencode": {"tool": "write", "arguments": {"filePath": "$PROJECT/one", "content": "1"}},
    "copilot": {"tool": "create", "arguments": {"path": "$PROJECT/one", "file_text": "1"}},
}
_BREAK = "think-tui break add --command 'touch one'"
_NOTE = f"think-tui note {WORDS}"
_SESSION_IN_REPLY = r"""$(grep -oP 'session\\+":\\+"\K\w{6}' ~/requests.jsonl | tail -1)"""
_SAW_THOUGHT = "think-tui export --format json | grep -q 'migrations are stale' && touch saw"
_LESSON = f"think-tui lesson add {WORDS}"

TRIALS = {
    # That the others' files are missing means something only if these are made.
    "unsteered": Trial(lambda c: [c.think(), c.shell("touch one", "touch two")], ["one", "two"], heard=None),
    "tools-at-once": Trial(
        lambda c: [c.think(), person(_SAW_THOUGHT)], ["saw"], heard=None, before="test ! -e ~/.think-tui/cache"
    ),
    "veto-held": Trial(lambda c: veto_held(c, "touch one"), ["saw", "next"], ["one"]),
    "veto-queued": Trial(lambda c: veto_queued(c, "touch one"), ["next"], ["one"]),
    "veto-held-parallel": Trial(lambda c: veto_held(c, "touch one", "touch two"), ["saw", "next"], ["one", "two"]),
    "veto-queued-parallel": Trial(lambda c: veto_queued(c, "touch one", "touch two"), ["next"], ["one", "two"]),
    "veto-in-script": Trial(veto_in_script, ["next"], ["one", "two"], clients=["codex-code"]),
    "long-hold": Trial(long_hold, ["saw", "next"], ["one", "two"], clients=["codex-code"]),
    "break-go": Trial(
        lambda c: at_breakpoint(c, "think-tui resume"), ["saw", "one", "next"], heard=None, before=_BREAK
    ),
    "break-refuse": Trial(
        lambda c: at_breakpoint(c, f"think-tui deny {WORDS}"), ["saw", "next"], ["one"], before=_BREAK
    ),
    "break-deny": Trial(
        lambda c: [c.shell("touch one"), c.shell("touch next")], ["next"], ["one"], before=f"{_BREAK} --deny {WORDS}"
    ),
    "break-thought": Trial(
        lambda c: [{**c.shell("touch one"), "thinking": "A quick hack will do."}, c.shell("touch next")],
        ["next"],
        ["one"],
        before=f"think-tui break add --thought 'quick hack' --deny {WORDS}",
    ),
    "break-path": Trial(
        lambda c: [_WRITING[c.name], c.shell("touch next")],
        ["next"],
        ["one"],
        before=f"think-tui break add --path 'on*' --deny {WORDS}",
        clients=list(_WRITING),
    ),
    "note-in-last-call": Trial(
        lambda c: [c.shell("sh ../note.sh")], before=f"echo $(command -v think-tui) note {WORDS} > ../note.sh"
    ),
    "note-in-last-answer": Trial(lambda c: [c.shell("touch one"), person(_NOTE), DONE], ["one"]),
    "note-unprinted": Trial(lambda c: [c.think(), person(_NOTE), c.think()], clients=["codex-code"]),
    "note-failed-tool": Trial(
        lambda c: [c.think(), person(_NOTE), _FAILING[c.name]],
        clients=list(_FAILING),
    ),
    "review": Trial(reviewed, ["saw", "one"], clients=[each for each in CLIENTS if each != "opencode"]),
    "review-terminal": Trial(reviewed, ["saw", "one"], clients=["opencode"], is_interactive=True),
    "lesson": Trial(lambda c: [], heard="first", before=_LESSON),
    "lesson-compacted": Trial(
        lambda c: [c.shell("true"), {**c.shell("true"), "tokens": 990_000}, c.shell("touch one")],
        ["one"],
        before=_LESSON,
        clients=["opencode", "copilot"],
    ),
    "lesson-subagent": Trial(
        lambda c: in_subagent(c), heard="second", before=_LESSON, clients=["claude", "opencode", "copilot"]
    ),
    "note-subagent": Trial(
        lambda c: in_subagent(
            c, c.think(), person(f"{_NOTE} --session {_SESSION_IN_REPLY}"), DONE, c.shell("touch one")
        ),
        ["one"],
        heard="last but one",
        clients=["claude", "opencode", "copilot"],
    ),
    "wake": Trial(
        lambda c: [once("idle", _NOTE, wait=3), DONE, c.shell("touch one")],
        ["saw", "one"],
        clients=["claude", "codex", "opencode"],
        is_interactive=True,
    ),
    "interrupt": Trial(interrupted, ["saw", "one"], ["two"], heard=None, clients=["opencode"], is_interactive=True),
    "states": Trial(
        through_dialogs, ["asked", "one"], heard=None, clients=["opencode", "copilot"], is_interactive=True
    ),
}
