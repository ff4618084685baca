"""GitHub Copilot CLI."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from think_tui.clients.client import SERVER, Client, JsonForm, ServerTarget, folder_from
from think_tui.clients.copilot.hooks import CopilotHooks
from think_tui.clients.hooks import HookDialect

if TYPE_CHECKING:
    from think_tui.clients.forking import Forker
    from think_tui.clients.installed import ClientEnvironment, InstalledHook
    from think_tui.clients.reader import LogReader


class CopilotCli(Client):
    title = "Copilot CLI"
    place_in_lists = 8
    program = "copilot"
    log_name: str = "copilot-cli"
    always_records_reasoning = True

    @property
    def _folder(self) -> Path:
        return folder_from("COPILOT_HOME", "~/.copilot")

    @property
    def config(self) -> Path:
        return self._folder / "mcp-config.json"

    @property
    def instructions(self) -> Path:
        return self._folder / "copilot-instructions.md"

    @property
    def hooks(self) -> HookDialect:
        return CopilotHooks(self._folder, self.log_reader)

    @property
    def log_folder(self) -> Path:
        return self._folder

    def log_reader(self) -> "LogReader":
        from think_tui.clients.copilot.log import CopilotReader

        return CopilotReader(self.log_name, self.log_folder)

    def forker(self) -> "Forker":
        from think_tui.clients.copilot.fork import CopilotForker

        return CopilotForker(self.log_reader())

    def entry(self, target: ServerTarget) -> dict[str, Any]:
        return {"type": "http" if target.url else "local"} | target.plain_entry() | {"tools": ["*"]}

    def unreadable_forms(self, file: Path) -> tuple[JsonForm, ...]:
        # It ignores an `mcp-config.json` in UTF-16.
        return ("UTF-16",)

    def resume_command(self, conversation: str) -> list[str]:
        return ["copilot", f"--resume={conversation}"]

    def why_server_is_off(self, environment: "ClientEnvironment") -> str | None:
        disabled = environment.value(settings := self._folder / "settings.json", "disabledMcpServers")
        if isinstance(disabled, list) and SERVER in disabled:
            return f"disabledMcpServers in {settings} turns it off. Run `copilot mcp enable {SERVER}`."
        return None

    def why_hooks_are_off(self, environment: "ClientEnvironment", hooks: Sequence["InstalledHook"]) -> str | None:
        project = environment.directory / ".github" / "copilot"
        strongest_first = (project / "settings.local.json", project / "settings.json", self._folder / "settings.json")
        are_off, file = environment.deciding(strongest_first, "disableAllHooks")
        return f"disableAllHooks in {file} turns them off. Delete that setting." if are_off is True else None

    def conversation_of_server(self, client_name: str) -> str | None:
        return os.environ.get("COPILOT_AGENT_SESSION_ID") if client_name == "copilot-cli" else None


CLIENT: Client = CopilotCli()
