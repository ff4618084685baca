"""Codex."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from think_tui.clients.client import SEARCH_KEY, SERVER, Client, ClientSetting, JsonForm, ServerTarget, folder_from
from think_tui.clients.codex.hooks import CodexHooks
from think_tui.clients.hooks import HookDialect

if TYPE_CHECKING:
    from think_tui.clients.forking import Forker
    from think_tui.clients.installed import ClientEnvironment, InstalledHook
    from think_tui.clients.reader import LogReader
    from think_tui.clients.trajectory import TrajectoryReader


class Codex(Client):
    title = "Codex"
    place_in_lists = 2
    program = "codex"
    newest_without_hooks = "0.122.0"
    key = "mcp_servers"
    start_wait_key = "mcp_optional_startup_grace_ms"
    log_name: str = "codex"
    # It asks for summaries whatever the account or provider, and does not ask again without them.
    reasoning_risk = (
        "With reasoning summaries on, every request fails for an API organisation that is not verified, "
        "and for some models and providers."
    )
    how_to_trust_hooks = 'Codex skips a hook until you trust it: start `codex` and answer "Hooks need review".'

    @property
    def _folder(self) -> Path:
        return folder_from("CODEX_HOME", "~/.codex")

    @property
    def config(self) -> Path:
        return self._folder / "config.toml"

    @property
    def instructions(self) -> Path:
        return self._folder / "AGENTS.md"

    @property
    def hooks(self) -> HookDialect:
        return CodexHooks(self._folder / "hooks.json", self.log_reader)

    @property
    def reasoning_setting(self) -> ClientSetting:
        return ClientSetting(self.config, "model_reasoning_summary", "detailed", also_on=("auto", "concise"))

    @property
    def log_folder(self) -> Path:
        return self._folder

    def log_reader(self) -> "LogReader":
        from think_tui.clients.codex.log import CodexReader

        return CodexReader(self.log_name, self.log_folder)

    def trajectory_reader(self, agent: str) -> "TrajectoryReader":
        from think_tui.clients.codex.log import CodexTrajectory

        return CodexTrajectory(agent)

    def forker(self) -> "Forker":
        from think_tui.clients.codex.fork import CodexForker

        return CodexForker(self.log_reader())

    def entry(self, target: ServerTarget) -> dict[str, Any]:
        # It passes on only the variables that are named.
        return target.plain_entry() | ({} if target.url else {"env_vars": [SEARCH_KEY]})

    def unreadable_forms(self, file: Path) -> tuple[JsonForm, ...]:
        return ("comments", "byte order mark", "UTF-16") if file.suffix == ".json" else ()

    def add_command(self, target: ServerTarget) -> list[str]:
        return ["mcp", "add", SERVER, *(["--url", target.url] if target.url else ["--", *target.command])]

    def remove_command(self) -> list[str]:
        return ["mcp", "remove", SERVER]

    def resume_command(self, conversation: str) -> list[str]:
        return ["codex", "resume", conversation]

    def advice_on(self, entry: Mapping[str, Any]) -> str | None:
        if not entry.get("required"):
            return None
        return "With `required = true`, Codex will not start if the command moves; `setup` takes that line out."

    def withholds_search_key(self, entry: Mapping[str, Any]) -> bool:
        return not any(SEARCH_KEY in str(entry.get(key)) for key in ("env_vars", "env"))

    def why_server_is_off(self, environment: "ClientEnvironment") -> str | None:
        is_off = environment.value(self.config, self.key, SERVER, "enabled") is False
        return f"The server has `enabled = false` in {self.config}. Delete that line." if is_off else None

    def why_hooks_are_off(self, environment: "ClientEnvironment", hooks: Sequence["InstalledHook"]) -> str | None:
        from think_tui.clients.codex import trust

        return trust.why_hooks_are_off(environment, self.config, self._folder / "hooks.json", hooks)

    def thread_of_call(self, meta: Mapping[str, Any]) -> str | None:
        return str(meta.get("threadId") or "") or None


CLIENT: Client = Codex()
