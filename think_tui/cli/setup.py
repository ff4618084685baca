"""`think-tui setup`."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from think_tui.cli.parser import chosen_sets
from think_tui.cli.url import port_of
from think_tui.clients.client import Client
from think_tui.clients.registry import known_clients
from think_tui.config import http_address
from think_tui.errors import ThinkError
from think_tui.setup.hooks import Hooks
from think_tui.setup.instructions import Instructions
from think_tui.setup.job import Job
from think_tui.setup.launcher import lasting_command, typed_command
from think_tui.setup.part import Part
from think_tui.setup.registration import Server, registered
from think_tui.setup.switches import Following, Reasoning

# The server is first, as the client's own program may rewrite a file that later parts edit.
PARTS: tuple[Part, ...] = (Server(), Hooks(), Instructions(), Reasoning(), Following())


def run(args: Namespace) -> None:
    clients = known_clients()
    if args.client is None:
        _list(clients)
        return
    named = [part for part in PARTS if part.flag and getattr(args, part.flag)]
    if args.remove:
        _remove(clients[args.client], PARTS if args.all or not named else named, args)
    else:
        _install(clients[args.client], PARTS if args.all else [PARTS[0], *named], args)


def _list(clients: dict[str, Client]) -> None:
    found = [client for client in clients.values() if client.is_installed]
    for client in found:
        try:
            state = "registered" if registered(client) else "not registered"
        except ThinkError:
            state = "cannot be parsed"
        print(f"{client.name:<15} {state:<17} {client.config}")
    if not found:
        print("No agent client was found.")
    print(f"Set one up with `{typed_command()} setup CLIENT --all`; `--help` lists every client.")


def _placed(parts: Sequence[Part], job: Job) -> Iterator[tuple[Part, Path]]:
    return ((part, path) for part in parts if (path := part.place(job)))


def _install(client: Client, parts: Sequence[Part], args: Namespace) -> None:
    if args.http and not client.takes_http:
        raise ThinkError(f"{client.name} refuses local URLs. Leave out --http.")
    for part in () if args.all else parts:
        if obstacle := part.obstacle(client):
            raise ThinkError(f"{obstacle} Leave out --{part.flag}.")
    tools = [] if chosen_sets(args) == "core" else ["--tools", chosen_sets(args)]
    new_job = partial(Job, client, args.home, program=lasting_command(), tools=tools)

    # Asking for the token would create it.
    job = new_job(is_rehearsal=True, url=f"{http_address.bare_url(port_of(args))}?token=TOKEN" if args.http else None)
    for part, place in _placed(parts, job):
        part.install(job, place)
    if not args.print:
        job = new_job(is_rehearsal=False, url=http_address.full_url(args.home, port_of(args)) if args.http else None)

    for part in parts:
        if obstacle := part.obstacle(client):
            print(f"Passed over {part.title}: {obstacle}")
            continue
        if path := part.place(job):
            print(part.preview(job, path) if args.print else part.report(job, path, part.install(job, path)))
        if remark := part.remark(client):
            print(remark)
    job.save_record()
    for remark in job.remarks:
        print(remark)
    if not args.print:
        _say_what_is_next(client, tools, args)


def _say_what_is_next(client: Client, tools: list[str], args: Namespace) -> None:
    follow = ["--follow"] if (args.hooks or args.reasoning) and not args.all else []
    watch = " ".join([typed_command(), *(tools if args.http else []), *follow])
    if args.http:
        print(f"Next: run `{watch}`, and then restart {client.name} in the pane beside it.")
    else:
        print(f"Next: restart {client.name}, and run `{watch}` in the pane beside it.")
    if client.instructions and not (args.instructions or args.all):
        print(f"Models heed notes better when told to: --instructions adds a paragraph to {client.instructions.name}.")


def _remove(client: Client, parts: Sequence[Part], args: Namespace) -> None:
    for is_rehearsal in (True,) if args.print else (True, False):
        job = Job(client, args.home, is_rehearsal=is_rehearsal)
        removed = [part.title for part, path in _placed(parts, job) if part.remove(job, path)]
    if not args.print:
        job.clear_away()
        job.save_record()
    done = "Would remove" if args.print else "Removed"
    print(f"{done} from {client.name}: {', '.join(removed)}" if removed else f"Nothing to remove from {client.name}.")
    for remark in job.remarks:
        print(remark)
