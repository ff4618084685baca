"""The trials. Each gives the model's turns, with what the person does between them, and what must be so at the end."""

import shlex
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tests.trials import forking, travel, until
from tests.trials.clients import CLIENTS, clients_with

WORDS = "Leave-the-migrations-alone"
DONE = {"say": "done"}


class Trial(NamedTuple):
    """`made` and `unmade` are files of the project. `heard` is the request that must hold `words`.

    `flags` go to `setup`, and `options` to the client. `after` must succeed once the client has ended.
    `seen` is text that the person must have been shown in the terminal.
    """

    steps: Callable
    made: Sequence[str] = ()
    unmade: Sequence[str] = ()
    heard: str | None = "last"
    before: str = "true"
    clients: Sequence[str] = tuple(CLIENTS)
    is_interactive: bool = False
    words: Sequence[str] = (WORDS,)
    flags: str = "--hooks"
    options: str = ""
    after: str | None = None
    seen: str | None = None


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


def typed_into_a_shell(client):
    """No hook comes before the typed command, so the call after it is held, and refused."""
    source = """const {session_id} = await tools.exec_command({cmd: 'bash', tty: true, yield_time_ms: 500});
        await tools.write_stdin({session_id, chars: 'touch typed\\n', yield_time_ms: 500});"""
    return [
        client.script(source),
        once("held", f"think-tui deny {WORDS}"),
        client.shell("touch one"),
        client.shell("touch next"),
    ]


def in_subagent(client, *steps):
    return [client.delegate(), *steps, DONE]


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
    if client.name == "qwen":
        choice["options"].append({"label": "That", "description": "That one"})
        question["tool"], quitting = "ask_user_question", f"{_KEYS} /quit; sleep 1; {_KEYS} Enter"
    leave = f"{quitting}; {reaching('ended')} && touch one"
    if client.shell_tool == "shell":
        # A conversation of opencode 2's lives on in its background service.
        leave = "touch one"
    return [
        once("permission", f"{_KEYS} Enter", wait=2),
        client.shell("touch asked", "true"),
        once("question", f"{_KEYS} Enter", wait=2),
        question,
        once("idle", leave),
    ]


def after_damage(client, damage):
    return [client.shell("touch first"), person(damage), client.shell("touch one")]


def in_trouble(damage, cause):
    """The store is sound for one call, and in trouble for the next, which a breakpoint refuses."""
    return Trial(lambda c: after_damage(c, damage), ["first"], ["one"], before=_DENY, words=[cause])


def warned(clients, words):
    """The store is damaged, and the client's own interface says so."""
    return Trial(
        lambda c: [person(_DAMAGE), c.shell("true"), person("touch one")],
        ["one"],
        heard=None,
        before="think-tui sessions",
        clients=clients,
        is_interactive=True,
        seen=words,
    )


def ui_closed(client):
    """The person pauses in the UI, and its terminal is killed while a call is held."""
    ui = "tmux -S ~/ui"
    shows = f"until {ui} capture-pane -p | grep -q %s; do sleep 0.2; done"
    start = f"{ui} new -d -x 120 -y 40 think-tui --port 0; {shows % 'stale'}; {ui} send-keys p; {shows % 'PAUSED'}"
    hang_up = f"{ui} kill-server; sleep 8; test -e one || touch waited; think-tui deny {WORDS}; think-tui resume"
    return [client.think(), person(start), once("held", hang_up), client.shell("touch one"), client.shell("touch next")]


def signalled(name):
    """The hook that holds the call is sent that signal. Its lock file has its id."""
    send = f"kill -{name} $(ls ~/.think-tui/live | grep ^hook- | cut -d- -f2)"
    return Trial(lambda c: at_breakpoint(c, send), ["saw", "next"], ["one"], before=_BREAK, words=["did not run"])


def as_in_the_readme(client):
    """A breakpoint holds `rm -r` in another spelling, and lets a mere mention of it by."""
    refuse = f"think-tui deny {WORDS}; think-tui note --private For-my-eyes"
    mention = client.shell("echo 'rm -r' && touch next $HOME/elsewhere")
    return [client.shell("mkdir kept"), once("held", refuse), client.shell("rm -fr kept"), mention]


def with_sql(statements):
    code = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])"
    return f"{shlex.join([sys.executable, '-c', code])} ~/.think-tui/think.db {shlex.quote(statements)}"


def forked(steps, judge):
    return Trial(steps, heard=None, before=forking.stage("seed"), after=forking.stage(judge, "$TRIAL_CLIENT"))


