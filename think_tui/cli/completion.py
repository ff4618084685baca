"""`think-tui completion`. The script that it prints knows every command, so a key press starts no process."""

from argparse import Namespace

import shtab

from think_tui.cli.parser import build_parser


def run(args: Namespace) -> None:
    print(shtab.complete(build_parser(), args.shell))
