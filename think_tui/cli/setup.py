"""`think-tui setup`."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from think_tui.cli.parser import chosen_sets
from think_tui.cli.url import port_of
from think_tui.clients.client import Client, ServerTarget
from think_tui.clients.registry import known_clients
from think_tui.config import http_address
from think_tui.errors import ThinkError
from think_tui.setup.hook_check import other_home
from think_tui.setup.hooks import HooksPart
from think_tui.setup.instructions import InstructionsPart
from think_tui.setup.job import SetupJob
from think_tui.setup.launcher import flags_in, lasting_command, typed_command
from think_tui.setup.part import SetupPart
from think_tui.setup.registration import ServerPart, registered
from think_tui.setup.switches import FollowingPart, ReasoningPart, ShellDiffsPart

# The server is first, as the client's own program may rewrite a file that later parts edit.
PARTS: tuple[SetupPart, ...] = (ServerPart(), HooksPart(), InstructionsPart(), ReasoningPart(), ShellDiffsPart())


def run(args: Namespace) -> None:
    clients = known_clients()
    if args.client is None:
        _list(clients)
        return
    named = [part for part in PARTS if part.flag and getattr(args, part.flag)]
    if args.remove:
        _remove(clients[args.client], (*PARTS, FollowingPart()) if args.all or not named else named, args)
    else:
        _install(clients[args.client], PARTS if args.all else [PARTS[0], *named], named, args)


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


def _placed(parts: Sequence[SetupPart], job: SetupJob) -> Iterator[tuple[SetupPart, Path]]:
    return ((part, path) for part in parts if (path := part.place(job)))


def _reason_to_pass_over(part: SetupPart, client: Client, named: Sequence[SetupPart]) -> str | None:
    if part not in named and (risk := part.risk(client)):
        return f"{risk} --{part.flag} turns it on all the same."
    return part.obstacle(client)


def _keep_earlier_choices(client: Client, adds_parts: bool, args: Namespace) -> None:
    """Fill in the `--tools` of the registration that is there. A run that adds parts also keeps `--http`."""
    earlier = ServerTarget.of(registered(client) or {})
    if earlier.command and not hasattr(args, "tools"):
        args.tools = flags_in(earlier.command).get("--tools", "core")
        args.advanced = hasattr(args, "advanced") or "--advanced" in earlier.command
    if earlier.command and (its_home := other_home(earlier.command, args.home)):
        print(f"{client.name} was set up with the sessions and breakpoints in {its_home}. Pass --home to keep those.")
    if earlier.url and adds_parts and not (args.http or hasattr(args, "tools") or hasattr(args, "advanced")):
        args.http = True
        args.port = getattr(args, "port", None) or urlsplit(earlier.url).port or port_of(args)


def _install(client: Client, parts: Sequence[SetupPart], named: Sequence[SetupPart], args: Namespace) -> None:
    if args.http and not client.takes_http:
        raise ThinkError(f"{client.name} refuses local URLs. Leave out --http.")
    for part in () if args.all else parts:
        if obstacle := part.obstacle(client):
            raise ThinkError(f"{obstacle} Leave out --{part.flag}.")
    _keep_earlier_choices(client, len(parts) > 1, args)
    passed_over = {part: why for part in parts if (why := _reason_to_pass_over(part, client, named))}
    tools = [] if chosen_sets(args) == "core" else ["--tools", chosen_sets(args)]
    new_job = partial(SetupJob, client, args.home, program=lasting_command(), tools=tools)

    # Asking for the token would create it.
    job = new_job(is_rehearsal=True, url=f"{http_address.bare_url(port_of(args))}?token=TOKEN" if args.http else None)
    for part, place in _placed([each for each in parts if each not in passed_over], job):
        part.install(job, place)
    if not args.print:
        job = new_job(is_rehearsal=False, url=http_address.full_url(args.home, port_of(args)) if args.http else None)

    for part in parts:
        if part in passed_over:
            print(f"Passed over {part.title}: {passed_over[part]}")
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
    watch = " ".join([typed_command(), *(tools if args.http else [])])
    if args.http:
        print(f"Next: run `{watch}`, and then restart {client.name} in the pane beside it.")
    else:
        print(f"Next: restart {client.name}, and run `{watch}` in the pane beside it.")
    if client.instructions and not (args.instructions or args.all):
        print("Models heed notes better when told to: --instructions adds a paragraph to its instructions.")


def _remove(client: Client, parts: Sequence[SetupPart], args: Namespace) -> None:
    for is_rehearsal in (True,) if args.print else (True, False):
        job = SetupJob(client, args.home, is_rehearsal=is_rehearsal)
        removed = [part.title for part, path in _placed(parts, job) if part.remove(job, path)]
    if not args.print:
        job.clear_away()
        job.save_record()
    done = "Would remove" if args.print else "Removed"
    print(f"{done} from {client.name}: {', '.join(removed)}" if removed else f"Nothing to remove from {client.name}.")
    for remark in job.remarks:
        print(remark)
