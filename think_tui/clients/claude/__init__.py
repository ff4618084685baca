"""Claude Code."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from think_tui import system
from think_tui.clients.claude.hooks import ClaudeHooks
from think_tui.clients.client import SERVER, Client, ClientSetting, JsonForm, ServerTarget, folder_from
from think_tui.clients.hooks import HookDialect

if TYPE_CHECKING:
    from think_tui.clients.forking import Forker
    from think_tui.clients.installed import ClientEnvironment, InstalledHook
    from think_tui.clients.reader import LogReader
    from think_tui.clients.trajectory import TrajectoryReader


class ClaudeCode(Client):
    title = "Claude Code"
    place_in_lists = 1
    program = "claude"
    log_name: str = "claude-code"
    newest_without_hooks = "2.1.100"
    reasoning_limit = "The setting has no effect under `claude -p`: pass `--thinking-display summarized` there."

    @property
    def _folder(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")

    @property
    def config(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", "~") / ".claude.json"

    @property
    def instructions(self) -> Path:
        return self._folder / "CLAUDE.md"

    @property
    def hooks(self) -> HookDialect:
        return ClaudeHooks(self._folder / "settings.json", self.log_reader)

    @property
    def reasoning_setting(self) -> ClientSetting:
        return ClientSetting(self._folder / "settings.json", "showThinkingSummaries", True)

    @property
    def shell_diffs_setting(self) -> ClientSetting:
        return ClientSetting(self._folder / "settings.json", "bashEditDiffEnabled", True)

    @property
    def log_folder(self) -> Path:
        return self._folder

    def log_reader(self) -> "LogReader":
        from think_tui.clients.claude.log import ClaudeReader

        return ClaudeReader(self.log_name, self.log_folder)

    def trajectory_reader(self, agent: str) -> "TrajectoryReader":
        from think_tui.clients.claude.log import ClaudeTrajectory

        return ClaudeTrajectory(agent)

    def forker(self) -> "Forker":
        from think_tui.clients.claude.fork import ClaudeForker

        return ClaudeForker(self.log_reader())

    def entry(self, target: ServerTarget) -> dict[str, Any]:
        return target.typed_entry()

    def unreadable_forms(self, file: Path) -> tuple[JsonForm, ...]:
        return ("comments",) if file.name == "settings.json" else ()

    def add_command(self, target: ServerTarget) -> list[str]:
        where = ["--transport", "http", SERVER, target.url] if target.url else [SERVER, "--", *target.command]
        return ["mcp", "add", "--scope", "user", *where]

    def remove_command(self) -> list[str]:
        return ["mcp", "remove", "--scope", "user", SERVER]

    def resume_command(self, conversation: str) -> list[str]:
        return ["claude", "--resume", conversation]

    def why_hooks_are_off(self, environment: "ClientEnvironment", hooks: Sequence["InstalledHook"]) -> str | None:
        folder = system.choose(
            linux="/etc/claude-code",
            macos="/Library/Application Support/ClaudeCode",
            windows="C:/Program Files/ClaudeCode",
        )
        managed = Path(folder, "managed-settings.json")
        if environment.value(managed, "allowManagedHooksOnly") is True:
            return f"allowManagedHooksOnly in {managed} turns them off. Ask whoever manages this machine."
        own = self._folder / "settings.json"
        project = environment.directory / ".claude"
        strongest_first = (managed, project / "settings.local.json", project / "settings.json", own)
        are_off, file = environment.deciding(strongest_first, "disableAllHooks")
        return f"disableAllHooks in {file} turns them off. Delete that setting." if are_off is True else None

    def always_load_meta(self) -> dict[str, Any]:
        # Without this, a tool is hidden behind a search step.
        return {"anthropic/alwaysLoad": True}

    def conversation_of_server(self, client_name: str) -> str | None:
        return os.environ.get("CLAUDE_CODE_SESSION_ID") if "claude" in client_name else None


CLIENT: Client = ClaudeCode()
