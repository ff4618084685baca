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

        return _end_quickly(run_hook(words), is_own_process=argv is None)
    # A status bar runs this every few seconds, and its work is bounded.
    is_status_line = rest[:1] == ["status"] and "--line" in words and argv is None
    if is_status_line:
        collector.pause()
    from think_tui.cli.runner import run

    status = run(words)
    return _end_quickly(status, is_own_process=True) if is_status_line else status


def _end_quickly(status: int, is_own_process: bool) -> int:
    """End a run that paused the garbage collector. Its output must be written, and its store closed."""
    if is_own_process:
        # Python's own tidying up costs a tenth of a run.
        sys.stderr.flush()
        os._exit(status)
    collector.resume()
    return status