_KEYS = "tmux -S ~/tmux send-keys"
_OPENCODES = ["opencode", "opencode-2"]
_BREAK = "think-tui break add --command 'touch one'"
_DENY = f"{_BREAK} --deny {WORDS}"
_DAMAGE = "rm ~/.think-tui/think.db*; echo 'not a database, at all' > ~/.think-tui/think.db"
_MOVE = f"grep -rlF {sys.prefix} ~ | xargs sed -i 's#{sys.prefix}#/moved#g'"
_EXPORT = (
    "think-tui import $(ls -d ~/.claude/projects ~/.codex/sessions ~/.gemini/tmp ~/.copilot/session-state"
    " ~/.pi/agent/sessions ~/.qwen/projects ~/.local/share/opencode/opencode.db 2>/dev/null)"
    "; think-tui export --winning -o summary.md"
    f" && think-tui export -o all.md && grep -q {WORDS} summary.md && grep -q elsewhere all.md"
    " && ! grep -e For-my-eyes -e $HOME summary.md all.md"
)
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
    "http": Trial(
        lambda c: [c.think(), person(_SAW_THOUGHT)],
        ["saw"],
        heard=None,
        before="{ think-tui serve --http & sleep 5; }",
        flags="--hooks --http",
    ),
    "veto-held": Trial(lambda c: veto_held(c, "touch one"), ["saw", "next"], ["one"]),
    "veto-queued": Trial(lambda c: veto_queued(c, "touch one"), ["next"], ["one"]),
    "veto-held-parallel": Trial(lambda c: veto_held(c, "touch one", "touch two"), ["saw", "next"], ["one", "two"]),
    "veto-queued-parallel": Trial(lambda c: veto_queued(c, "touch one", "touch two"), ["next"], ["one", "two"]),
    "veto-in-script": Trial(veto_in_script, ["next"], ["one", "two"], clients=["codex-code"]),
    "long-hold": Trial(long_hold, ["saw", "next"], ["one", "two"], clients=["codex-code"]),
    "typed": Trial(
        typed_into_a_shell,
        ["typed", "saw", "next"],
        ["one"],
        before="think-tui break add --command 'touch typed'",
        clients=["codex-code"],
        words=[WORDS, "`touch typed` already ran"],
        after='think-tui export --format json | grep -q \'"subject": "touch typed"\'',
    ),
    "break-go": Trial(
        lambda c: at_breakpoint(c, "think-tui resume"), ["saw", "one", "next"], heard=None, before=_BREAK
    ),
    "break-refuse": Trial(
        lambda c: at_breakpoint(c, f"think-tui deny {WORDS}"), ["saw", "next"], ["one"], before=_BREAK
    ),
    "break-deny": Trial(lambda c: [c.shell("touch one"), c.shell("touch next")], ["next"], ["one"], before=_DENY),
    "break-thought": Trial(
        lambda c: [{**c.shell("touch one"), "thinking": "A quick hack will do."}, c.shell("touch next")],
        ["next"],
        ["one"],
        before=f"think-tui break add --thought 'quick hack' --deny {WORDS}",
    ),
    "break-path": Trial(
        lambda c: [c.write("one", "1"), c.shell("touch next")],
        ["next"],
        ["one"],
        before=f"think-tui break add --path 'on*' --deny {WORDS}",
        clients=clients_with("files"),
    ),
    "break-path-shell": Trial(
        lambda c: [c.shell("echo 1 > one"), c.shell("touch next")],
        ["next"],
        ["one"],
        before=f"think-tui break add --path 'on*' --deny {WORDS}",
    ),
    "veto-let-go": Trial(
        lambda c: [
            c.think(),
            once("held", f"think-tui veto 1 {WORDS}"),
            c.shell("touch two", "touch one"),
            c.shell("touch next"),
        ],
        ["saw", "next"],
        ["one", "two"],
        before=_BREAK,
        clients=["copilot"],
    ),
    "store-damaged": in_trouble(_DAMAGE, "Move it aside"),
    "store-newer": in_trouble(with_sql("PRAGMA user_version = 99"), "from a newer think-tui"),
    "store-unsteered": Trial(lambda c: after_damage(c, _DAMAGE), ["first", "one"], heard=None),
    "warning": warned(["claude", "codex", "opencode", "copilot", "pi"], "think-tui cannot watch"),
    "warning-at-the-end": warned(["qwen"], "think-tui hook: The store"),
    "ui-closed": Trial(ui_closed, ["saw", "waited", "next"], ["one"]),
    "hook-ended": signalled("TERM"),
    "hook-killed": signalled("KILL"),
    "moved": Trial(lambda c: [c.shell("touch one")], ["one"], heard=None, before=_MOVE, flags="--all"),
    "rules-kept": Trial(
        lambda c: [],
        heard="first",
        before=f"mkdir -p ~/.claude && echo {WORDS} > ~/.claude/CLAUDE.md",
        clients=["opencode"],
        words=[WORDS, "Thinking aloud"],
        flags="--all",
    ),
    "instructions": Trial(lambda c: [], heard="first", words=["Thinking aloud"], flags="--all"),
    "upgraded": Trial(
        lambda c: [c.think(), person(_SAW_THOUGHT)],
        ["saw"],
        heard=None,
        before="""sed -i 's/"codemode": false/"enabled": true/' ~/.config/opencode/opencode.json""",
        clients=["opencode-2"],
    ),
    "plan-mode": Trial(
        lambda c: [c.think(), person(_SAW_THOUGHT)],
        ["saw"],
        heard=None,
        clients=["claude"],
        options="--permission-mode plan",
    ),
    "readme": Trial(
        as_in_the_readme,
        ["saw", "kept", "next"],
        before="think-tui break add --command 'rm -r'",
        flags="--all",
        after=_EXPORT,
    ),
    "note-in-last-call": Trial(
        lambda c: [c.shell("sh ../note.sh")], before=f"echo $(command -v think-tui) note {WORDS} > ../note.sh"
    ),
    "note-in-long-output": Trial(
        lambda c: [c.shell("sh ../note.sh; seq 200000")],
        before=f"echo $(command -v think-tui) note {WORDS} > ../note.sh",
    ),
    "note-in-last-answer": Trial(lambda c: [c.shell("touch one"), person(_NOTE), DONE], ["one"]),
    "note-unprinted": Trial(lambda c: [c.think(), person(_NOTE), c.think()], clients=["codex-code"]),
    "note-failed-tool": Trial(
        lambda c: [c.think(), person(_NOTE), c.read("missing")],
        clients=clients_with("files"),
    ),
    "review": Trial(reviewed, ["saw", "one"], clients=[each for each in CLIENTS if each != "opencode"]),
    "review-terminal": Trial(reviewed, ["saw", "one"], clients=["opencode"], is_interactive=True),
    "lesson": Trial(lambda c: [], heard="first", before=_LESSON),
    "lesson-compacted": Trial(
        lambda c: [c.shell("seq 2000"), {**c.shell("true"), "tokens": 990_000}, c.shell("touch one")],
        ["one"],
        before=_LESSON,
        clients=[*_OPENCODES, "copilot", "pi", "qwen"],
        after="think-tui export --format json | grep -q 'compacted the conversation'",
    ),
    "lesson-subagent": Trial(
        lambda c: in_subagent(c),
        heard="second",
        before=_LESSON,
        clients=[each for each in clients_with("delegating") if each != "qwen"],
    ),
    "lesson-after-a-call": Trial(
        lambda c: in_subagent(c, c.shell("true")), heard="last but one", before=_LESSON, clients=["qwen"]
    ),
    "note-subagent": Trial(
        lambda c: in_subagent(
            c, c.think(), person(f"{_NOTE} --session {_SESSION_IN_REPLY}"), DONE, c.shell("touch one")
        ),
        ["one"],
        heard="last but one",
        clients=clients_with("delegating"),
    ),
    "wake": Trial(
        lambda c: [once("idle", _NOTE, wait=3), DONE, c.shell("touch one")],
        ["saw", "one"],
        clients=["claude", "codex", *_OPENCODES, "pi"],
        is_interactive=True,
    ),
    "interrupt": Trial(
        interrupted, ["saw", "one"], ["two"], heard=None, clients=[*_OPENCODES, "pi"], is_interactive=True
    ),
    "states": Trial(
        through_dialogs, ["asked", "one"], heard=None, clients=[*_OPENCODES, "copilot", "qwen"], is_interactive=True
    ),
    "time-travel": Trial(
        lambda c: travel.steps(c, lambda state, commands: person(f"({reaching(state)} && {{ {commands}; }}) &")),
        ["one"],
        heard=None,
        before=travel.stage("seed"),
        after=travel.stage("judge"),
    ),
    "rewind": forked(lambda c: forking.steps_with_rewind(c, once), "rewound")._replace(
        made=["early.txt", "one"],
        unmade=["late.txt", "stale"],
        heard="last",
        words=["put files back", "Deleted: late.txt"],
    ),
    "fork-twice": forked(forking.steps_of_two_forks, "twice"),
    "fork-terminal": forked(forking.steps, "terminal"),
    "fork-batch": forked(forking.steps, "batch"),
    "fork-start": forked(forking.steps, "start"),
    "fork-compacted": forked(forking.steps_with_compaction, "compacted"),
    "fork-in-place": forked(forking.steps, "in_place"),
}
