"""The patterns of `data/checks.toml`, compiled on first use."""

import re
from functools import cache
from typing import Any


@cache
def _tables() -> dict[str, dict[str, Any]]:
    import tomllib

    # Not `importlib.resources`, which would cost a hook that reads a command 15 ms to import.
    from pkgutil import get_data

    return tomllib.loads((get_data("think_tui", "data/checks.toml") or b"").decode())


@cache
def command_rule(name: str) -> re.Pattern[str]:
    """The pattern of that rule for commands. It matches whole words, and the space after them."""
    return re.compile(f"(?:{'|'.join(_tables()['commands'][name])})(?: |$)")


@cache
def line_rule(name: str) -> re.Pattern[str]:
    """The pattern of that rule for output. It matches from the start of a line, less its indent.

    `failures.test` names one kind of the rule `failures`, which by itself stands for all its kinds.
    """
    table, _, kind = name.partition(".")
    patterns = _tables()["lines"][table]
    if isinstance(patterns, dict):
        patterns = patterns[kind] if kind else [each for of_kind in patterns.values() for each in of_kind]
    return re.compile("|".join(patterns))
