"""What `setup` remembers in the home folder, so that `--remove` can put back what was there."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from think_tui.config.home import make_folder, unwritable, write_atomically
from think_tui.errors import ThinkError
from think_tui.setup.files import TextFile


class SettingChange(BaseModel):
    """A setting that `setup` changed. `before` is the earlier value as its file spelled it, if it had one."""

    file: Path
    key: str
    before: str | None
    clients: list[str]


class _RecordFile(BaseModel):
    changes: list[SettingChange] = []
    created: list[Path] = []


class SetupRecord:
    def __init__(self, home: Path) -> None:
        self.path = home / "setup.json"
        try:
            self._saved = _RecordFile.model_validate_json(TextFile(self.path).text or "{}")
        except ValidationError as error:
            raise ThinkError(
                f"{self.path} cannot be parsed. It holds the values that --remove puts back: mend it, or delete it."
            ) from error
        self.changes = self._saved.model_copy(deep=True).changes
        self.created = set(self._saved.created)

    def change_of(self, file: Path, key: str) -> SettingChange | None:
        return next((each for each in self.changes if (each.file, each.key) == (file, key)), None)

    def save(self) -> None:
        stored = _RecordFile(changes=self.changes, created=sorted(self.created)).model_copy(deep=True)
        if stored == self._saved:
            return
        make_folder(self.path.parent)
        try:
            if stored == _RecordFile():
                self.path.unlink(missing_ok=True)
            else:
                write_atomically(self.path, stored.model_dump_json(indent=2).encode())
        except OSError as error:
            raise unwritable(self.path, error) from error
        self._saved = stored
