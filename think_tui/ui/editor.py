"""Handing the terminal to the user's editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from think_tui.errors import ThinkError
from think_tui.text.display import clean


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
