"""The trials of `fork` and `rewind`. A fork is judged by what its first request holds, and by the files on disk."""

import json
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

from tests.support.data import read_jsonl
from tests.support.live_agent import files_in
from tests.support.shop import make_repository
from tests.trials.clients import CLIENTS, OFFERS_TOOLS

DONE = {"say": "done"}
# Each is a word of one step. A request must hold just those that the original's held at that point.
WORDS = [f"Word{each}" for each in ("Early", "Left", "Right", "Late", "Fork", "Again", "Beyond", "Second", "Summary")]
TEXT = 'WordFork: don\'t $(touch injected); `touch injected` "quoted"'
LESSON = "Keep-the-rate"
_TMUX = ["tmux", "-S", str(Path.home() / "fork-tmux")]


def stage(name, *words):
    root = shlex.quote(str(Path(__file__).parents[2]))
    return f"PYTHONPATH={root} {shlex.join([sys.executable, '-m', 'tests.trials.forking', name])} {' '.join(words)}"


def _original(client, between=()):
    return [
        client.shell("echo WordEarly > early.txt") | {"thinking": "Begin here."},
        *between,
        client.shell("echo WordLeft > left.txt", "echo WordRight > right.txt"),
        client.shell("echo WordLate > late.txt") | {"thinking": "A wrong turn."},
        DONE,
    ]


def steps(client):
    return [*_original(client), client.shell("echo WordAgain > again.txt")]


def steps_of_two_forks(client):
    first = [client.shell("echo WordAgain > again.txt"), client.shell("touch $PROJECT/leak"), client.shell("touch no")]
    first += [client.shell("echo WordBeyond > beyond.txt"), DONE]
    return [*_original(client), *first, client.shell("touch $PROJECT/leak"), client.shell("touch second.txt")]


def steps_with_compaction(client):
    # Claude Code offers its tools in the request for a summary, so that takes a turn of the script.
    summary = [{"say": "<summary>WordSummary</summary>"}] * (client.name == "claude")
    filling = [client.shell(f"seq {at} 2000") for at in range(4)]
    full = client.shell("true") | {"tokens": 990_000}
    if client.name == "gemini":
        # It compresses only at a prompt, which a note at the end of a turn is.
        summary = [{"run": "think-tui note Go-on"}, DONE | {"tokens": 990_000}]
    return [
        *_original(client, [*filling, full, *summary, client.shell("sleep 2"), client.shell("true")]),
        client.shell("echo WordAgain > again.txt"),
    ]


def steps_with_rewind(client, once):
    rewind = once("held", f"{stage('rewind')}; think-tui resume")
    held = [{"run": "think-tui pause"}, rewind, client.shell("touch stale"), client.shell("touch one")]
    return [*_original(client)[:-1], *held]


def _ours(*words):
    ran = subprocess.run(["think-tui", *words], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    print(words, ran.stdout[-1500:], ran.stderr[-3000:], file=sys.stderr)
    assert ran.returncode == 0, words
    return ran


def _export(session=None):
    return json.loads(_ours("export", *filter(None, [session]), "--format", "json").stdout)


def _point(export, word):
    return next(each["at"] for each in export["actions"] if word in each.get("subject", ""))


def _requests():
    bodies = (each["body"] for each in read_jsonl(Path.home() / "requests.jsonl"))
    return [each for each in bodies if re.search(OFFERS_TOOLS, each)]


def _words_in(request):
    return {each for each in WORDS if each in request}


def _fork_of(session):
    exports = (_export(each["id"]) for each in json.loads(_ours("sessions", "--json").stdout))
    (found,) = [each for each in exports if each["session"].get("parent", {}).get("session") == session]
    return found


def _logs():
    folders = (".claude/projects", ".codex/sessions", ".gemini/tmp", ".copilot/session-state", ".pi", ".qwen/projects")
    return {each: each.read_bytes() for name in folders for each in (Path.home() / name).rglob("*.jsonl")}


def _in_a_terminal(client, words, folder):
    home = Path.home()
    known = json.loads((home / ".claude.json").read_text()) if (home / ".claude.json").exists() else {}
    trusted = {str(each): {"hasTrustDialogAccepted": True} for each in (folder, Path.cwd())}
    known |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["unused"]}, "projects": trusted}
    (home / ".claude.json").write_text(json.dumps(known))
    (home / ".copilot").mkdir(exist_ok=True)
    (home / ".copilot" / "config.json").write_text(json.dumps({"trustedFolders": [str(folder)]}))
    if client.name == "codex" and "trust_level" not in (config := home / ".codex" / "config.toml").read_text():
        config.write_text(f'{config.read_text()}\n[projects."{Path.cwd()}"]\ntrust_level = "trusted"\n')
    subprocess.run([*_TMUX, "new", "-d", "-x", "120", "-y", "40", "think-tui", *words], check=True)
    is_typed = client.name != "gemini"
    for _ in range(60):
        time.sleep(1)
        screen = subprocess.run([*_TMUX, "capture-pane", "-p"], capture_output=True, text=True).stdout
        if not is_typed and (is_typed := "Type your message" in screen):
            time.sleep(2)
            subprocess.run([*_TMUX, "send-keys", "-l", TEXT], check=True)
            time.sleep(1)
            subprocess.run([*_TMUX, "send-keys", "Enter"], check=True)
        if (folder / "again.txt").exists():
            break
    print(screen, file=sys.stderr)
    time.sleep(4)


