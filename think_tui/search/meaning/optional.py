"""Search by meaning for a process that lives long, from whenever the model is there."""

from pathlib import Path
from typing import TYPE_CHECKING

from think_tui.config.settings import SearchSettings

if TYPE_CHECKING:
    from think_tui.search.meaning.index import MeaningIndex


class OptionalMeaning:
    """It imports and loads nothing until `index` is first asked for."""

    def __init__(self, home: Path, settings: SearchSettings) -> None:
        self._home, self._settings = home, settings
        self._index: MeaningIndex | None = None

    def index(self) -> "MeaningIndex | None":
        from think_tui.search.meaning import model_files

        if self._index is None and (files := model_files.usable(self._home, self._settings)):
            from think_tui.search.meaning.index import MeaningIndex

            self._index = MeaningIndex(self._home, files)
        return self._index

    def close(self) -> None:
        if self._index:
            self._index.close()
