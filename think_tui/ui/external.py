"""Handing text to programs outside the UI: the clipboard, tmux and the user's editor."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from think_tui import system
from think_tui.errors import ThinkError
from think_tui.text.display import clean

_OF_THE_PANE = ("TMUX_PANE", "COLUMNS", "LINES")


def copy(app: App[Any], text: str) -> None:
    """Copy the text by every means that may reach the person's clipboard."""
    safe = clean(text)
    # OSC 52 crosses SSH, but tmux drops it by default and some terminals lack it.
    app.copy_to_clipboard(safe)
    if commands := _clipboard_commands():
        threading.Thread(target=_feed, args=(commands, safe), name="clipboard").start()


def _clipboard_commands() -> list[list[str]]:
    commands = [["tmux", "load-buffer", "-w", "-"]] if os.environ.get("TMUX") else []
    if not os.environ.get("SSH_CONNECTION"):
        own = system.choose(linux="", macos="pbcopy", windows="clip")
        desktops = (
            (own, [own]),
            (os.environ.get("WAYLAND_DISPLAY"), ["wl-copy"]),
            (os.environ.get("DISPLAY"), ["xclip", "-selection", "clipboard"]),
        )
        commands += [command for is_here, command in desktops if is_here and shutil.which(command[0])][:1]
    return commands


def _feed(commands: list[list[str]], text: str) -> None:
    for command in commands:
        with suppress(OSError, subprocess.TimeoutExpired):
            content = text.encode("utf-16" if command == ["clip"] else "utf-8")
            subprocess.run(
                command, input=content, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=2, check=False
            )


def open_pane(command: Sequence[str], directory: str) -> bool:
    """Run a command in a new pane of tmux, with no shell between. Returns False outside tmux, or if it refuses."""
    if not os.environ.get("TMUX"):
        return False
    # A pane gets the tmux server's environment, in which the client and its settings may not be found.
    own = {name: value for name, value in os.environ.items() if name not in _OF_THE_PANE} | {"PWD": directory}
    with tempfile.NamedTemporaryFile("w", prefix="think-tui-", suffix=".json", delete=False) as file:
        # In a file, since tmux reads `;` and `#` in its arguments, limits their size, and shows them to other users.
        json.dump({"command": list(command), "directory": directory, "environment": own}, file)
    beside = ["-t", os.environ["TMUX_PANE"]] if os.environ.get("TMUX_PANE") else []
    starter = [sys.executable, "-P", "-m", "think_tui.ui.pane", file.name]
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(["tmux", "split-window", *beside, "--", *starter], capture_output=True, timeout=5, check=True)
        return True
    os.unlink(file.name)
    return False


def edit(app: App[Any], text: str) -> str:
    """Open `text` in the editor, and return it as the person left it."""
    is_windows = system.is_windows()
    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if is_windows else "vi")
    with tempfile.TemporaryDirectory(prefix="think-tui-") as folder:
        path = Path(folder) / "thought.md"
        path.write_text(clean(text), encoding="utf-8")
        fault: object = None
        try:
            with app.suspend():
                # Caught in here, because suspend() does not restore the screen if its body raises.
                try:
                    words = [word.strip('"') for word in shlex.split(chosen, posix=not is_windows)]
                    subprocess.run([*words, str(path)], check=True)
                    text = path.read_text(encoding="utf-8-sig", errors="replace")
                except (OSError, ValueError, subprocess.CalledProcessError, KeyboardInterrupt) as error:
                    fault = getattr(error, "strerror", None) or "it did not end well"
        except SuspendNotSupported:
            fault = "this terminal cannot be handed over"
    if fault:
        raise ThinkError(f"Could not run the editor {chosen}: {fault}. Set $EDITOR to one that works.")
    return text
