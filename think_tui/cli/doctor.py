"""`think-tui doctor`: each check says what it found and, if that is wrong, how to mend it."""

import re
import shlex
import shutil
import socket
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from think_tui.cli.url import port_of
from think_tui.config import http_address
from think_tui.config.home import default_home
from think_tui.config.loading import config_path, load_settings
from think_tui.errors import ThinkError
from think_tui.setup import extras, registration
from think_tui.setup.known import Client, Target, known_clients, target_of
from think_tui.setup.probe import probe
from think_tui.store import session_list
from think_tui.store.database import Database
from think_tui.text.display import counted, one_line

_UNREGISTERED = "not registered"


def run(args: Namespace) -> int:
    home = args.home
    checks: dict[str, Callable[[], str]] = {
        "config": partial(_config, home),
        "store": partial(_store, home),
        "port": lambda: _port(home, port_of(args)),
    }
    checks |= {name: partial(_client, client, home) for name, client in known_clients().items() if client.is_installed}
    failed = 0
    for name, check in checks.items():
        try:
            found = check()
            mark = "-" if found.startswith(_UNREGISTERED) else "ok"
        except ThinkError as error:
            mark, found, failed = "FAIL", str(error), failed + 1
        masked = re.sub("token=[^ &]+", "token=...", one_line(found))
        print(f"{mark:<5} {name:<15} {masked}", flush=True)
    if len(checks) == 3:
        print("No agent client was found. `think-tui setup CLIENT` registers one.")
    if failed:
        print(f"think-tui: {counted(failed, 'check')} failed.", file=sys.stderr)
    return 1 if failed else 0


def _config(home: Path) -> str:
    from think_tui.ui.keys import Keymap
    from think_tui.ui.themes import theme_named

    settings = load_settings(home)
    Keymap(settings.keys)
    theme_named(settings.ui.theme)
    return str(config_path(home)) if config_path(home).exists() else "the defaults"


def _store(home: Path) -> str:
    with closing(Database(home)) as db:
        if (verdict := db.value("PRAGMA quick_check(1)")) != "ok":
            raise ThinkError(f"{db.path} is damaged ({verdict}). Export what still opens, then move it aside.")
        with db.transaction():
            db.run("UPDATE indexed SET seq = seq")
        return f"{db.path} is sound and writable, with {counted(len(session_list.newest_first(db)), 'session')}"


def _port(home: Path, port: int) -> str:
    if not http_address.is_answering(port):
        try:
            socket.create_server((http_address.LOOPBACK, port)).close()
        except OSError as error:
            raise ThinkError(
                f"Port {port} cannot be used: {error.strerror}. Set another as `port` in config.toml."
            ) from error
        return f"{port} is free"
    # The token goes only to a port that this home has served, never to a stranger's.
    if http_address.last_port(home) == port:
        try:
            return f"think-tui serves {port}: {probe(Target([], http_address.full_url(home, port)), home)}"
        except ThinkError:
            pass
    raise ThinkError(
        f"Port {port} is taken by another program. Stop it, or set another `port` in config.toml. stdio needs none."
    )


def _client(client: Client, home: Path) -> str:
    again = f"Run `think-tui setup {client.name}`"
    if (entry := registration.registered(client)) is None:
        return f"{_UNREGISTERED}. {again} to connect it."
    target = target_of(entry)
    if target.url:
        try:
            return f"HTTP: {probe(target, home)}"
        except ThinkError as error:
            raise ThinkError(
                f"{error} Start think-tui; if it runs, the port or token changed. {again[:-1]} --http`."
            ) from error
    if not shutil.which(target.command[0]):
        raise ThinkError(f"The registered command {target.command[0]} does not exist. {again} again.")
    if client.name == "codex" and not entry.get("required"):
        raise ThinkError(f"Codex would start its turn before the server is up. {again} again.")
    words = target.command
    its_home = Path(words[words.index("--home") + 1]) if "--home" in words[:-1] else default_home()
    if its_home.expanduser().resolve() != home.resolve():
        raise ThinkError(f"It writes to {its_home}, but this UI reads {home}. {again} again, or pass the same --home.")
    hook = extras.installed_hook(client)
    if hook and not shutil.which(shlex.split(hook, posix=sys.platform != "win32")[0].strip('"')):
        raise ThinkError(f"The hook's command does not exist. {again[:-1]} --hooks` again.")
    try:
        return f"stdio: {probe(target, home)}" + (", with hooks" if hook else "")
    except ThinkError as error:
        raise ThinkError(f"{error} {again} again.") from error