def _fork(client, session, point, text, folder, words, is_headless=True, more=()):
    """Fork, and check that the first request holds the text and just those words. Returns what the command said."""
    count = len(_requests())
    command = ["fork", point, text, "--session", session, *more, *["--headless"] * is_headless, "--", *client.options]
    said = _ours(*command).stderr if is_headless else _in_a_terminal(client, command, folder)
    request = _requests()[count]
    assert _words_in(request) == {*words, *_words_in(text)}, (_words_in(request), words)
    assert text.split()[-3][:8] in request and LESSON in request
    assert "--in-place" in more or f"you now work in {folder}" in request
    assert not list(Path.home().rglob("injected"))
    return said


def _before(word):
    """The words in the last request of the original's that lacks that one."""
    return [each for each in map(_words_in, _requests()) if word not in each][-1]


def _first_fork(client, word, words, is_headless=True):
    export, files, logs = _export(), files_in(Path.cwd()), _logs()
    session, folder = export["session"]["id"], Path.home() / "project-fork-1"
    _ours("lesson", "add", LESSON)
    said = _fork(client, session, _point(export, word) if word else "start", TEXT, folder, words, is_headless)
    assert (folder / "again.txt").exists() and not (folder / "late.txt").exists()
    assert files_in(Path.cwd()) == files and all(each.read_bytes() == logs[each] for each in logs)
    assert _export(session)["actions"] == export["actions"]
    fork = _fork_of(session)
    own = [each["subject"] for each in fork["actions"] if not each.get("inherited")]
    assert own[0] == "echo WordAgain > again.txt" and fork["session"]["directory"] == str(folder), fork
    assert "WordFork" in fork["session"]["title"] and 0 < fork["session"]["tokens"]["output"] <= len(own) + 1
    return export, fork, folder, said


def seed():
    make_repository(Path.cwd())


def twice(client):
    _ours("break", "add", "--command", "touch no", "--deny", "Not-that")
    export, fork, folder, _ = _first_fork(client, "WordLate", {"WordEarly", "WordLeft", "WordRight"})
    assert fork["session"]["parent"]["at"] == _point(export, "WordLate") and (folder / "right.txt").exists()
    assert f"a fork that works in {folder}" in _requests()[-1] and not (folder / "no").exists()
    made = {"early.txt", "left.txt", "right.txt", "again.txt", "beyond.txt"}
    assert {each["path"] for each in fork["changes"]} == made, fork["changes"]
    hits = json.loads(_ours("search", "WordEarly", "--kind", "command", "--json").stdout)
    assert json.dumps(hits).count(fork["session"]["id"]) == 0 < json.dumps(hits).count(export["session"]["id"])
    second, files = Path.home() / "project-fork-2", files_in(folder)
    words = {"WordEarly", "WordLeft", "WordRight", "WordFork", "WordAgain"}
    _fork(client, fork["session"]["id"], _point(fork, "WordBeyond"), "- WordSecond goes on here", second, words)
    assert {each.name for each in second.glob("*.txt")} == {*made, "second.txt"} - {"beyond.txt"}
    assert files_in(folder) == files and not Path("leak").exists()
    assert _fork_of(fork["session"]["id"])["session"]["parent"]["at"] == _point(fork, "WordBeyond")


def terminal(client):
    _first_fork(client, "WordLate", {"WordEarly", "WordLeft", "WordRight"}, is_headless=False)


def batch(client):
    export = _export()
    first, second = (each["subject"] for each in export["actions"] if re.search("WordLeft|WordRight", each["subject"]))
    _, fork, folder, said = _first_fork(client, second, {"WordEarly"})
    assert "batch" in said and fork["session"]["parent"]["at"] == _point(export, first)
    assert {each.name for each in folder.glob("*.txt")} == {"early.txt", "again.txt"}


def start(client):
    folder = _first_fork(client, None, set())[2]
    assert {each.name for each in folder.glob("*.txt")} == {"again.txt"}


def compacted(client):
    assert any(each.get("marker") == "compaction" for each in _export()["notices"])
    words = _before("WordLate")
    assert "WordEarly" not in words, words
    _first_fork(client, "WordLate", words)


def in_place(client):
    export = _export()
    Path("kept.log").write_text("Ignored.")
    _ours("lesson", "add", LESSON)
    point, words = _point(export, "WordLate"), {"WordEarly", "WordLeft", "WordRight"}
    _fork(client, export["session"]["id"], point, TEXT, Path.cwd(), words, more=["--in-place"])
    assert Path("again.txt").exists() and Path("kept.log").exists() and not Path("late.txt").exists()
    assert _fork_of(export["session"]["id"])["session"]["parent"]["at"] == point


def rewind():
    _ours("rewind", _point(_export(), "WordLate"), "--yes")


def rewound(client):
    export = _export()
    assert {each["path"] for each in export["changes"]} == {"early.txt", "left.txt", "right.txt", "one"}, export
    assert [each["source"] for each in export["deadEnds"]] == ["rewind"]


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(CLIENTS.__getitem__, sys.argv[2:]))
