"""The secret that HTTP callers must show."""

import secrets
from pathlib import Path

from think_tui.config.home import make_folder, unwritable, write_atomically


def read_token(home: Path, rotate: bool = False) -> str:
    """The token, which is made on first use."""
    path = home / "token"
    try:
        if not rotate and path.exists() and (token := path.read_text(encoding="utf-8-sig", errors="replace").strip()):
            return token
        make_folder(home)
        write_atomically(path, secrets.token_urlsafe(24).encode(), replace=rotate or path.exists())
    except FileExistsError:
        pass
    except OSError as error:
        raise unwritable(path, error) from error
    return read_token(home)
