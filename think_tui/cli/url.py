"""`think-tui url`."""

import sys
from argparse import Namespace

from think_tui.config import http_address
from think_tui.config.http_address import read_token
from think_tui.config.loading import load_settings


def port_of(args: Namespace) -> int:
    return int(getattr(args, "port", 0)) or http_address.current_port(args.home, load_settings(args.home).port)


def run(args: Namespace) -> None:
    if args.rotate:
        read_token(args.home, rotate=True)
        print(
            "The old token no longer works. Run `think-tui setup CLIENT --http` again for HTTP clients.",
            file=sys.stderr,
        )
    print(http_address.full_url(args.home, port_of(args)))
