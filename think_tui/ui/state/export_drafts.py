"""Making the export dialog's previews, away from the UI's thread."""

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from think_tui.export import formats
from think_tui.export.choices import Choices
from think_tui.export.material import gather, linked_sessions
from think_tui.session.projection import Session
from think_tui.session.records import Note
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted
from think_tui.ui.state.export_form import ExportRequest


@dataclass(frozen=True, eq=False)
class Draft:
    """An export's text. `private` names what it would lose if private notes and marks were left out."""

    choices: Choices
    text: str
    masked: int
    private: str

    @cached_property
    def size(self) -> str:
        size = len(self.text.encode(errors="replace"))
        if size < 1000:
            return counted(size, "byte")
        return f"{size / 1e3:.1f} KB" if size < 999_950 else f"{size / 1e6:.1f} MB"

    @property
    def secrets(self) -> str:
        return formats.masking_told(self.masked) if self.choices.is_masked else "not masked"

    @property
    def receipt(self) -> str:
        return ", ".join(filter(None, [self.size, self.secrets, self.private and f"with {self.private}"]))


def draft_of(repository: SessionRepository, session: Session, choices: Choices) -> Draft:
    now = time.time()
    text, masked = formats.document_of(gather(repository, session, choices, now))
    private = _private_kinds([session, *linked_sessions(repository, session)]) if choices.with_private else ""
    # Whether private notes and marks are in the text depends on the format and the scope, so the texts are compared.
    if private:
        without = formats.document_of(gather(repository, session, replace(choices, with_private=False), now))
        private = private if without.text != text else ""
    return Draft(choices, text, masked, private)


def _private_kinds(sessions: Sequence[Session]) -> str:
    has_notes = any(note.state == "private" for each in sessions for note in each.all(Note))
    return " or ".join(["private notes"] * has_notes + ["marks"] * any(each.marks for each in sessions))


class Drafter:
    """Makes drafts on one thread with its own connection, and again only if the request or the sessions changed."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._thread = ThreadPoolExecutor(1, "export")
        self._repository: SessionRepository | None = None
        self._last: tuple[object, Draft] | None = None

    def draft(self, order: ExportRequest) -> Future[Draft]:
        return self._thread.submit(self._draft, order)

    def close(self) -> None:
        self._thread.submit(self._disconnect)
        self._thread.shutdown(wait=False)

    def _disconnect(self) -> None:
        if self._repository:
            self._repository.close()

    def _draft(self, order: ExportRequest) -> Draft:
        repository = self._repository = self._repository or SessionRepository(self._home)
        session = repository.require(order.session)
        stamp = (order, session.seq, [each.seq for each in linked_sessions(repository, session)])
        if self._last is None or self._last[0] != stamp:
            self._last = stamp, draft_of(repository, session, order.choices)
        return self._last[1]
