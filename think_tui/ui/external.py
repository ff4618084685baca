"""Handing text to programs outside the UI: the clipboard and the user's editor."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from think_tui.errors import ThinkError
from think_tui.text.display import clean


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
        desktops = (
            (sys.platform == "darwin", ["pbcopy"]),
            (sys.platform == "win32", ["clip"]),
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


def edit(app: App[Any], text: str) -> str:
    """Open `text` in the editor, and return it as the person left it."""
    is_windows = sys.platform == "win32"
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
