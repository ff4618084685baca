"""The dialogs of a fork and a rewind: the new instruction, the preview, and what was done."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from think_tui.errors import ThinkError
from think_tui.ingest.seen_changes import read_snapshots
from think_tui.session.points import before_its_batch, moved_out_of_a_batch, read_point
from think_tui.snapshots.history import History
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, one_line
from think_tui.travel.fork import Fork, ForkRequest, Launch
from think_tui.travel.rewind import PATIENCE_SECONDS, Rewind, worktrees_to_undo_in
from think_tui.ui import external
from think_tui.ui.screens.dialog import Dialog, DialogKey
from think_tui.ui.screens.writing import TextDialog

# The dialog's border, title, hints and margins.
_FRAME_LINES = 12


class ForkDialog(TextDialog):
    """Asks for a fork's next prompt, and whether it stays in this folder."""

    def __init__(self, session: str, point: str, offers: Sequence[str], has_snapshots: bool) -> None:
        self._session, self._point, self._has_snapshots, self._in_place = session, point, has_snapshots, False
        super().__init__("", self._about_text(), self._fork, options=offers, verb="fork")

    def keys(self) -> Sequence[DialogKey]:
        usual = super().keys()
        send, cancel, *others = (each for each in usual if each.keys not in ("tab", "ctrl+r"))
        place = DialogKey("tab", self._switch_place, "new worktree" if self._in_place else "in place")
        return [send, cancel, place, DialogKey("ctrl+r", self._only_rewind, "only rewind"), *others]

    def _titled(self) -> str:
        return f"Fork at {self._point}" + ", in place" * self._in_place

    def _about_text(self) -> str:
        if self._has_snapshots:
            where = "Rewinds this folder" if self._in_place else "Makes a new worktree with the files as they stood"
        else:
            folder = "Stays in this folder" if self._in_place else "Makes a new worktree"
            where = f"{folder} with today's files, as there are no snapshots"
        return (
            f"{where}, and starts the agent there with the conversation up to {self._point}. What should it do instead?"
        )

    def _switch_place(self) -> None:
        self._in_place = not self._in_place
        self._say(self._about, self._about_text())
        self.retitle(self._titled())

    def _fork(self, text: str, _: bool) -> None:
        self.app.call_next(
            self.ui.show, GoingBack(self._session, self._point, ForkRequest(text, in_place=self._in_place))
        )

    def _only_rewind(self) -> None:
        self.app.call_next(self.ui.show, GoingBack(self._session, self._point))
        self.close()


