"""The export dialog: a name, the choices, and the document as it would be written."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

from rich.segment import Segment
from textual import events
from textual.containers import Horizontal
from textual.content import Content
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Input

from think_tui.errors import ThinkError
from think_tui.export import formats
from think_tui.ui import external
from think_tui.ui.render import export_settings
from think_tui.ui.render.lines import StyledLine, cut_left, shaded
from think_tui.ui.screens.base import FAR
from think_tui.ui.screens.dialog import Dialog, DialogKey
from think_tui.ui.state.export_drafts import Draft, Drafter
from think_tui.ui.state.export_form import ExportForm, ExportRequest
from think_tui.ui.watcher import Changed
from think_tui.ui.widgets.painted import Bar, Painted
from think_tui.ui.widgets.source import SourcePane

# Keys typed after enter are meant for the tree, so they wait this long for the dialog to close.
_PATIENCE_SECONDS = 0.3
_REFRESH_SECONDS = 0.5


class _Name(Input):
    """The field for the file's name. It keeps the keyboard on every row, so that a name can be typed at any time."""

    def __init__(self, name: str, is_taken: Callable[[str], bool]) -> None:
        super().__init__(name, compact=True)
        self.cursor_blink = False
        self._is_taken = is_taken

    def on_key(self, event: events.Key) -> None:
        if self._is_taken(event.key):
            event.prevent_default()
            event.stop()


class _SettingRows(Painted):
    def __init__(self, draw: Callable[[int], list[StyledLine]], clicked: Callable[[int, int], None]) -> None:
        super().__init__("settings")
        self._draw = draw
        self._clicked = clicked

    def paint(self, width: int, height: int) -> list[StyledLine]:
        return self._draw(width)

    def on_click(self, event: events.Click) -> None:
        self._clicked(event.x, event.y)


