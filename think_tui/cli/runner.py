"""Running a command, so that whatever goes wrong reaches the user as one line."""

import io
import os
import sys
from importlib import import_module

from think_tui.cli.parser import parse
from think_tui.config.home import find_home
from think_tui.errors import ThinkError
from think_tui.text.display import one_line


def run(words: list[str]) -> int:
    args = parse(words)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        args.home = find_home(getattr(args, "home", None))
        # A client that was given the bare command starts it on pipes.
        name = "serve" if args.run == "watch" and not sys.stdin.isatty() else args.run
        module, _, function = name.partition(":")
        status = getattr(import_module(f"think_tui.cli.{module}"), function or "run")(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ThinkError, OSError) as error:
        print(f"think-tui: {one_line(str(error))}", file=sys.stderr)
        return 1
    except Exception as error:
        if os.environ.get("THINK_TUI_DEBUG"):
            raise
        print(f"think-tui: unexpected {one_line(repr(error))[:300]} (THINK_TUI_DEBUG=1 shows where)", file=sys.stderr)
        return 1
    return int(status or 0)
