"""Paths as a log gives them, of any system, and where they lie in the project."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from think_tui.text.paths import USUAL_HOME

_NESTED_WORKTREE = re.compile(r"\.(?:[\w-]+/)?worktrees/[^/]+/")
# A path of macOS or Windows, where one folder has several spellings.
_IGNORES_CASE = re.compile(r"/(?:Users|Volumes|private)/|[A-Z]:/")
_SCRATCH = re.compile(r"(?:/private)?/(?:tmp|var/tmp|var/folders)(?:/|$)|.*/AppData/Local/Temp/|\$.*(?i:te?mp)")
_OF_THE_USER = re.compile(rf"[$~]|(?:{USUAL_HOME.pattern})/\.")
_BUILT = re.compile(
    r"(?:^|/)(?:\.git|node_modules|__pycache__|\.?venv|\.\w+_cache|\.cache|\.tox|\.next|\.turbo|htmlcov)(?:/|$)"
    r"|(?:^|/)(?:dist|build|target|coverage|out|tmp)/?$|\.(?:log|pyc|bak|orig|rej|tmp|out|pid|egg-info/?|tsbuildinfo)$"
)
# A hidden folder at the top mostly holds the settings of an editor or an agent.
_PROSE = re.compile(
    r"(?i)\.(?:md|mdx|markdown|rst|adoc|png|jpe?g|gif|svg|pdf)$|(?:^|/)(?:licen[sc]e|changelog|readme|notice|authors)$"
    r"|(?:^|/)(?!requirements|constraints|cmakelists)[^/]*\.txt$|(?:^|/)\.git(?:ignore|attributes)$"
    r"|^\.(?!cargo/|config/|mvn/|yarn/|ci/)[^./]+/|^docs?/(?:.*/)?$"
)
_TEST_FILE = re.compile(r"(?:^|/)(?:tests?|spec|__tests__)/|(?:^|/)test_|[._-](?:test|spec)s?\.\w+$|Tests?\.\w+$")


def absolute(path: str, folder: str | None) -> str:
    """The path with forward slashes, taken from that folder if it is relative. Git Bash's `/c/a` becomes `C:/a`."""
    path, folder = path.replace("\\", "/"), (folder or "").replace("\\", "/")
    if folder[1:2] == ":":
        path, folder = re.sub(r"^(?:/mnt)?/([a-zA-Z])(?=/|$)", r"\1:", path), folder[0].upper() + folder[1:]
    if re.match(r"[A-Za-z]:(?:/|$)", path):
        return posixpath.normpath(path[0].upper() + path[1:])
    if re.match(r"(?:~|\$HOME|\$\{HOME\})(?:/|$)", path):
        home = USUAL_HOME.match(folder)
        return posixpath.normpath(f"{home[0] if home else '~'}/{path.partition('/')[2]}")
    return posixpath.normpath(path if path.startswith("$") else posixpath.join(folder, path))


class Worktrees:
    """The folders that hold a project's files. With none known, a path counts as it is written."""

    def __init__(self, directory: str | None, others: Iterable[str] = ()) -> None:
        self._roots: list[str] = []
        self._directory = directory and absolute(directory, None)
        for root in others:
            self.add(root)

    def add(self, root: str) -> None:
        self._roots = sorted({*self._roots, absolute(root, self._directory)}, key=len, reverse=True)

    def root_of(self, path: str) -> str | None:
        """The worktree that holds an absolute path. The agent's directory stands in for one that is not known."""
        for root in filter(None, (*self._roots, self._directory)):
            if f"{path}/".startswith(start := f"{root.rstrip('/')}/"):
                nested = _NESTED_WORKTREE.match(f"{path}/", len(start))
                return f"{path}/"[: nested.end() - 1] if nested else root
            if _IGNORES_CASE.match(root) and _folded(above := "/".join(path.split("/")[: start.count("/")])) == _folded(
                root
            ):
                return above
        return None

    def within(self, path: str) -> str | None:
        """An absolute path as seen from its worktree. None if it lies outside the project."""
        if root := self.root_of(path):
            return path[len(root) :].lstrip("/") or "."
        return None if self._directory or _SCRATCH.match(path) or _OF_THE_USER.match(path) else path

    def is_scratch(self, path: str) -> bool:
        return self.root_of(path) is None and _SCRATCH.match(path) is not None


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def is_built(path: str) -> bool:
    """Whether the path looks like what tools leave behind, which no repository keeps."""
    return _BUILT.search(path) is not None


@lru_cache(maxsize=4096)
def is_code(path: str) -> bool:
    """Whether a change to the file may change what a check says."""
    return _PROSE.search(path) is None


def is_test(path: str) -> bool:
    return _TEST_FILE.search(path) is not None
