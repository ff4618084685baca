"""Claude Desktop."""

from pathlib import Path

from think_tui.clients.client import Client
from think_tui.system import application_data


class ClaudeDesktop(Client):
    title = "Claude Desktop"
    place_in_lists = 6
    takes_http = False

    @property
    def config(self) -> Path:
        return application_data() / "Claude" / "claude_desktop_config.json"


CLIENT: Client = ClaudeDesktop()
