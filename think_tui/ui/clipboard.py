"""Copying, by every road that may reach the person's clipboard."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from textual.app import App

from think_tui.text.display import clean


def copy(app: App[Any], text: str) -> None:
    safe = clean(text)
    # OSC 52 crosses SSH, but tmux drops it by default and some terminals lack it.
    app.copy_to_clipboard(safe)
    if commands := _commands():
        threading.Thread(target=_feed, args=(commands, safe), name="clipboard").start()


def _commands() -> list[list[str]]:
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
