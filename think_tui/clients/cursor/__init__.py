"""Cursor."""

from pathlib import Path

from think_tui.clients.client import Client


class CursorEditor(Client):
    title = "Cursor"
    place_in_lists = 4
    program = "cursor"

    @property
    def config(self) -> Path:
        return Path.home() / ".cursor" / "mcp.json"


CLIENT: Client = CursorEditor()
