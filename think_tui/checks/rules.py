"""The patterns of `data/checks.toml`, compiled on first use."""

import re
from functools import cache


@cache
def _tables() -> dict[str, dict[str, list[str]]]:
    import tomllib
    from importlib.resources import files

    return tomllib.loads((files("think_tui") / "data" / "checks.toml").read_text(encoding="utf-8"))


@cache
def command_rule(name: str) -> re.Pattern[str]:
    """Matches whole words, and the space after them."""
    return re.compile(f"(?:{'|'.join(_tables()['commands'][name])})(?: |$)")


@cache
def line_rule(name: str) -> re.Pattern[str]:
    """Matches from the start of a line, less its indent."""
    return re.compile("|".join(_tables()["lines"][name]))
