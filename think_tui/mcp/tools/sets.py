"""The sets that tools come in. Apart from the registry, so that reading `--tools` imports nothing heavy."""

from typing import Literal, get_args

from think_tui.errors import Refusal

ToolSet = Literal["core", "think", "advanced", "stages", "methods"]
SET_NAMES: tuple[str, ...] = (*get_args(ToolSet), "all")


def read_sets(text: str) -> list[str]:
    """The sets in a comma-separated list."""
    chosen = [name.strip().lower() for name in text.split(",") if name.strip()]
    if not chosen or any(name not in SET_NAMES for name in chosen):
        raise Refusal(f"unknown tool set in {text!r}; choose from {', '.join(SET_NAMES)}")
    return [each for name in chosen for each in (get_args(ToolSet) if name == "all" else [name])]