class ExportDialog(Dialog):
    """The export's choices with a preview. A file that exists is replaced only by a second enter."""

    def __init__(self, form: ExportForm, home: Path) -> None:
        super().__init__("Export")
        self._form = form
        self._drafter = Drafter(home)
        self._row: int | None = None
        self._shown: tuple[ExportRequest, Draft] | None = None
        self._fault = ""
        self._asked: ExportRequest | None = None
        self._is_stale = False
        self._wake = asyncio.Event()
        self._finishing: Future[Draft] | None = None
        self._warned_about: Path | None = None
        self._field = _Name(form.name, self._typed)
        self._label = Bar("file-label", self._label_line, lambda column: self._go_to(None))
        self._rows = _SettingRows(self._setting_lines, self._setting_clicked)
        self._preview = SourcePane("preview", lambda: self.ui.styles, self._describe)

    @property
    def is_busy(self) -> bool:
        return self._finishing is not None or not (self._fault or self._draft)

    @property
    def _draft(self) -> Draft | None:
        return self._shown[1] if self._shown and self._shown[0] == self._form.order else None

    def body(self) -> Iterable[Widget]:
        return [Horizontal(self._label, self._field, id="file"), self._rows, self._preview]

    def keys(self) -> Sequence[DialogKey]:
        if self._finishing:
            return [DialogKey("escape", self.close, "cancel")]
        is_naming, page = self._row is None, max(1, self._preview.size.height - 1)
        return [
            DialogKey("enter", self._write, "write"),
            DialogKey("escape", self.close, "cancel"),
            DialogKey("ctrl+y", partial(self._finish, self._copy), "copy"),
            DialogKey("down", partial(self._move, 1), "choices" if is_naming else "", "↑↓"),
            DialogKey("right", None if is_naming else partial(self._step, 1), "" if is_naming else "change", "←→"),
            DialogKey("pagedown", partial(self._preview.move, page), "scroll", "pgdn"),
            DialogKey("tab", partial(self._step_format, 1), "format"),
            DialogKey("up", partial(self._move, -1)),
            DialogKey("left", None if is_naming else partial(self._step, -1)),
            DialogKey("shift+tab", partial(self._step_format, -1)),
            DialogKey("pageup", partial(self._preview.move, -page)),
            DialogKey("shift+down", partial(self._preview.move, 1)),
            DialogKey("shift+up", partial(self._preview.move, -1)),
            DialogKey("ctrl+end", partial(self._preview.move, FAR)),
            DialogKey("ctrl+home", partial(self._preview.move, -FAR)),
        ]

    def take_key(self, key: str) -> bool:
        self._read_name()
        return super().take_key(key) or self._finishing is not None

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self._wake.set()
        # The preview is made after the dialog's first paint, which its thread would slow.
        self.call_after_refresh(self.run_worker, self._keep_up)

    def on_unmount(self) -> None:
        self._drafter.close()

    def on_resize(self, event: events.Resize) -> None:
        folder = str(Path.cwd())
        with suppress(ValueError, RuntimeError):
            folder = str("~" / Path.cwd().relative_to(Path.home()))
        self.retitle(f"Export to {cut_left(folder, min(60, event.size.width - 18))}")

    def on_input_changed(self) -> None:
        self._read_name()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._field:
            self._go_to(None)

    def changed(self, what: Changed) -> None:
        if what is Changed.STORE:
            self._is_stale = True
            self._wake.set()

    def _typed(self, key: str) -> bool:
        """Handle a printable key. Returns True if it was used here, and so is not part of the name."""
        if self._finishing:
            return True
        if key == "space" and self._row is not None:
            self._step(1)
            return True
        self._go_to(None)
        return False

    def _read_name(self) -> None:
        if self._field.value != self._form.name:
            self._form.name, self._row = self._field.value, None
            self._redraw()

    def _move(self, by: int) -> None:
        rows = [None, *range(len(self._form.settings))]
        self._go_to(rows[(rows.index(self._row) + by) % len(rows)])

    def _go_to(self, row: int | None) -> None:
        self._row = row
        self._label.update()
        self._rows.repaint()
        self._hint_bar.update()

    def _step(self, by: int) -> None:
        self._form.step(self._form.settings[self._row or 0], by)
        self._take_choice()

    def _step_format(self, by: int) -> None:
        self._form.step(self._form.settings[0], by)
        self._take_choice()

    def _setting_clicked(self, column: int, row: int) -> None:
        if self._finishing:
            return
        setting, self._row = self._form.settings[row], row
        _, columns = export_settings.setting_line(setting, True, self.ui.styles, self._rows.size.width)
        if option := next((each for each in setting.open if column in columns[each]), None):
            self._form.choose(setting, option)
        self._take_choice()

    def _take_choice(self) -> None:
        if self._field.value != self._form.name:
            self._field.value = self._form.name
            self._field.cursor_position = len(self._form.name)
            if self._form.is_name_ours:
                self._field.select_all()
        self._redraw()

    def _redraw(self) -> None:
        self._warned_about = None
        self.warn("")
        if self._form.order != self._asked:
            self._fault = ""
            self._wake.set()
        self._go_to(self._row)
        self._show()

    def _label_line(self, width: int) -> StyledLine:
        return export_settings.label("File", self._row is None, self.ui.styles)

    def _setting_lines(self, width: int) -> list[StyledLine]:
        styles, lines = self.ui.styles, []
        for row, setting in enumerate(self._form.settings):
            line, _ = export_settings.setting_line(setting, row == self._row, styles, width)
            lines.append(shaded(line, styles.cursor) if row == self._row else line)
        return lines

    def _show(self) -> None:
        """Show the preview, but only if it was made from the present choices."""
        draft = self._draft
        self._preview.show(draft.text if draft else self._fault)

    def _describe(self) -> None:
        styles, draft = self.ui.styles, self._draft
        if draft and not self._finishing:
            line = export_settings.facts(draft, styles, self._preview.size.width - 2)
        else:
            line = [Segment("No preview" if self._fault else "Preparing…", styles.muted)]
        seen = self._preview.share_seen
        self._preview.set_titles(
            Content.assemble(*((text, Style.from_rich_style(style or styles.text)) for text, style, _ in line)),
            f"↓ {int(seen * 100)}%" if seen < 1 else "",
        )

    async def _keep_up(self) -> None:
        """Keep the preview current, one draft at a time.

        While the agent keeps writing, it pauses between drafts for as long as the last one took.
        """
        rested = 0.0
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), max(0, rested - time.monotonic()) if self._is_stale else None)
            self._wake.clear()
            order, started = self._form.order, time.monotonic()
            if order == self._asked and self._draft and not (self._is_stale and started >= rested):
                continue
            self._asked, self._is_stale = order, False
            try:
                self._shown, self._fault = (order, await asyncio.wrap_future(self._drafter.draft(order))), ""
            except ThinkError as error:
                self._shown, self._fault = None, str(error)
            rested = time.monotonic() + max(_REFRESH_SECONDS, time.monotonic() - started)
            self._show()

    def _write(self) -> None:
        try:
            path = self._path()
        except ThinkError as error:
            self.warn(str(error))
        else:
            self._finish(partial(self._save, path))

    def _path(self) -> Path:
        try:
            path = Path(self._form.name.strip()).expanduser()
            is_folder, exists = path.is_dir(), path.exists()
        except (OSError, RuntimeError) as error:
            raise ThinkError(f"That name cannot be used: {error}") from error
        if is_folder:
            raise ThinkError("Give a file's name.")
        if exists and path != self._warned_about:
            self._warned_about = path
            raise ThinkError(f"{path.name} exists. Press enter again to overwrite it, or change the name.")
        return path

    def _save(self, path: Path, draft: Draft) -> None:
        formats.save(path, draft.text)
        self.ui.flash(f"Wrote {path} ({draft.receipt}).")

    def _copy(self, draft: Draft) -> None:
        external.copy(self.app, draft.text)
        what = ("the winning path of " if draft.choices.winning else "") + self._form.part.told
        self.ui.flash(f"Copied {what} ({draft.receipt}).")

    def _finish(self, deliver: Callable[[Draft], None]) -> None:
        """Make the document afresh, as the store may be ahead of the preview, and hand it to `deliver`."""
        coming = self._drafter.draft(self._form.order)

        def deliver_it() -> None:
            self._finishing = None
            self.attempt(lambda: deliver(coming.result()))
            self.ui.watcher.publish(Changed.VIEW)

        async def deliver_later() -> None:
            with suppress(ThinkError):
                await asyncio.wrap_future(coming)
            if self.is_active:
                deliver_it()
                self._show()
                self._hint_bar.update()

        if wait([coming], _PATIENCE_SECONDS).done:
            deliver_it()
            return
        self._finishing = coming
        self._describe()
        self._hint_bar.update()
        self.run_worker(deliver_later())
