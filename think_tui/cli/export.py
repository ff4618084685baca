"""`think-tui export`."""

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from think_tui.export import formats
from think_tui.store.repository import SessionRepository


def run(args: Namespace) -> None:
    path = Path(args.output) if args.output and args.output != "-" else None
    with closing(SessionRepository(args.home)) as library:
        session = library.require(library.resolve(args.session))
    content = formats.render(session, args.format or (formats.form_of(path) if path else "markdown"), args.winning)
    if path:
        formats.save(path, content)
    else:
        sys.stdout.write(content)
