"""The settings with which Claude Code runs no hook of the user's."""

import sys
from pathlib import Path

from think_tui.clients.installed import Surroundings

_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}


def why_hooks_are_off(around: Surroundings, settings: Path) -> str | None:
    managed = Path(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"), "managed-settings.json")
    if around.value(managed, "allowManagedHooksOnly") is True:
        return f"allowManagedHooksOnly in {managed} turns them off. Ask whoever manages this machine."
    project = around.directory / ".claude"
    strongest_first = (managed, project / "settings.local.json", project / "settings.json", settings)
    are_off, file = around.deciding(strongest_first, "disableAllHooks")
    return f"disableAllHooks in {file} turns them off. Delete that setting." if are_off is True else None
