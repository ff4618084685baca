"""Finding the tools. Each `Tool` that one of these modules declares is offered in the sets that it names."""

from types import ModuleType
from typing import Any

from think_tui.mcp.tools import asking, history, recall, review, thoughts
from think_tui.mcp.tools.sets import read_sets
from think_tui.mcp.tools.tool import Tool


def load_tools(sets: str) -> dict[str, Tool[Any]]:
    """The tools of comma-separated sets, by name."""
    chosen = read_sets(sets)
    modules: list[ModuleType] = [thoughts, review, recall, asking, history]
    if "methods" in chosen or "advanced" in chosen:
        # The methods' many models would slow the start of every server that does not offer them.
        from think_tui.mcp.tools import cards

        modules.append(cards)
    declared = [each for module in modules for each in vars(module).values() if isinstance(each, Tool)]
    return {tool.name: tool for name in chosen for tool in declared if name in tool.sets}
