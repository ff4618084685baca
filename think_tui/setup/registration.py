"""Adding our server to a client's configuration, and taking it out again."""

import os
import subprocess
from pathlib import Path
from typing import Any

import tomlkit

from think_tui.clients.client import SEARCH_KEY, SERVER, Client, ServerTarget
from think_tui.errors import ThinkError
from think_tui.setup.files import ConfigFile, check_is_readable
from think_tui.setup.job import SetupJob
from think_tui.setup.part import SetupPart
from think_tui.setup.shell_lines import shell_line
from think_tui.text.json import to_json

_TRANSPORT_KEYS = ("type", "command", "args", "url", "httpUrl", "required", "env_vars")
_STDIO_ONLY_KEYS = ("env", "cwd")
_CLIENT_SECONDS = 60
# The comment tells our line from the user's own, which is never changed or removed.
_START_WAIT = "5000  # Added by think-tui setup"


def is_ours(entry: Any) -> bool:
    target = ServerTarget.of(entry) if isinstance(entry, dict) else ServerTarget([], None)
    is_our_url = target.url is not None and ("/mcp?token=" in str(target.url) or ":7331/mcp" in str(target.url))
    return is_our_url or any(name in word for word in target.command for name in ("think-tui", "think_tui"))


def registered(client: Client) -> dict[str, Any] | None:
    file = ConfigFile(client.config)
    entry = file.get(client.key_path(file.get(())))
    return entry if is_ours(entry) else None


class ServerPart(SetupPart):
    title = "the server"

    def place(self, job: SetupJob) -> Path:
        return job.client.config

    def preview(self, job: SetupJob, path: Path) -> str:
        client, lines = job.client, []
        if client.executable and (words := client.add_command(job.target)):
            lines.append(f"Would run: {shell_line([client.program or '', *words])}")
        entry = client.entry(job.target)
        for key in reversed(client.key_path(job.config(path).get(()))):
            entry = {key: entry}
        lines += [f"{path} would hold:", tomlkit.dumps(entry) if path.suffix == ".toml" else to_json(entry, 2)]
        if job.target.url:
            lines.append("TOKEN stands for the token, which `think-tui url` prints.")
        return "\n".join(lines)

    def report(self, job: SetupJob, path: Path, is_new: bool) -> str:
        return f'{"Registered" if is_new else "Already registered:"} "{SERVER}" with {job.client.name}, in {path}'

    def install(self, job: SetupJob, path: Path) -> bool:
        """Write our server's entry. What the user added to it, such as a timeout, is kept."""
        client, target, file = job.client, job.target, job.config(path)
        check_is_readable(file, client)
        keys = client.key_path(file.get(()))
        old = file.get(keys)
        if old is not None and not is_ours(old):
            raise ThinkError(f'{path} already has another server named "{SERVER}". Remove or rename it, and try again.')
        has_run = old is None and _run_own_command(job, file, client.add_command(target))
        file.set(keys, _merged(file.get(keys) or {}, client.entry(target), target))
        _lengthen_start_wait(job, file)
        return job.save(file, is_secret=target.url is not None) or has_run

    def remove(self, job: SetupJob, path: Path) -> bool:
        file = job.config(path)
        keys = job.client.key_path(file.get(()))
        if not is_ours(file.get(keys)):
            return False
        _run_own_command(job, file, job.client.remove_command())
        if file.get(keys) is not None:
            file.remove(keys)
        _restore_start_wait(job, file)
        job.save(file)
        return True


def _merged(old: dict[str, Any], new: dict[str, Any], target: ServerTarget) -> dict[str, Any]:
    dropped = _TRANSPORT_KEYS + (_STDIO_ONLY_KEYS if target.url else ())
    if "env_vars" in new:
        named = old.get("env_vars", [])
        new = new | {"env_vars": [*named, *(each for each in new["env_vars"] if each not in named)]}
    if "env" in new:
        old = old | {"env": new["env"] | (own if isinstance(own := old.get("env"), dict) else {})}
    return new | {key: value for key, value in old.items() if key not in dropped}


def _run_own_command(job: SetupJob, file: ConfigFile, words: list[str] | None) -> bool:
    """Returns whether it ran. If it is missing or fails, the caller edits the file instead."""
    if job.is_rehearsal or not words or (executable := job.client.executable) is None:
        return False
    job.prepare(file.path)
    file.back_up()
    try:
        subprocess.run(
            [executable, *words],
            # A client may write its settings back with the key in place of the variable's name.
            env={name: value for name, value in os.environ.items() if name != SEARCH_KEY},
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


def _lengthen_start_wait(job: SetupJob, file: ConfigFile) -> None:
    """Make the client's first turn wait for a server that has no cached replies yet, as after an upgrade."""
    if (key := job.client.start_wait_key) and not job.target.url and file.spelling(key) is None:
        file.spell(key, _START_WAIT)
        job.remarks.append(
            f"With {key} in {file.path}, the first turn waits up to 5 s for any server that is still starting."
        )


def _restore_start_wait(job: SetupJob, file: ConfigFile) -> None:
    if (key := job.client.start_wait_key) and f"{key} = {_START_WAIT}" in file.text.splitlines():
        file.spell(key, None)
