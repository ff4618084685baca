"""The catalogs of methods, which are data files in the package."""

import tomllib
from functools import cache
from importlib.resources import files

from think_tui.text.json import Json

# Each catalog's name, and the key that its entries stand under.
CATALOGS = {"models": "models", "patterns": "patterns", "paradigms": "paradigms", "debug-approaches": "approaches"}


@cache
def catalog(name: str) -> dict[str, Json]:
    entries = tomllib.loads(files("think_tui").joinpath("data", f"{name}.toml").read_text(encoding="utf-8"))
    return {key: {"name": key, **entry} for key, entry in entries.items()}
