"""`think-tui doctor`: each check says what it found and, if that is wrong, how to mend it."""

import os
import re
import shutil
import socket
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from think_tui.cli import doctor_hooks
from think_tui.cli.url import port_of
from think_tui.clients.client import SEARCH_KEY, Client, ServerTarget
from think_tui.clients.registry import followed_titles, known_clients
from think_tui.config import http_address
from think_tui.config.loading import config_path, load_settings
from think_tui.config.project import place_of
from think_tui.errors import ThinkError
from think_tui.setup import registration
from think_tui.setup.files import ConfigFile, check_is_readable
from think_tui.setup.hook_check import client_environment, other_home
from think_tui.setup.hooks import installed_hook
from think_tui.setup.probe import probe
from think_tui.setup.switches import records_reasoning
from think_tui.snapshots import places, report, upkeep
from think_tui.store import session_list
from think_tui.store.database import Database
from think_tui.text.display import counted, one_line

_UNREGISTERED = "not registered"
_UNFOLLOWED = "not followed"
_UNTAKEN = "not taken"
_NEITHER_GOOD_NOR_BAD = (
    *(_UNREGISTERED, _UNFOLLOWED, _UNTAKEN),
    *(doctor_hooks.UNINSTALLED, doctor_hooks.UNSEEN, doctor_hooks.PARTLY_READ),
)


def run(args: Namespace) -> int:
    home = args.home
    checks: dict[str, Callable[[], str]] = {
        "config": partial(_config, home),
        "store": partial(_store, home),
        "logs": partial(_logs, home),
        "snapshots": partial(_snapshots, home),
        "port": lambda: _port(home, port_of(args)),
    }
    clients = {name: client for name, client in known_clients().items() if client.is_installed}
    for name, client in clients.items():
        checks[name] = partial(_client, client, home)
        if client.hooks and _is_set_up(client):
            checks[f"{name} hooks"] = partial(doctor_hooks.state_of_hooks, client, client.hooks, home)
    failed = 0
    for name, check in checks.items():
        try:
            found = check()
            mark = "-" if found.startswith(_NEITHER_GOOD_NOR_BAD) else "ok"
        except ThinkError as error:
            mark, found, failed = "FAIL", str(error), failed + 1
        masked = re.sub("token=[^ &]+", "token=...", one_line(found))
        print(f"{mark:<5} {name:<15} {masked}", flush=True)
        if name in clients and (advice := _reasoning(clients[name])):
            print(f"{'':<21} {advice}", flush=True)
    if not clients:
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
            db.run(f"PRAGMA user_version = {db.check_format()}")
        return f"{db.path} is sound and writable, with {counted(len(session_list.newest_first(db)), 'session')}"


def _logs(home: Path) -> str:
    try:
        settings = load_settings(home)
    except ThinkError:
        return f"{_UNFOLLOWED} until the config is mended"
    if not settings.follow:
        return f"{_UNFOLLOWED}: {config_path(home)} has `follow = false`. Delete that line, or pass --follow."
    if skipped := doctor_hooks.read_recent_logs(home, settings):
        return skipped
    return f"following {followed_titles('and')} in {'every' if settings.all_projects else 'this'} project"


def _snapshots(home: Path) -> str:
    try:
        settings = load_settings(home).snapshots
    except ThinkError:
        return f"{_UNTAKEN} while a config that names them is faulty"
    if reason := report.why_off(home, settings, os.getcwd()):
        return f"{_UNTAKEN}: {reason}"
    place = places.place_for(home, place_of(os.getcwd()).worktree)
    if not os.path.isdir(place.folder):
        return f"{_UNTAKEN} yet. They begin when an agent with our hooks works in {place.worktree}."
    usage = upkeep.usage_of(place)
    held = f"{counted(usage.snapshots, 'snapshot')} of {place.worktree}, in {report.megabytes(usage.size)}"
    return f"{_UNTAKEN} last time: {usage.fault}. There are {held}." if usage.fault else held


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
            return f"think-tui serves {port}: {probe(ServerTarget([], http_address.full_url(home, port)), home)}"
        except ThinkError:
            pass
    raise ThinkError(
        f"Port {port} is taken by another program. Stop it, or set another `port` in config.toml. stdio needs none."
    )


def _reasoning(client: Client) -> str | None:
    """Advice on whether the client records reasoning, or None if it is not registered."""
    try:
        if registration.registered(client) is None:
            return None
        is_on = records_reasoning(client)
    except ThinkError as error:
        return f"Whether it records reasoning is not known. {one_line(str(error))}"
    if is_on:
        return f"It is set to record reasoning. {client.reasoning_limit or ''}".rstrip()
    if advice := client.reasoning_advice():
        return f"It is not set to record reasoning. {advice}"
    return "think-tui reads no reasoning from it, only its calls to the thinking tools."


def _is_set_up(client: Client) -> bool:
    """Whether our server or hook is in the client's files. True if they cannot be parsed, so that a check says so."""
    try:
        return bool(registration.registered(client) or installed_hook(client))
    except ThinkError:
        return True


def _client(client: Client, home: Path) -> str:
    again = f"Run `think-tui setup {client.name}`"
    if (entry := registration.registered(client)) is None:
        return f"{_UNREGISTERED}. {again} to connect it."
    check_is_readable(ConfigFile(client.config), client)
    if reason := client.why_server_is_off(client_environment()):
        raise ThinkError(reason)
    target = ServerTarget.of(entry)
    if target.url:
        try:
            return f"HTTP: {probe(target, home)}"
        except ThinkError as error:
            raise ThinkError(
                f"{error} Start think-tui; if it runs, the port or token changed. {again[:-1]} --http`."
            ) from error
    if not shutil.which(target.command[0]):
        raise ThinkError(f"The registered command {target.command[0]} does not exist. {again} again.")
    if its_home := other_home(target.command, home):
        raise ThinkError(f"It writes to {its_home}, but this UI reads {home}. {again} again, or pass the same --home.")
    try:
        answer = probe(target, home)
    except ThinkError as error:
        raise ThinkError(f"{error} {again} again.") from error
    advice = [each] if (each := client.advice_on(entry)) else []
    if client.withholds_search_key(entry):
        withheld = f"{client.title} keeps {SEARCH_KEY} from the server"
        if "search" in answer.tools:
            raise ThinkError(f"{withheld}, so `search` fails. {again} again.")
        advice.append(f"{withheld}, which only `search` needs; `setup` mends that.")
    return f"stdio: {answer}. {' '.join(advice)}" if advice else f"stdio: {answer}"
