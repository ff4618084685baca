"""Adding our server to a client's configuration, and taking it out again."""

import subprocess
from typing import Any

from think_tui.errors import ThinkError
from think_tui.setup.files import ConfigFile
from think_tui.setup.known import SERVER, Client, Target, target_of

_TRANSPORT_KEYS = ("type", "command", "args", "url", "httpUrl", "required", "env_vars")
_STDIO_ONLY_KEYS = ("env", "cwd")
_CLIENT_SECONDS = 60


def is_ours(entry: Any) -> bool:
    target = target_of(entry) if isinstance(entry, dict) else Target([], None)
    is_our_url = target.url is not None and ("/mcp?token=" in str(target.url) or ":7331/mcp" in str(target.url))
    return is_our_url or any(name in word for word in target.command for name in ("think-tui", "think_tui"))


def registered(client: Client) -> dict[str, Any] | None:
    file = ConfigFile(client.config)
    entry = file.get(client.key_path(file))
    return entry if is_ours(entry) else None


def register(client: Client, target: Target) -> bool:
    """Returns whether anything changed. What the user added to our entry, such as a timeout, is kept."""
    file = ConfigFile(client.config)
    path = client.key_path(file)
    old = file.get(path)
    if old is not None and not is_ours(old):
        raise ThinkError(
            f'{client.config} already has another server named "{SERVER}". Remove or rename it, and try again.'
        )
    if old is None and client.add and _run_own_command(client, file, client.add(target)):
        old = file.get(path) or {}
        file.set(path, _merged(old, client.entry(target), target))
        file.save(is_secret=target.url is not None)
        return True
    file.set(path, _merged(old or {}, client.entry(target), target))
    is_changed = file.is_changed
    file.save(is_secret=target.url is not None)
    return is_changed


def unregister(client: Client) -> bool:
    file = ConfigFile(client.config)
    path = client.key_path(file)
    if not is_ours(file.get(path)):
        return False
    if client.remove:
        _run_own_command(client, file, client.remove)
    if file.get(path) is not None:
        file.remove(path)
        file.save()
    return True


def _merged(old: dict[str, Any], new: dict[str, Any], target: Target) -> dict[str, Any]:
    dropped = _TRANSPORT_KEYS + (_STDIO_ONLY_KEYS if target.url else ())
    if "env_vars" in new:
        named = old.get("env_vars", [])
        new = new | {"env_vars": [*named, *(each for each in new["env_vars"] if each not in named)]}
    return new | {key: value for key, value in old.items() if key not in dropped}


def _run_own_command(client: Client, file: ConfigFile, words: list[str]) -> bool:
    """Returns whether it ran. If it is missing or fails, the caller edits the file instead."""
    if client.executable is None:
        return False
    file.back_up()
    try:
        subprocess.run(
            [client.executable, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_CLIENT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    finally:
        file.reload()
    return True
