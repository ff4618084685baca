"""The command line. Each command imports what it needs when it runs."""

import os
import sys

from think_tui import collector


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # The hook runs on every tool call of an agent and must never fail, so it goes round the parser.
    rest = words[2:] if words[:1] == ["--home"] else words
    if words and words[0].startswith("--home="):
        rest = words[1:]
    if rest[:1] == ["hook"] and not {"-h", "--help"} & set(words):
        collector.pause()
        from think_tui.cli.hook import run_hook

        status = run_hook(words)
        if argv is None:
            # Its output is unbuffered and the store is closed, and Python's own tidying up costs a tenth of a run.
            sys.stderr.flush()
            os._exit(status)
        collector.resume()
        return status
    from think_tui.cli.runner import run

    return run(words)
