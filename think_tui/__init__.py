"""Watch, annotate and steer a coding agent's reasoning."""

# Not from `typing`, whose import would come before a command can pause the collector.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from think_tui.api import SequentialThinkingServer, ThinkError
    from think_tui.version import __version__

__all__ = ["SequentialThinkingServer", "ThinkError", "__version__"]


def __getattr__(name: str) -> object:
    # Imported on first use, because the hook loads this package on every tool call of an agent.
    if name in __all__:
        from importlib import import_module

        return getattr(import_module("think_tui.version" if name == "__version__" else "think_tui.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