class GoingBack(Dialog):
    """Forks as a `request` asks, or else rewinds, or with no `point` undoes a rewind. No file changes before a yes.

    The work is done in one thread with a store of its own, as it may wait for git, a client or an agent's call.
    """

    def __init__(self, session: str, point: str | None, request: ForkRequest | None = None) -> None:
        title = f"{'Fork at' if request else 'Rewind to'} {point}" if point else "Undo the last rewind"
        super().__init__(title, "Getting ready…")
        self._session, self._point, self._request = session, point, request
        self.is_busy, self._is_asking, self._has_begun = True, False, False
        self._thread, self._opened = ThreadPoolExecutor(1, "going-back"), ExitStack()
        self._fork: Fork | None = None
        self._rewind: Rewind | None = None

    def on_mount(self) -> None:
        self._home = self.ui.repository.home
        self._in_thread(self._prepare)

    def on_unmount(self) -> None:
        self._thread.submit(self._opened.close)
        self._thread.shutdown(wait=False)

    def keys(self) -> Sequence[DialogKey]:
        if self._is_asking:
            return [DialogKey("y Y", self._begin, "put them back"), DialogKey("escape n N q", self.close, "cancel")]
        if self.is_busy:
            return [] if self._has_begun else [DialogKey("escape q", self.close, "cancel")]
        return [DialogKey("escape enter q", self.close, "close")]

    def _in_thread(self, work: Callable[[], Callable[[], None]]) -> None:
        """Do the work, and then on the screen what it returns."""

        def run() -> None:
            try:
                self.call_later(work())
            except Exception as error:
                is_worded = isinstance(error, ThinkError | OSError)
                self.call_later(self._fail, str(error) if is_worded else f"Unexpected {error!r:.300}")

        self._thread.submit(run)

    def _prepare(self) -> Callable[[], None]:
        repository, notes = self._opened.enter_context(closing(SessionRepository(self._home))), []
        session = read_snapshots(repository, self._session)
        if self._point is None:
            self._rewind = Rewind.undoing(repository, "ui", worktrees_to_undo_in(repository, session.id))
        elif self._request:
            fork = self._fork = Fork(repository, session, read_point(session, self._point), self._request)
            if not (self._request.in_place and fork.history):
                return self._begin
            self._rewind, notes = Rewind.to(repository, "ui", fork.history, fork.point), fork.notes
        else:
            point = before_its_batch(session, asked := read_point(session, self._point))
            notes = [moved_out_of_a_batch(asked, point)] * (point != asked)
            self._rewind = Rewind.to(repository, "ui", History.required(self._home, session, os.getcwd()), point)
        self._rewind.prepare(PATIENCE_SECONDS)
        self._opened.callback(self._rewind.cancel)
        preview, cautions = self._rewind.preview(), [*notes, *self._rewind.cautions()]
        if self._rewind.changes_nothing and not self._fork:
            self._rewind.cancel()
            return lambda: self._fail(" ".join(["No file differs from that point.", *cautions]))
        return lambda: self._ask(preview, cautions)

    def _ask(self, preview: list[str], cautions: list[str]) -> None:
        room = max(3, self.app.size.height - _FRAME_LINES - 2 * len(cautions))
        more = [f"… and {counted(len(preview) - room, 'more file')}"] * (len(preview) > room)
        lines = [*(preview[:room] or ["No file differs."]), *more]
        self._say(self._about, "\n".join([*lines, *[""] * bool(cautions), *map(one_line, cautions)]))
        self.is_busy, self._is_asking = False, True
        self._hint_bar.repaint()

    def _begin(self) -> None:
        self.is_busy, self._is_asking, self._has_begun = True, False, True
        self._say(self._about, "Putting the files back…" if self._rewind else "Making the fork…")
        self._hint_bar.repaint()
        self._in_thread(self._carry_out)

    def _carry_out(self) -> Callable[[], None]:
        rewind, fork = self._rewind, self._fork
        apply = rewind.apply if rewind else lambda: None
        launch = fork.make(apply) if fork else None
        if fork is None:
            apply()
        notes = [*(fork.notes if fork else ()), *(rewind.outcome() if rewind else ())]
        return lambda: self._end(launch, notes)

    def _end(self, launch: Launch | None, notes: list[str]) -> None:
        ui, key = self.ui, self.ui.keymap.label
        if launch and external.open_pane(launch.command, launch.directory):
            notes = [f"The fork is starting in a new pane, in {launch.directory}.", *notes]
            if launch.to_type:
                external.copy(self.app, launch.to_type)
                notes.append("It is copied.")
        elif launch:
            external.copy(self.app, launch.line)
            notes = ["The fork is ready. Its command is copied: run it in another terminal.", launch.line, *notes]
            notes += filter(None, [launch.to_type])
        elif self._rewind and self._rewind.paused:
            notes.append(f"The agent is paused. {key('note')} writes it a note, and {key('pause')} lets it go on.")
        if not launch and self._point and self._rewind and self._rewind.plan.changes:
            notes.append(f"{key('undo_rewind')} brings everything back.")
        self.is_busy = False
        self._say(self._about, "\n\n".join(notes))
        self._hint_bar.repaint()
        ui.watcher.catch_up()

    def _fail(self, message: str) -> None:
        self.is_busy = False
        # So that the person can copy what they wrote.
        self._say(self._about, self._request.text if self._request else "")
        self.warn(message)
        self._hint_bar.repaint()
