"""pi."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from think_tui.clients.client import SERVER, Client, JsonForm, ServerTarget, folder_from
from think_tui.clients.hooks import HookDialect
from think_tui.clients.pi.hooks import PiHooks

if TYPE_CHECKING:
    from think_tui.clients.forking import Forker
    from think_tui.clients.installed import ClientEnvironment, InstalledHook
    from think_tui.clients.reader import LogReader

# It reads only the first of these that exists.
_INSTRUCTION_FILES = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")


class Pi(Client):
    title = "pi"
    place_in_lists = 9
    program = "pi"
    log_name: str = "pi"
    always_records_reasoning = True
    newest_without_hooks = "0.86.1"

    @property
    def _folder(self) -> Path:
        return folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent").expanduser()

    @property
    def config(self) -> Path:
        return self._folder / "mcp.json"

    @property
    def instructions(self) -> Path:
        present = (self._folder / name for name in _INSTRUCTION_FILES if os.path.isfile(self._folder / name))
        return next(present, self._folder / "AGENTS.md")

    @property
    def hooks(self) -> HookDialect:
        return PiHooks(self._folder / "extensions" / "think-tui.js", self.log_reader)

    @property
    def log_folder(self) -> Path:
        return folder_from("PI_CODING_AGENT_SESSION_DIR", self._folder / "sessions").expanduser()

    def log_reader(self) -> "LogReader":
        from think_tui.clients.pi.log import PiReader

        return PiReader(self.log_name, self.log_folder)

    def forker(self) -> "Forker":
        from think_tui.clients.pi.fork import PiForker

        return PiForker(self.log_reader())

    def entry(self, target: ServerTarget) -> dict[str, Any]:
        # Otherwise the model could reach our tools only from a script.
        return target.plain_entry() | {"exposure": "direct"}

    def unreadable_forms(self, file: Path) -> tuple[JsonForm, ...]:
        return ("comments", "UTF-16")

    def resume_command(self, conversation: str) -> list[str]:
        return ["pi", "--session", conversation]

    def why_server_is_off(self, environment: "ClientEnvironment") -> str | None:
        files = (environment.directory / ".pi" / "mcp.json", self.config)
        is_enabled, file = environment.deciding(files, self.key, SERVER, "enabled")
        return f"{file} turns the server off. Enable it in pi's /mcp." if is_enabled is False else None

    def why_hooks_are_off(self, environment: "ClientEnvironment", hooks: Sequence["InstalledHook"]) -> str | None:
        listed = environment.value(settings := self._folder / "settings.json", "extensions")
        names = map(str, listed) if isinstance(listed, list) else ()
        if any(each.startswith(("-", "!")) and each.endswith("think-tui.js") for each in names):
            return f"{settings} turns the extension off. Enable it with `pi config`."
        return None


CLIENT: Client = Pi()
