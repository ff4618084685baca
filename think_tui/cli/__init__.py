"""The command line. Each command imports what it needs when it runs."""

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
        # Python would otherwise walk all that is left as it exits.
        collector.resume()
        return status
    from think_tui.cli.runner import run

    return run(words)
