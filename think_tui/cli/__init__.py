"""The command line. Each command imports what it needs when it runs."""

import sys


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # The hook runs on every tool call of an agent and must never fail, so it goes round the parser.
    rest = words[2:] if words[:1] == ["--home"] else words
    if rest[:1] == ["hook"] and not {"-h", "--help"} & set(words):
        from think_tui.cli.hook import run_hook

        return run_hook(words)
    from think_tui.cli.runner import run

    return run(words)
