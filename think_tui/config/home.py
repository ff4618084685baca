"""The home folder and its private files."""

import os
from typing import TYPE_CHECKING

from think_tui.errors import StoreError

if TYPE_CHECKING:
    from pathlib import Path


Folder = str | os.PathLike[str]
# Not an XDG path: a client may strip those variables from servers, so the UI and a server would disagree.
_DEFAULT = os.path.join("~", ".think-tui")


def as_path(name: Folder) -> "Path":
    """For the modules that the hook loads. `pathlib` is slow to import, so its usual run does without."""
    import pathlib

    return pathlib.Path(name)


def default_home() -> "Path":
    return as_path(_DEFAULT).expanduser()


def home_named(given: Folder | None) -> str:
    return os.path.expanduser(given or os.environ.get("THINK_TUI_HOME") or _DEFAULT)


def find_home(given: Folder | None = None) -> "Path":
    return as_path(home_named(given)).expanduser().absolute()


def make_folder(folder: Folder) -> None:
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from error


def unwritable(path: Folder, error: OSError) -> StoreError:
    return StoreError(f"Cannot write to {path}: {error.strerror}. Fix that, or choose another folder with --home.")


def write_atomically(path: "Path", content: bytes, mode: int = 0o600, replace: bool = True) -> None:
    """Readers see the old file or the new one, never a part. Without `replace`, an existing file wins."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, path)
    finally:
        draft.unlink(missing_ok=True)
