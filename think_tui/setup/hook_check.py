"""For `doctor`: whether the installed hooks are those that `setup` writes, and whether their client would run them."""

import os
import shutil
import subprocess
from collections import Counter
from functools import cache
from itertools import takewhile
from pathlib import Path

from think_tui.clients.client import Client
from think_tui.clients.hooks import HookDialect
from think_tui.clients.installed import ClientEnvironment, InstalledHook
from think_tui.config.home import default_home
from think_tui.errors import ThinkError
from think_tui.setup import hook_file
from think_tui.setup.files import ConfigFile, TextFile, check_is_readable
from think_tui.setup.hooks import our_hooks, own_text
from think_tui.setup.launcher import flags_in
from think_tui.setup.shell_lines import shell_words
from think_tui.text.display import shorten

_PATIENCE_SECONDS = 30


def client_environment() -> ClientEnvironment:
    return ClientEnvironment(Path.cwd(), lambda path: ConfigFile(path).get(()))


def check_hooks(client: Client, dialect: HookDialect, home: Path) -> int:
    """How many hooks are installed. Raises `ThinkError` with what is wrong with them, and its remedy."""
    hooks: list[InstalledHook] = []
    if hook_file.has_own_file(dialect):
        text = TextFile(dialect.settings).text
        if not (command := hook_file.command_in(text)):
            return 0
        fault = _fault_in_command(command, home) or _fault_in_text(text, command, client, dialect)
    elif hooks := our_hooks(settings := ConfigFile(dialect.settings)):
        check_is_readable(settings, client)
        faults = (_fault_in(each, client, dialect, home) for each in hooks)
        fault = next(filter(None, faults), None) or _fault_in_events(hooks, dialect)
    else:
        return 0
    if fault:
        raise ThinkError(f"{fault} Run `think-tui setup {client.name} --hooks` again.")
    if reason := client.why_hooks_are_off(client_environment(), hooks):
        raise ThinkError(reason)
    return len(hooks or dialect.moments)


def _fault_in_text(text: str, command: list[str], client: Client, dialect: HookDialect) -> str | None:
    is_current = text.splitlines() == (own_text(dialect, command) or "").splitlines()
    if is_current and flags_in(command)["--client"] == client.name:
        return None
    return f"{dialect.settings} is from an older `setup`, or was edited."


def other_home(words: list[str], home: Path) -> Path | None:
    """The home folder of that command of ours, unless it is this one."""
    its_home = Path(flags_in(words).get("--home") or default_home())
    return its_home if its_home.expanduser().resolve() != home.resolve() else None


def _fault_in_command(words: list[str], home: Path) -> str | None:
    if not shutil.which(Path(words[0]).expanduser()):
        return f"The hook's command {words[0]} does not exist."
    if its_home := other_home(words, home):
        return f"The hook reads {its_home}, but this UI writes to {home}."
    return _fault_in_program(tuple(takewhile(lambda word: word not in ("hook", "--home"), words)), home)


@cache
def _fault_in_program(program: tuple[str, ...], home: Path) -> str | None:
    """What keeps the hook's program from using the store. Another install that is older would let every call run."""
    words = [os.path.expanduser(program[0]), *program[1:], "lesson", "list", "--home", str(home)]
    try:
        ran = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"The hook's command {program[0]} does not run: {error}."
    said = shorten(ran.stderr.decode(errors="replace"), 200).rstrip(".")
    return (
        f"The hook's command {program[0]} cannot use the store, so it holds no call: {said}."
        if ran.returncode
        else None
    )


def _fault_in_events(hooks: list[InstalledHook], dialect: HookDialect) -> str | None:
    counts = Counter(each.event for each in hooks)
    if missing := [event for event in dialect.moments if event not in counts]:
        return f"There is none at {', '.join(missing)}, as after an older `setup`."
    if doubled := [event for event, count in counts.items() if count > 1]:
        return f"There is more than one at {', '.join(doubled)}."
    return None


def _fault_in(hook: InstalledHook, client: Client, dialect: HookDialect, home: Path) -> str | None:
    try:
        words = [hook.command, *hook.arguments] if hook.arguments else shell_words(hook.command)
    except ValueError:
        return f"The command of the {hook.event} hook has an unclosed quote."
    if fault := _fault_in_command(words, home):
        return fault
    flags = flags_in(words)
    if hook.event not in dialect.moments or flags.get("--client") != client.name or "--patience" not in flags:
        return "They are from an older `setup`."
    if dialect.blocks_on_failure and not {"||", ";"} & set(words):
        return f"They are from an older `setup`, and would block {client.title} if think-tui moved."
    if not _outlasts(hook.hook.get("timeout"), flags["--patience"], dialect):
        return f"The timeout at {hook.event} is not above the hook's --patience, so a held call could run."
    # Only at an event about a tool is a matcher sure to be read as a pattern.
    is_about_a_tool = dialect.moments[hook.event] in ("before_call", "after_call")
    if hook.group.get("matcher") not in (None, "", "*", ".*" if is_about_a_tool else None):
        return f"A matcher keeps the hook from some {hook.event} events."
    return None


def _outlasts(timeout: object, patience: str, dialect: HookDialect) -> bool:
    try:
        return isinstance(timeout, int | float) and float(patience) * dialect.timeout_units_in_a_second < timeout
    except ValueError:
        return False
