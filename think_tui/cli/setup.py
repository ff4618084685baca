"""`think-tui setup`."""

from argparse import Namespace
from collections.abc import Callable

import tomlkit

from think_tui.cli.parser import chosen_sets
from think_tui.cli.url import port_of
from think_tui.config import http_address
from think_tui.errors import ThinkError
from think_tui.setup import extras, registration
from think_tui.setup.files import ConfigFile
from think_tui.setup.known import SERVER, Client, Target, known_clients
from think_tui.setup.launcher import lasting_command, shell_line, typed_command
from think_tui.text.display import to_json


def run(args: Namespace) -> None:
    clients = known_clients()
    if args.client is None:
        _list(clients)
        return
    client = clients[args.client]
    if args.remove:
        _remove(client, args)
        return
    if args.http and not client.takes_http:
        raise ThinkError(f"{client.name} refuses local URLs. Leave out --http.")
    if args.hooks and not client.hook_settings:
        raise ThinkError(
            f"{client.name} runs no hooks that think-tui can use; claude and gemini do. Leave out --hooks."
        )
    if args.instructions and not client.instructions:
        raise ThinkError(f"{client.name} has no instruction file of its own. The `system` prompt has lines to paste.")
    program, home = lasting_command(), ["--home", str(args.home)]
    tools = [] if chosen_sets(args) == "core" else ["--tools", chosen_sets(args)]
    hook = [*program, "hook", *home]
    if args.print:
        url = f"{http_address.bare_url(port_of(args))}?token=TOKEN" if args.http else None
        _show(client, Target([*program, "serve", *home, *tools], url), hook, args)
        return
    if args.hooks and client.hook_settings:
        ConfigFile(client.hook_settings)
    target = Target(
        [*program, "serve", *home, *tools], http_address.full_url(args.home, port_of(args)) if args.http else None
    )
    is_new = registration.register(client, target)
    print(f'{"Registered" if is_new else "Already registered:"} "{SERVER}" with {client.name}, in {client.config}')
    if args.hooks:
        is_new = extras.set_hooks(client, args.home, hook)
        print(f"{'Added' if is_new else 'Already there:'} the hooks in {client.hook_settings}")
    if args.instructions:
        is_new = extras.set_instructions(client, True)
        print(f"{'Added' if is_new else 'Already there:'} the lines in {client.instructions}")
    watch = " ".join([typed_command(), *(tools if args.http else []), *(["--follow"] if args.hooks else [])])
    if args.http:
        print(f"Next: run `{watch}`, and then restart {client.name} in the pane beside it.")
    else:
        print(f"Next: restart {client.name}, and run `{watch}` in the pane beside it.")
    if client.instructions and not args.instructions:
        print(f"Models heed notes better when told to: --instructions adds a paragraph to {client.instructions.name}.")


def _list(clients: dict[str, Client]) -> None:
    found = [client for client in clients.values() if client.is_installed]
    for client in found:
        try:
            state = "registered" if registration.registered(client) else "not registered"
        except ThinkError:
            state = "cannot be parsed"
        print(f"{client.name:<15} {state:<17} {client.config}")
    if not found:
        print("No agent client was found.")
    print(f"Register one with `{typed_command()} setup CLIENT`; `--help` lists every client.")


def _show(client: Client, target: Target, hook: list[str], args: Namespace) -> None:
    if client.add and client.executable:
        print(f"Would run: {shell_line([client.program or '', *client.add(target)])}")
    entry = client.entry(target)
    for key in reversed(client.key_path(ConfigFile(client.config))):
        entry = {key: entry}
    print(
        f"{client.config} would hold:\n{tomlkit.dumps(entry) if client.config.suffix == '.toml' else to_json(entry, 2)}"
    )
    if target.url:
        print("TOKEN stands for the token, which `think-tui url` prints.")
    if args.hooks:
        print(f"{client.hook_settings} would hold:\n{to_json({'hooks': extras.hook_groups(client, hook)}, 2)}")
    if args.instructions:
        print(f"{client.instructions} would end with:\n{extras.INSTRUCTIONS}")


def _remove(client: Client, args: Namespace) -> None:
    """With --hooks or --instructions, only those go. Otherwise all that `setup` added does."""
    everything = not (args.hooks or args.instructions)
    parts: dict[str, Callable[[], bool]] = {}
    if everything:
        parts["the server"] = lambda: registration.unregister(client)
    if everything or args.hooks:
        parts["the hooks"] = lambda: extras.set_hooks(client, args.home, None)
    if everything or args.instructions:
        parts["the instruction lines"] = lambda: extras.set_instructions(client, False)
    if args.print:
        print(f"Would remove from {client.name}, where present: {', '.join(parts)}")
        return
    removed = [name for name, remove in parts.items() if remove()]
    print(f"Removed from {client.name}: {', '.join(removed)}" if removed else f"Nothing to remove from {client.name}.")
