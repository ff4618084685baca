"""`think-tui why`."""

import sys
from argparse import Namespace
from contextlib import closing

from think_tui.cli.catch_up import catch_up
from think_tui.config.loading import load_settings
from think_tui.errors import ThinkError
from think_tui.session.marks import Target
from think_tui.store.repository import SessionRepository
from think_tui.text.display import one_line, shorten
from think_tui.text.json import Json, to_json
from think_tui.text.secrets import mask
from think_tui.travel.why import Authorship, Writer, read_place, why

_TEXT_CHARS = 600


def run(args: Namespace) -> int:
    file, number = read_place(args.place)
    if args.open and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ThinkError("--open needs a terminal.")
    catch_up(args)
    with closing(SessionRepository(args.home)) as repository:
        found = why(repository, file, number)
        if not found.writers:
            raise ThinkError(found.caution)
        if args.session and (wanted := repository.resolve_conversation(args.session)) not in (
            others := [each.session.id for each in found.writers]
        ):
            raise ThinkError(
                f"Session {wanted} did not write this line. It comes from {' or '.join(dict.fromkeys(others))}."
            )
    if args.open:
        from think_tui.cli.watch import watch

        settings, first = load_settings(args.home), found.writers[0]
        return watch(
            args.home, settings, "core", settings.port, row=(first.session.id, Target("remark", first.step.call.id))
        )
    if args.json:
        print(to_json(_as_json(found), 2))
    else:
        print(f"{one_line(file)}:{number}  {shorten(mask(found.line)[0], 200)}")
        for at, writer in enumerate(found.writers):
            print_writer(writer, "Written by" if found.is_certain else "Or by" if at else "Perhaps by")
    if found.caution:
        print(f"think-tui: {found.caution}", file=sys.stderr)
    return 0


def print_writer(writer: Writer, lead: str) -> None:
    keys, session = writer.as_json(), writer.session
    print(f'\n{lead} call {keys["at"]} of {session.id} "{shorten(mask(session.title)[0], 50)}"')
    call = keys["subject"] if writer.step.is_shell else f"{writer.step.call.tool} {writer.step.subject}"
    for label, text in (("Call", call), ("Thought", keys["thought"]), ("Prompt", keys["prompt"])):
        if text:
            print(f"  {label:<8} {shorten(text, _TEXT_CHARS)}")


def _as_json(found: Authorship) -> Json:
    calls, source = [each.as_json() for each in found.writers], "snapshots" if found.is_from_snapshots else "log"
    return (calls[0] if found.is_certain else dict.fromkeys(calls[0]) | {"candidates": calls}) | {"source": source}
