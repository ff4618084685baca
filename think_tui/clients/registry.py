"""Finding the clients: each folder here is one, and is imported only when it is asked for."""

import os
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from think_tui.clients.client import Client

if TYPE_CHECKING:
    from think_tui.clients.reader import LogReader
    from think_tui.clients.trajectory import TrajectoryReader


@cache
def client_names() -> list[str]:
    folders = (each for each in os.scandir(os.path.dirname(__file__)) if each.is_dir())
    return sorted(each.name.replace("_", "-") for each in folders if os.path.exists(f"{each.path}/__init__.py"))


@cache
def client_named(name: str) -> Client:
    client: Client = import_module(f"{__package__}.{name.replace('-', '_')}").CLIENT
    return client


def known_clients() -> dict[str, Client]:
    clients = sorted(map(client_named, client_names()), key=lambda each: each.place_in_lists)
    return {each.name: each for each in clients}


def client_logged_as(log_name: str) -> Client | None:
    return next((each for each in known_clients().values() if each.log_name == log_name), None)


def log_readers() -> "list[LogReader]":
    return [reader for each in known_clients().values() if (reader := each.log_reader())]


def readers_with_logs() -> "list[LogReader]":
    """The readers of the clients that may have written logs so far. The others are not loaded."""
    return [reader for each in known_clients().values() if each.may_have_logs and (reader := each.log_reader())]


def trajectory_readers(agent: str) -> "list[TrajectoryReader]":
    return [reader for each in known_clients().values() if (reader := each.trajectory_reader(agent))]


def followed_titles(joiner: str = "or") -> str:
    """The clients whose logs we read, as words for a message."""
    *first, last = [each.title for each in known_clients().values() if each.log_name]
    return f"{', '.join(first)} {joiner} {last}"
