"""A folder in which a project's earlier states can run, without touching the user's own."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from think_tui.snapshots.git import Git
from think_tui.snapshots.journal import Journal
from think_tui.snapshots.places import SnapshotPlace, holds, is_linked_worktree

# What a build or a run made of the present code must not stand in for the code of an earlier point.
_MADE_FROM_CODE = re.compile(r"dist|build|out|target|obj|coverage|htmlcov|__pycache__|\.next|\.turbo|\.tox|.*cache")
_CACHES_OF_NODE = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")
_LARGEST_COPY = 100e6
_MOST_COPIED_FILES = 20_000


class ScratchCopy:
    """A temporary folder that shows one snapshot at a time, with the dependencies that snapshots leave out.

    `left_behind` names the ignored files and folders that it lacks.
    """

    def __init__(self, place: SnapshotPlace) -> None:
        self.left_behind: list[str] = []
        self._place, self._original = place, Path(place.worktree)
        self._temporary = TemporaryDirectory(prefix="think-tui-bisect-", ignore_cleanup_errors=True)
        self.root = Path(self._temporary.name).resolve() / "copy" / self._original.name
        self.root.mkdir(parents=True)
        self._git = Git.private(place.folder, str(self.root), os.path.join(self._temporary.name, "index"))
        self._provided = list(self._left_out())

    def close(self) -> None:
        self._temporary.cleanup()

    def show(self, tree: str) -> None:
        """Put a snapshot's files in the folder. Of what an earlier run made, only ignored files stay, as with git."""
        self._git.run("read-tree", "--reset", "-u", tree)
        # Each time, since a file that an earlier snapshot holds may be left out of this one.
        for path in self._provided:
            self._provide(path)
        spared = (re.sub(r"([\\*?\[ ])", r"\\\1", each) for each in self._provided)
        self._git.run("clean", "-d", "-f", "-f", "-q", *(f"--exclude=/{each}" for each in spared))

    def environment(self) -> dict[str, str]:
        """The variables under which Python and its tools take the copy for the project."""
        shim = str(files("think_tui").joinpath("data", "bisect"))
        return {
            "PYTHONPATH": os.pathsep.join(filter(None, [shim, os.environ.get("PYTHONPATH")])),
            "THINK_TUI_BISECT_ORIGINAL": str(self._original),
            "THINK_TUI_BISECT_COPY": str(self.root),
            # Or `uv run` would point the user's environment at the copy.
            "UV_NO_SYNC": "1",
        }

    def aimed_here(self, words: Sequence[str], *other_names: str) -> list[str]:
        """A command with the copy's path wherever it names the project's."""
        names = "|".join(map(re.escape, sorted({str(self._original), *other_names}, key=len, reverse=True)))
        return [re.sub(rf"(?<![\w./-])(?:{names})(?![\w.-])", lambda _: str(self.root), each) for each in words]

    def _left_out(self) -> Iterator[str]:
        """The user's ignored files and folders, and those that are secret or too large to store."""
        ours = Git.private(self._place.folder, self._place.worktree)
        listed = sorted(ours.paths("ls-files", "-o", "-i", "--directory", "--exclude-standard"))
        with closing(Journal(self._place)) as journal:
            unstored = journal.memory.get("unstored", {})
        # Git also names a folder whose every file is ignored, beside those files.
        innermost = (
            one for one, following in zip(listed, [*listed[1:], ""], strict=False) if not holds(one, following)
        )
        yield from dict.fromkeys(each.rstrip("/") for each in (*innermost, *unstored))

    def _provide(self, path: str) -> None:
        source, target = self._original / path, self.root / path
        if (
            path in self.left_behind
            or os.path.lexists(target)
            or not os.path.lexists(source)
            or is_linked_worktree(str(source))
        ):
            return
        if any(each.is_symlink() or each.is_file() for each in target.parents):
            return
        is_environment = (source / "pyvenv.cfg").exists() or (source / "conda-meta").exists()
        if source.name == "node_modules" and source.is_dir():
            self._link_packages(source, target)
        elif is_environment or source.is_symlink():
            self._link(source, target)
        elif (source.is_dir() and _MADE_FROM_CODE.fullmatch(source.name)) or not _is_small(source):
            self.left_behind += [path] * ("cache" not in source.name)
        elif source.is_dir():
            shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns("__pycache__", "*.sock"))
        elif source.is_file():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, target)

    def _link_packages(self, source: Path, target: Path) -> None:
        """Link each installed package. Those of the project's own workspaces lead into the copy."""
        target.mkdir(parents=True)
        for entry in (each for each in source.iterdir() if each.name not in _CACHES_OF_NODE):
            if entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
                self._link_packages(entry, target / entry.name)
            else:
                self._link(entry, target / entry.name)

    def _link(self, source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        real = source.resolve()
        if source.is_symlink() and real.is_relative_to(self._original):
            inside = real.relative_to(self._original)
            real = real if "node_modules" in inside.parts else self.root / inside
        target.symlink_to(real, source.is_dir())


def _is_small(path: Path) -> bool:
    size = path.stat().st_size
    for count, file in enumerate(path.rglob("*") if path.is_dir() else ()):
        if (size := size + file.lstat().st_size) > _LARGEST_COPY or count > _MOST_COPIED_FILES:
            return False
    return size <= _LARGEST_COPY
