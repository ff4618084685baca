"""What a snapshot leaves out: ignored files, secrets, large files, and what tools leave behind."""

import os
import re
import stat
from contextlib import suppress

from think_tui.config.project import git_folder
from think_tui.snapshots.git import Git

LARGEST_FILE = 2 * 1024 * 1024
# Left out even where no `.gitignore` says so, unless the user's repository tracks them.
TOOL_FOLDERS = ("node_modules", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox")
# A name counts with any ending that a copy or a backup adds, as in `.env~` or `server.key.bak`.
_SECRET_NAME = r"""(?x)
    ^[.\#]*\.env(?![a-z]) | ^\.?\#?(?:\.envrc|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|\.dev\.vars)
    | ^id_(?:rsa|dsa|ecdsa|ed25519)
    | (?: \.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars(?:\.json)?|tfstate) | ^credentials
        | ^\.?(?:credentials|secrets?|client_secret.*|service[-_]?account.*)\.(?:json|ya?ml|toml|ini)
    ) (?:[.-](?:bak|backup|old|orig|save|tmp|local|\d+))* [~\#]? $"""
# Compiling that takes a tenth of a snapshot, and most names lack these.
_CUES = ("env", ".n", ".p", "credentials", "id_", ".k", ".jks", ".tf", "secret", "account", ".dev")
_EXAMPLE_ENDINGS = (".example", ".sample", ".template", ".dist", ".pub")


def holds_secrets(path: str) -> bool:
    """Whether the file's name is that of an environment file or a key."""
    name = path.rpartition("/")[2].lower()
    may_be = any(each in name.removesuffix(".py") for each in _CUES) and not name.endswith(_EXAMPLE_ENDINGS)
    return may_be and re.search(_SECRET_NAME, name) is not None


def is_storable(file: str, status: os.stat_result) -> bool:
    if stat.S_ISLNK(status.st_mode):
        return not holds_secrets(file)
    is_small = stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_FILE
    return is_small and not holds_secrets(file) and os.access(file, os.R_OK)


def stamp_of(file: str) -> str:
    """A text that changes whenever the file does. Empty if there is no such file."""
    try:
        status = os.lstat(file)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"


def index_of(worktree: str) -> str:
    return os.path.join(git_folder(worktree) or worktree, "index")


def ignore_rules(user: Git) -> tuple[bytes, list[str]]:
    """The user's patterns that no `.gitignore` holds, then ours. Also the files whose change would alter them."""
    config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    everywhere = user.line("config", "--path", "core.excludesFile", codes=(0, 1)) or f"{config_home}/git/ignore"
    here, config = user.line("rev-parse", "--git-path", "info/exclude", "--git-path", "config").split("\n")[:2]
    files = [os.path.join(user.folder, each) for each in (everywhere, here, config)]
    rules = []
    for name in files[:2]:
        with suppress(OSError), open(name, "rb") as file:
            rules.append(file.read().removeprefix(b"\xef\xbb\xbf"))
    rules += (f"{each}/".encode() for each in TOOL_FOLDERS)
    sources = [*files, os.path.expanduser("~/.gitconfig"), f"{config_home}/git/config"]
    return b"\n".join(rules) + b"\n", [os.path.realpath(each) for each in sources]
