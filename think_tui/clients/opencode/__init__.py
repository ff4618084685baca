"""opencode."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from think_tui.clients.client import SERVER, Client, InstructionList, ServerTarget, folder_from
from think_tui.clients.hooks import HookDialect
from think_tui.clients.opencode.hooks import OpencodeHooks

if TYPE_CHECKING:
    from think_tui.clients.forking import Forker
    from think_tui.clients.reader import LogReader


class Opencode(Client):
    title = "opencode"
    place_in_lists = 7
    program = "opencode"
    key = "mcp"
    always_records_reasoning = True
    newest_without_hooks = "1.0.185"
    log_name: str = "opencode"

    @property
    def _folder(self) -> Path:
        return folder_from("XDG_CONFIG_HOME", "~/.config") / "opencode"

    @property
    def config(self) -> Path:
        commented = self._folder / "opencode.jsonc"
        return commented if commented.exists() else self._folder / "opencode.json"

    @property
    def instructions(self) -> Path:
        return self._folder / "AGENTS.md"

    def instruction_list(self) -> InstructionList:
        # It reads `~/.claude/CLAUDE.md` only while it has no `AGENTS.md` of its own.
        configs = [self._folder / name for name in ("opencode.jsonc", "opencode.json", "config.json")]
        return InstructionList(configs, "instructions", self._folder / "think-tui.md")

    @property
    def log_folder(self) -> Path:
        return folder_from("XDG_DATA_HOME", "~/.local/share") / "opencode"

    @property
    def may_have_logs(self) -> bool:
        return super().may_have_logs or "OPENCODE_DB" in os.environ

    def log_reader(self) -> "LogReader":
        from think_tui.clients.opencode.log import OpencodeReader

        return OpencodeReader(self.log_name, self.log_folder)

    @property
    def hooks(self) -> HookDialect:
        return OpencodeHooks(self._folder / "plugins" / "think-tui.js", self._version)

    def forker(self) -> "Forker":
        from think_tui.clients.opencode.fork import OpencodeForker
        from think_tui.clients.opencode.v2_fork import Version2Forker

        return (Version2Forker if self._version() >= (2,) else OpencodeForker)(self.log_reader())

    def _version(self) -> tuple[int, ...]:
        """Empty if it is not known."""
        from think_tui.clients.versions import installed_version, numbers

        return numbers(installed_version(self) or "")

    def entry(self, target: ServerTarget) -> dict[str, Any]:
        where = {"type": "remote", "url": target.url} if target.url else {"type": "local", "command": target.command}
        # Otherwise version 2 lets the model reach our tools only from a script. An early 1 would not start with it.
        return {**where, "codemode": False} if self._version() >= (2,) else where

    def key_path(self, config: Mapping[str, Any]) -> tuple[str, ...]:
        servers = section.get("servers") if isinstance(section := config.get("mcp"), dict) else None
        is_version_2 = isinstance(servers, dict) and "type" not in servers
        return ("mcp", "servers", SERVER) if is_version_2 else ("mcp", SERVER)

    def resume_command(self, conversation: str) -> list[str]:
        return ["opencode", "--session", conversation]

    def cancels_finished_calls(self, client_name: str) -> bool:
        return "opencode" in client_name


CLIENT: Client = Opencode()
