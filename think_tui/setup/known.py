"""Each agent client: where it keeps its servers, in what shape, and its own command for adding one."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from think_tui.setup.files import ConfigFile

SERVER = "think"


class Target(NamedTuple):
    """What to register: a command for stdio, or a URL."""

    command: list[str]
    url: str | None


@dataclass(frozen=True)
class Client:
    name: str
    config: Path
    key: str
    entry: Callable[[Target], dict[str, Any]]
    program: str | None = None
    add: Callable[[Target], list[str]] | None = None
    remove: list[str] | None = None
    instructions: Path | None = None
    hook_settings: Path | None = None
    takes_http: bool = True

    @property
    def executable(self) -> str | None:
        return shutil.which(self.program) if self.program else None

    @property
    def is_installed(self) -> bool:
        has_folder = self.config.parent != Path.home() and self.config.parent.is_dir()
        return bool(self.executable) or self.config.exists() or has_folder

    def key_path(self, file: ConfigFile) -> tuple[str, ...]:
        is_opencode_2 = isinstance(servers := file.get(("mcp", "servers")), dict) and "type" not in servers
        return ("mcp", "servers", SERVER) if self.name == "opencode" and is_opencode_2 else (self.key, SERVER)


def target_of(entry: dict[str, Any]) -> Target:
    """What an entry of any client's shape points at."""
    command = entry.get("command") or []
    words = [command, *(entry.get("args") or [])] if isinstance(command, str) else command
    return Target([str(word) for word in words], entry.get("url") or entry.get("httpUrl"))


def _plain(target: Target) -> dict[str, Any]:
    return {"url": target.url} if target.url else {"command": target.command[0], "args": target.command[1:]}


def _typed(target: Target) -> dict[str, Any]:
    return {"type": "http" if target.url else "stdio"} | _plain(target)


def _codex(target: Target) -> dict[str, Any]:
    # Codex waits one second for a server that is not required, and passes on only the variables that are named.
    return _plain(target) | ({} if target.url else {"required": True, "env_vars": ["TAVILY_API_KEY"]})


def _gemini(target: Target) -> dict[str, Any]:
    return _typed(target) if target.url else _plain(target)


def _opencode(target: Target) -> dict[str, Any]:
    return {"type": "remote", "url": target.url} if target.url else {"type": "local", "command": target.command}


def _add_with_transport(target: Target, before_command: int) -> list[str]:
    start, words = ["mcp", "add", "--scope", "user"], target.command
    if target.url:
        return [*start, "--transport", "http", SERVER, target.url]
    return [*start, SERVER, *words[:before_command], "--", *words[before_command:]]


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _application_data() -> Path:
    if sys.platform == "win32":
        return _folder("APPDATA", Path.home() / "AppData" / "Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return _folder("XDG_CONFIG_HOME", Path.home() / ".config")


def known_clients() -> dict[str, Client]:
    home, data = Path.home(), _application_data()
    claude, codex = _folder("CLAUDE_CONFIG_DIR", home / ".claude"), _folder("CODEX_HOME", home / ".codex")
    gemini = _folder("GEMINI_CLI_HOME", home) / ".gemini"
    opencode = _folder("XDG_CONFIG_HOME", home / ".config") / "opencode"
    commented = opencode / "opencode.jsonc"
    clients = [
        Client(
            "claude",
            _folder("CLAUDE_CONFIG_DIR", home) / ".claude.json",
            "mcpServers",
            _typed,
            "claude",
            lambda target: _add_with_transport(target, 0),
            ["mcp", "remove", "--scope", "user", SERVER],
            claude / "CLAUDE.md",
            claude / "settings.json",
        ),
        Client(
            "codex",
            codex / "config.toml",
            "mcp_servers",
            _codex,
            "codex",
            lambda target: ["mcp", "add", SERVER, *(["--url", target.url] if target.url else ["--", *target.command])],
            ["mcp", "remove", SERVER],
            codex / "AGENTS.md",
        ),
        Client(
            "gemini",
            gemini / "settings.json",
            "mcpServers",
            _gemini,
            "gemini",
            lambda target: _add_with_transport(target, 1),
            ["mcp", "remove", "--scope", "user", SERVER],
            gemini / "GEMINI.md",
            gemini / "settings.json",
        ),
        Client("cursor", home / ".cursor" / "mcp.json", "mcpServers", _plain, "cursor"),
        Client(
            "vscode",
            data / "Code" / "User" / "mcp.json",
            "servers",
            _typed,
            "code",
            lambda target: ["--add-mcp", json.dumps({"name": SERVER} | _typed(target))],
        ),
        Client(
            "claude-desktop", data / "Claude" / "claude_desktop_config.json", "mcpServers", _plain, takes_http=False
        ),
        Client(
            "opencode",
            commented if commented.exists() else opencode / "opencode.json",
            "mcp",
            _opencode,
            "opencode",
            instructions=opencode / "AGENTS.md",
        ),
    ]
    return {client.name: client for client in clients}
