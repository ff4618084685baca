"""Gemini CLI."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from think_tui.clients.client import SEARCH_KEY, SERVER, Client, ServerTarget, folder_from
from think_tui.clients.gemini.hooks import GeminiHooks
from think_tui.clients.hooks import HookDialect

if TYPE_CHECKING:
    from think_tui.clients.forking import Forker
    from think_tui.clients.installed import ClientEnvironment, InstalledHook
    from think_tui.clients.reader import LogReader
    from think_tui.clients.trajectory import TrajectoryReader


def sandbox_folder() -> Path:
    """Where it keeps its logs when it runs in the sandbox of macOS."""
    return folder_from("GEMINI_CLI_HOME", "~") / ".cache" / ".gemini"


class GeminiCli(Client):
    title = "Gemini CLI"
    place_in_lists = 3
    program = "gemini"
    log_name: str = "gemini-cli"
    always_records_reasoning = True
    newest_without_hooks = "0.25.0"

    @property
    def _folder(self) -> Path:
        return folder_from("GEMINI_CLI_HOME", "~") / ".gemini"

    @property
    def config(self) -> Path:
        return self._folder / "settings.json"

    @property
    def instructions(self) -> Path:
        return self._folder / "GEMINI.md"

    @property
    def hooks(self) -> HookDialect:
        return GeminiHooks(self.config, self.log_reader)

    @property
    def log_folder(self) -> Path:
        return self._folder

    @property
    def may_have_logs(self) -> bool:
        return super().may_have_logs or sandbox_folder().is_dir()

    def log_reader(self) -> "LogReader":
        from think_tui.clients.gemini.log import GeminiReader

        return GeminiReader(self.log_name, self.log_folder)

    def trajectory_reader(self, agent: str) -> "TrajectoryReader":
        from think_tui.clients.gemini.log import GeminiTrajectory

        return GeminiTrajectory(agent)

    def forker(self) -> "Forker":
        from think_tui.clients.gemini.fork import GeminiForker

        return GeminiForker(self.log_reader())

    def entry(self, target: ServerTarget) -> dict[str, Any]:
        # It hides a variable whose name holds KEY from a server, unless the entry names it.
        return target.typed_entry() if target.url else target.plain_entry() | {"env": {SEARCH_KEY: f"${SEARCH_KEY}"}}

    def add_command(self, target: ServerTarget) -> list[str]:
        words = target.command
        where = ["--transport", "http", SERVER, target.url] if target.url else [SERVER, words[0], "--", *words[1:]]
        # Its `mcp add` reformats settings.json, but keeps the comments.
        return ["mcp", "add", "--scope", "user", *where]

    def remove_command(self) -> list[str]:
        return ["mcp", "remove", "--scope", "user", SERVER]

    def resume_command(self, conversation: str) -> list[str]:
        return ["gemini", "--resume", conversation]

    def withholds_search_key(self, entry: Mapping[str, Any]) -> bool:
        return not (isinstance(env := entry.get("env"), dict) and SEARCH_KEY in env)

    def why_server_is_off(self, environment: "ClientEnvironment") -> str | None:
        from think_tui.clients.gemini import trust

        return trust.why_server_is_off(environment, self.config)

    def why_hooks_are_off(self, environment: "ClientEnvironment", hooks: Sequence["InstalledHook"]) -> str | None:
        from think_tui.clients.gemini import trust

        return trust.why_hooks_are_off(environment, self.config, hooks)


CLIENT: Client = GeminiCli()
