"""VS Code."""

import json
from pathlib import Path
from typing import Any

from think_tui.clients.client import SERVER, Client, ServerTarget
from think_tui.system import application_data


class VsCode(Client):
    title = "VS Code"
    place_in_lists = 5
    program = "code"
    key = "servers"

    @property
    def config(self) -> Path:
        return application_data() / "Code" / "User" / "mcp.json"

    def entry(self, target: ServerTarget) -> dict[str, Any]:
        return target.typed_entry()

    def add_command(self, target: ServerTarget) -> list[str]:
        return ["--add-mcp", json.dumps({"name": SERVER} | target.typed_entry())]


CLIENT: Client = VsCode()
