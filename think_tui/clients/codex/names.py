"""The name of a tool in Codex's log. Apart from `tools`, which is slow to import, since the hook needs it."""

from typing import Any

from think_tui.clients.records import string


def name_of(item: dict[str, Any]) -> str:
    name = string(item.get("name")) or str(item.get("type"))
    space = string(item.get("namespace"))
    if space and space != "functions":
        return f"{space.removesuffix('__')}__{name}"
    # Early versions named an MCP tool SERVER__TOOL.
    return f"mcp__{name}" if "__" in name and not name.startswith(("mcp__", "web__")) else name
