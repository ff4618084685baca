"""Qwen Code."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from think_tui.clients.client import SERVER, Client, JsonForm, ServerTarget, folder_from
from think_tui.clients.hooks import HookDialect
from think_tui.clients.qwen.hooks import QwenHooks

if TYPE_CHECKING:
    from think_tui.clients.forking import Forker
    from think_tui.clients.installed import ClientEnvironment, InstalledHook
    from think_tui.clients.reader import LogReader


class QwenCode(Client):
    title = "Qwen Code"
    place_in_lists = 10
    program = "qwen"
    log_name: str = "qwen-code"
    always_records_reasoning = True
    newest_without_hooks = "0.12.0"

    @property
    def _folder(self) -> Path:
        return folder_from("QWEN_HOME", "~/.qwen").expanduser()

    @property
    def config(self) -> Path:
        return self._folder / "settings.json"

    @property
    def instructions(self) -> Path:
        return self._folder / "QWEN.md"

    @property
    def hooks(self) -> HookDialect:
        return QwenHooks(self.config, self.log_reader)

    @property
    def log_folder(self) -> Path:
        return folder_from("QWEN_RUNTIME_DIR", self._folder).expanduser()

    def log_reader(self) -> "LogReader":
        from think_tui.clients.qwen.log import QwenReader

        return QwenReader(self.log_name, self.log_folder)

    def forker(self) -> "Forker":
        from think_tui.clients.qwen.fork import QwenForker

        return QwenForker(self.log_reader())

    def entry(self, target: ServerTarget) -> dict[str, Any]:
        # It takes `url` for the older SSE transport, and hides a server's tools behind a search step.
        return ({"httpUrl": target.url} if target.url else target.plain_entry()) | {"alwaysLoadTools": True}

    def unreadable_forms(self, file: Path) -> tuple[JsonForm, ...]:
        return ("UTF-16",)

    def resume_command(self, conversation: str) -> list[str]:
        return ["qwen", "--resume", conversation]

    def _settings_in_force(self, environment: "ClientEnvironment") -> tuple[Path, ...]:
        return environment.directory / ".qwen" / "settings.json", self.config

    def why_server_is_off(self, environment: "ClientEnvironment") -> str | None:
        files = self._settings_in_force(environment)
        excluded, file = environment.deciding(files, "mcp", "excluded")
        if isinstance(excluded, list) and SERVER in excluded:
            return f'mcp.excluded in {file} turns the server off. Take "{SERVER}" out of it.'
        allowed, file = environment.deciding(files, "mcp", "allowed")
        if isinstance(allowed, list) and SERVER not in allowed:
            return f'mcp.allowed in {file} leaves the server out. Add "{SERVER}" to it.'
        return None

    def why_hooks_are_off(self, environment: "ClientEnvironment", hooks: Sequence["InstalledHook"]) -> str | None:
        are_off, file = environment.deciding(self._settings_in_force(environment), "disableAllHooks")
        return f"disableAllHooks in {file} turns them off. Delete that setting." if are_off is True else None


CLIENT: Client = QwenCode()
