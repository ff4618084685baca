"""Whether Gemini CLI would start our server and run our hooks in a folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from think_tui import system
from think_tui.clients.client import SERVER, folder_from
from think_tui.clients.installed import ClientEnvironment, InstalledHook

_DECIDING_VARIABLES = (
    ("GEMINI_RESTRICTED_MODE", "true", False),
    ("GEMINI_CLI_TRUST_WORKSPACE", "false", False),
    ("GEMINI_CLI_TRUST_WORKSPACE", "true", True),
)


def why_server_is_off(environment: ClientEnvironment, settings: Path) -> str | None:
    if distrust := _distrust(environment, settings):
        return distrust
    files = _layers(settings, environment.directory)
    if file := _listing(environment, files, [SERVER], "mcp", "excluded"):
        return f'"{SERVER}" is in mcp.excluded in {file}. Take it out.'
    allowed, file = environment.deciding(files, "mcp", "allowed")
    if isinstance(allowed, list) and allowed and SERVER not in allowed:
        return f'"{SERVER}" is not in mcp.allowed in {file}. Add it.'
    if environment.value(settings.with_name("mcp-server-enablement.json"), SERVER, "enabled") is False:
        return f"The server is switched off. Run `gemini mcp enable {SERVER}`."
    return None


def why_hooks_are_off(environment: ClientEnvironment, settings: Path, hooks: Sequence[InstalledHook]) -> str | None:
    if distrust := _distrust(environment, settings):
        return distrust
    files = _layers(settings, environment.directory)
    is_enabled, file = environment.deciding(files, "hooksConfig", "enabled")
    if is_enabled is False:
        return f"hooksConfig.enabled is false in {file}. Set it to true."
    names = [each.hook.get("name") or each.command for each in hooks]
    if file := _listing(environment, files, names, "hooksConfig", "disabled"):
        return f"Our hook is in hooksConfig.disabled in {file}. Take it out."
    return None


def _listing(environment: ClientEnvironment, files: list[Path], names: list[str], *keys: str) -> Path | None:
    """The file in which that list holds one of the names. Such lists add up across files."""
    for file in files:
        if isinstance(listed := environment.value(file, *keys), list) and any(name in listed for name in names):
            return file
    return None


def _layers(settings: Path, trusted: Path | None) -> list[Path]:
    """The settings files, strongest first. A folder's own count only once it is trusted."""
    usual = system.choose(
        linux="/etc/gemini-cli", macos="/Library/Application Support/GeminiCli", windows="C:/ProgramData/gemini-cli"
    )
    managed = folder_from("GEMINI_CLI_SYSTEM_SETTINGS_PATH", Path(usual, "settings.json"))
    defaults = folder_from("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", managed.with_name("system-defaults.json"))
    return [managed, *([trusted / ".gemini" / "settings.json"] if trusted else []), settings, defaults]


def _distrust(environment: ClientEnvironment, settings: Path) -> str | None:
    """Why Gemini CLI does not trust the directory, or None if it does."""
    for variable, value, is_trusted in _DECIDING_VARIABLES:
        if os.environ.get(variable) == value:
            return None if is_trusted else f"With {variable}={value}, Gemini CLI runs no server and no hook. Unset it."
    if environment.deciding(_layers(settings, None), "security", "folderTrust", "enabled")[0] is False:
        return None
    rules = environment.read(folder_from("GEMINI_CLI_TRUSTED_FOLDERS_PATH", settings.with_name("trustedFolders.json")))
    here = environment.directory.resolve()
    covering = [
        rule
        for rule, level in rules.items()
        if here.is_relative_to(os.path.realpath(os.path.dirname(rule) if level == "TRUST_PARENT" else rule))
    ]
    # The longest rule as it is written decides, even where it stands for its parent.
    if covering and rules[max(covering, key=len)] in ("TRUST_FOLDER", "TRUST_PARENT"):
        return None
    return (
        f"Gemini CLI does not trust {environment.directory}, so it runs no server and no hook there. "
        "Start `gemini` in it and trust the folder, or use /permissions."
    )
