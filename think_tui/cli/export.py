"""`think-tui export`."""

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from think_tui.services import exporting
from think_tui.services.library import Library


def run(args: Namespace) -> None:
    path = Path(args.output) if args.output and args.output != "-" else None
    with closing(Library(args.home)) as library:
        session = library.require(library.resolve(args.session))
    content = exporting.render(session, args.format or (exporting.form_of(path) if path else "markdown"), args.winning)
    if path:
        exporting.save(path, content)
    else:
        sys.stdout.write(content)
