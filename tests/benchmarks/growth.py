"""Whether what scans other people's text keeps in step with its length, on fragments repeated to trip it."""

import time
from contextlib import closing, suppress
from functools import partial

from tests.benchmarks.figure import Figure, ms
from tests.support.data import write_jsonl
from tests.support.files import import_file
from tests.support.fuzzing import draw_everything, export_every_way
from think_tui.checks import output
from think_tui.checks.commands import read_command
from think_tui.checks.file_changes import file_changes
from think_tui.checks.git_output import read_git_output
from think_tui.checks.judging import CommandEnd, judge
from think_tui.clients import diffs, patches
from think_tui.clients.codex import outputs, script
from think_tui.config.settings import Settings
from think_tui.steering.matching import glob_matches, occurs
from think_tui.store.repository import SessionRepository
from think_tui.text import markdown, paths, secrets, similarity, words
from think_tui.text.limits import parse_json

FRAGMENTS = (
    *" \n\t.-_1ae/\\\"'`*#<>[({|&;$=:!é索",
    *("a ", "a\n", "a.", "a/", "aB", "1.", "` ", "`a``", "**a ", "> ", "- ", "[a](", "&a", "|a", "a|\n-|\n", "```\n"),
    *("$(", "${", "a=b ", "a && ", "a | ", "<<a\n", "sudo ", "sh -c ", "cd a;", "/work/shop/", '\\"', "/*", "\x1b["),
    *("tools.a(", "{a:", "a+", "const a=b;", "FAILED a\n", "Error: ", "@@\n+a\n", "*** Add File: a\n", "<a_b>"),
    *("password=", "token: ", "a://a:", "eyJa.", "sk-", "-----BEGIN PRIVATE " + "KEY-----", "Bearer ", "def "),
    *("rm ", "{a,b}", "echo a > a.md;", "echo a|sudo -S ", "htpasswd -b ", "a:b |chpasswd ", "пароль от ", "a=$a$a;"),
)
_CHECK = read_command("pytest | tail")
_GIT = read_command("git status; git diff --stat; git commit").git
_PATCH = "*** Begin Patch\n*** Update File: a\n"


def _check_output(text):
    # A short output is remembered, and would cost nothing the second time.
    text = text.ljust(10_001)
    judge(_CHECK, CommandEnd(0, text))
    for read in (output.failures_in, output.failing_files, output.headline, output.excerpt):
        read(text)


def _json(text):
    with suppress(ValueError):
        parse_json(text)


SCANNERS = {
    "the secret masker": secrets.mask,
    "a shell command": read_command,
    "a shell's options": lambda text: read_command(f"set -{text}!; pytest; ls"),
    "a check's output": _check_output,
    "git's output": partial(read_git_output, _GIT),
    "a breakpoint's command": lambda text: (occurs("a*a*a*b", text), occurs(text[:2000], text)),
    "a breakpoint's flags": lambda text: occurs("rm -r", f"rm a; sh -c {text}"),
    "the files that a command changes": lambda text: list(file_changes(f"rm {text}")),
    "the files that code changes": lambda text: list(file_changes(f"python3 - <<END\n{text}")),
    "a breakpoint's path": lambda text: glob_matches("**/*a*a*/**/b", text),
    "a patch": lambda text: patches.in_patch(_PATCH + text, "/work/shop"),
    "an edit": lambda text: diffs.replacement(text, f"b\n{text}b"),
    "a script of Codex's": lambda text: script.calls_in(f"tools.exec_command({text}"),
    "an output of Codex's": lambda text: (outputs.of_text(text), outputs.of_error(text)),
    "paths in a command": lambda text: paths.relative_command(f"ls /work/shop {text}", "/work/shop"),
    "Markdown": lambda text: (markdown.block(f"a{text}a"), markdown.item(text)),
    "words": lambda text: (words.words(text), similarity.gist(text)),
    "JSON": _json,
}
# Below this, the ratio of two times is noise.
_MEASURABLE = 0.005


def growth(stores):
    yield _steepest("Scanning", SCANNERS, 8000)
    yield _steepest("Importing, exporting and drawing", {"a log": partial(_whole_way, stores)}, 4000)


def _steepest(doing, scanners, size):
    growths = []
    for name, scan in scanners.items():
        scan("a")
        for fragment in FRAGMENTS:
            small, large = _times(scan, fragment, size)
            if large > 6 * small:
                small, large = map(min, zip(*(_times(scan, fragment, size) for _ in range(2)), strict=True))
            growths.append((large / small, large, f"{name}, {_named(fragment)}"))
    (ratio, _, steepest), (_, seconds, slowest) = max(growths), max(growths, key=lambda each: each[1])
    detail = f"of {len(growths):,}: {steepest}; slowest {ms(seconds)}, {slowest}"
    return Figure(
        f"{doing} {size * 4:,} repeated characters against a quarter of that, steepest", ratio, "x", 8, detail
    )


def _named(fragment):
    return markdown.code(repr(fragment)).replace("|", "\\|")


def _times(scan, fragment, size):
    times = []
    for length in (size, size * 4):
        text, started = fragment * (length // len(fragment)), time.process_time()
        scan(text)
        times.append(max(time.process_time() - started, _MEASURABLE / 4))
    return times


def _whole_way(stores, text):
    text, home = f"a{text}a", stores.empty()
    edit = {"file_path": "/work/shop/a.py", "old_string": "def test_a():", "new_string": f"def{text[1:]}"}
    turns = [("user", text), ("assistant", [{"type": "thinking", "thinking": text}, {"type": "text", "text": text}])]
    for key, (tool, arguments) in enumerate(
        [("Bash", {"command": "pytest"}), ("Edit", edit), ("Bash", {"command": f"ls /work/shop {text}"})]
    ):
        output = f"Exit code 1\nFAILED a.py::test_a\n{text}"
        turns += [
            ("assistant", [{"type": "tool_use", "id": f"t{key}", "name": tool, "input": arguments}]),
            ("user", [{"type": "tool_result", "tool_use_id": f"t{key}", "content": output, "is_error": not key}]),
        ]
    records = [
        {"sessionId": "c", "cwd": "/work/shop", "uuid": f"u{at}", "type": role, "message": {"content": content}}
        for at, (role, content) in enumerate(turns)
    ]
    (found,) = import_file(home, Settings(), write_jsonl(home / "log.jsonl", records), lambda _: None).sessions
    with closing(SessionRepository(home)) as repository:
        export_every_way(repository, session := repository.require(found))
        draw_everything(session)
