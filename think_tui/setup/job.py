"""One run of `setup` for one client: what was asked for, and the files that it reads and writes."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from think_tui.clients.client import Client, ServerTarget
from think_tui.setup.files import ConfigFile, TextFile, backup_of
from think_tui.setup.record import SetupRecord

File = TypeVar("File", bound=TextFile)


class SetupJob:
    """One run of `setup` for one client.

    A rehearsal makes every change in memory, and so meets a faulty file before anything is written.
    """

    def __init__(
        self,
        client: Client,
        home: Path,
        *,
        is_rehearsal: bool,
        program: Sequence[str] = (),
        tools: Sequence[str] = (),
        url: str | None = None,
    ) -> None:
        self.client, self.home, self.is_rehearsal = client, home, is_rehearsal
        self.target = ServerTarget([*program, "serve", "--home", str(home), *tools], url)
        self.hook_command = [*program, "hook", "--client", client.name, "--home", str(home)]
        self.record = SetupRecord(home)
        self.remarks: list[str] = []
        self._files: dict[Path, TextFile] = {}

    def file(self, path: Path, kind: type[File]) -> File:
        """The file at that path. All parts get the same object, so that its backup is from before them all."""
        if not isinstance(file := self._files.get(path), kind):
            file = self._files[path] = kind(path)
        return file

    def config(self, path: Path) -> ConfigFile:
        return self.file(path, ConfigFile)

    def save(self, file: TextFile, is_secret: bool = False) -> bool:
        """Write the file, unless this is a rehearsal. Returns whether it had changed."""
        if not file.is_changed:
            return False
        if self.is_rehearsal:
            file.pretend_saved()
        else:
            self.prepare(file.path)
            file.save(is_secret)
        return True

    def prepare(self, path: Path) -> None:
        """Record which files and folders a write to that path will create, before it does."""
        if not (path.exists() or path.is_symlink()):
            made = (each for each in (path, backup_of(path), *path.parents) if not each.exists())
            self.record.created |= {each for each in made if not self.home.is_relative_to(each)}
        self.save_record()

    def save_record(self) -> None:
        if not self.is_rehearsal:
            self.record.save()

    def clear_away(self) -> None:
        """Delete the files and folders that `setup` made, and that are empty again."""
        created = self.record.created
        for path, file in self._files.items():
            if path not in created or not file.is_empty or path.is_symlink():
                continue
            ours = [each for each in (path, backup_of(path), *path.parents) if each in created]
            with suppress(OSError):
                for each in ours:
                    if each.is_dir():
                        each.rmdir()
                    else:
                        each.unlink(missing_ok=True)
                    created.remove(each)
