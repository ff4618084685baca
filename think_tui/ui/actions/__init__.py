"""What each key does. A function here is named for its entry in the table of keys."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from think_tui.ui.app import ThinkApp

_MODULES = ("moving", "steering", "reading", "output", "sessions", "commands")


def handler(action: str) -> "Callable[[ThinkApp], None]":
    """Modules load on first use, so that the dialogs and their fields do not delay the first paint."""
    for name in _MODULES:
        module = import_module(f"{__name__}.{name}")
        found: Callable[[ThinkApp], None] | None = getattr(module, action, None)
        if found and getattr(found, "__module__", None) == module.__name__:
            return found
    raise KeyError(action)
