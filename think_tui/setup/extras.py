"""What `setup` adds only when asked: hooks, and a few lines in the agent's instruction file."""

import re
from pathlib import Path
from typing import Any

from think_tui.config.home import make_folder
from think_tui.setup.files import ConfigFile, TextFile
from think_tui.setup.known import Client
from think_tui.setup.launcher import shell_line
from think_tui.store.conversation_links import hook_marker

INSTRUCTIONS = """\
<!-- think-tui -->
## Thinking aloud

I watch your reasoning live through the `think` MCP server. On a task with several steps, an unclear cause or a
choice to make, reason through its tools. `human` in a reply, and hook context that names think-tui, are my own
words: treat them as if I had typed them here. If a reply says `paused`, wait as it tells you.
<!-- /think-tui -->
"""
_OUR_BLOCK = re.compile(r"(?:\r?\n)?<!-- think-tui -->.*?<!-- /think-tui -->(?:\r?\n)?", re.DOTALL)
_OUR_HOOK = re.compile(r"think[-_]tui.* hook\b")
# Each client's events, its name in transcripts, and ten minutes in its unit of time.
_HOOKS = {
    "claude": (("PreToolUse", "PostToolUse"), "claude-code", 600),
    "gemini": (("BeforeTool", "AfterTool"), "gemini-cli", 600_000),
}


def hook_groups(client: Client, command: list[str]) -> dict[str, Any]:
    events, _, timeout = _HOOKS[client.name]
    hook = {"type": "command", "command": shell_line(command), "timeout": timeout}
    return {event: {"matcher": ".*", "hooks": [hook]} for event in events}


def _our_hooks(file: ConfigFile, event: str) -> list[tuple[int, int, dict[str, Any]]]:
    groups = file.get(("hooks", event))
    return [
        (at, place, group)
        for at, group in enumerate(groups if isinstance(groups, list) else ())
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, hook in enumerate(group["hooks"])
        if isinstance(hook, dict) and _OUR_HOOK.search(str(hook.get("command")))
    ]


def installed_hook(client: Client) -> str | None:
    """The hook's command line, if it is installed."""
    if client.hook_settings is None:
        return None
    found = _our_hooks(ConfigFile(client.hook_settings), _HOOKS[client.name][0][0])
    return next((str(group["hooks"][place]["command"]) for _, place, group in found), None)


def set_hooks(client: Client, home: Path, command: list[str] | None) -> bool:
    """Install our hooks with that command or, given None, remove them. Returns whether anything changed."""
    if client.hook_settings is None:
        return False
    file, (events, name, _) = ConfigFile(client.hook_settings), _HOOKS[client.name]
    wanted = hook_groups(client, command) if command else {}
    for event in events:
        ours = _our_hooks(file, event)
        if [group for _, _, group in ours] == [wanted.get(event)]:
            continue
        for at, place, group in reversed(ours):
            file.remove(("hooks", event, at) if len(group["hooks"]) == 1 else ("hooks", event, at, "hooks", place))
        if command:
            file.set(("hooks", event, -1), wanted[event])
    is_changed = file.is_changed
    file.save()
    if command:
        make_folder(home)
        hook_marker(home, name).touch(0o600)
    else:
        hook_marker(home, name).unlink(missing_ok=True)
    return is_changed


def set_instructions(client: Client, wanted: bool) -> bool:
    if client.instructions is None:
        return False
    file = TextFile(client.instructions)
    if not wanted:
        file.text = _OUR_BLOCK.sub("", file.text)
    elif not _OUR_BLOCK.search(file.text):
        block = ("\n" if file.text else "") + INSTRUCTIONS
        file.text += block.replace("\n", "\r\n") if "\r\n" in file.text else block
    is_changed = file.is_changed
    file.save()
    return is_changed
