"""The home folder and its private files."""

import os
from pathlib import Path

from think_tui.errors import StoreError


def default_home() -> Path:
    # Not an XDG path: some clients strip those variables, so the UI and a server would disagree.
    return Path(os.path.expanduser("~"), ".think-tui")


def find_home(given: str | os.PathLike[str] | None = None) -> Path:
    """Return the home folder: the one given, else the one in `THINK_TUI_HOME`, else the default."""
    return Path(os.path.expanduser(given or os.environ.get("THINK_TUI_HOME") or default_home())).absolute()


def make_folder(folder: Path) -> None:
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from error


def unwritable(path: Path, error: OSError) -> StoreError:
    return StoreError(f"Cannot write to {path}: {error.strerror}. Fix that, or choose another folder with --home.")


def write_atomically(path: "Path", content: bytes, mode: int = 0o600, replace: bool = True) -> None:
    """Write a file so that no reader sees a part of it. Without `replace`, an existing file raises FileExistsError."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, path)
    finally:
        draft.unlink(missing_ok=True)
