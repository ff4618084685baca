"""The dialogs that the person types in: a note, a veto, an answer, a title, a file name."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from rich.segment import Segment
from textual.widget import Widget
from textual.widgets import Input, TextArea

from think_tui.errors import ThinkError
from think_tui.export.formats import SUFFIXES, form_of
from think_tui.text.display import clean, one_line
from think_tui.ui import editor
from think_tui.ui.render.lines import Line
from think_tui.ui.screens.dialog import Dialog
from think_tui.ui.widgets.choices import Choices


class TextDialog(Dialog):
    """`submit` gets the text and whether it is private. `private` is None where that is no choice."""

    def __init__(
        self,
        title: str,
        about: str,
        submit: Callable[[str, bool], object],
        text: str = "",
        private: bool | None = None,
        options: Sequence[str] = (),
    ) -> None:
        self._plain_title, self._private = title, private
        super().__init__(self._titled(), about)
        self._submit = submit
        self._field = TextArea(clean(text), compact=True, highlight_cursor_line=False)
        self._field.cursor_blink = False
        self._options: Choices[str] = Choices("options", lambda: self.ui.look, self._option, 1, self._send)
        # Where an option is itself a number, a typed number means just that.
        has_figures = any(each.strip()[:1].isdigit() for each in options)
        self._numbered = {} if has_figures else {str(at): each for at, each in enumerate(options, 1)}
        self._options.show(options)
        self._options.styles.height = min(6, len(options))

    def body(self) -> Iterable[Widget]:
        return [self._options, self._field] if self._options.entries else [self._field]

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self._field.move_cursor(self._field.document.end)

    def hints(self) -> Sequence[tuple[str, str]]:
        return [
            ("enter", "keep" if self._private else "send"),
            ("esc", "cancel"),
            *([("↑↓", "choose, or type")] if self._options.entries else []),
            *([] if self._private is None else [("tab", "for the model" if self._private else "private")]),
            ("ctrl+o", "editor"),
            ("ctrl+j", "new line"),
        ]

    def take_key(self, key: str) -> bool:
        if key == "enter":
            typed = self._field.text.strip()
            self._send(self._numbered.get(typed, typed) or self._options.current or "")
        elif key == "escape":
            self.close()
        elif key == "tab":
            self._private = None if self._private is None else not self._private
            self.retitle(self._titled())
        elif key in ("ctrl+j", "shift+enter"):
            self._field.insert("\n")
        elif key == "ctrl+o":
            self._open_editor()
        elif key in ("up", "down") and self._options.entries and not self._field.text:
            self._options.move(1 if key == "down" else -1)
        else:
            return False
        return True

    def _titled(self) -> str:
        return self._plain_title + (" (private)" if self._private else "")

    def _option(self, option: str, width: int) -> list[Line]:
        number = next((f"{at} " for at, each in self._numbered.items() if each == option), "")
        return [[Segment(number, self.ui.look.accent), Segment(one_line(option), self.ui.look.text)]]

    def _send(self, text: str) -> None:
        self.attempt(lambda: self._submit(text, bool(self._private)))

    def _open_editor(self) -> None:
        try:
            self._field.load_text(clean(editor.edit(self.app, self._field.text)).rstrip())
            self._field.move_cursor(self._field.document.end)
        except ThinkError as error:
            self.warn(str(error))


class LineDialog(Dialog):
    def __init__(self, title: str, about: str, text: str, submit: Callable[[str], object]) -> None:
        super().__init__(title, about)
        self._submit = submit
        self._field = Input(one_line(text), compact=True)
        self._field.cursor_blink = False

    def body(self) -> Iterable[Widget]:
        return [self._field]

    def on_mount(self) -> None:
        self.set_focus(self._field)

    def hints(self) -> Sequence[tuple[str, str]]:
        return [("enter", "save"), ("esc", "cancel")]

    def take_key(self, key: str) -> bool:
        if key == "enter":
            self.attempt(lambda: self._submit(self._field.value.strip()))
        elif key == "escape":
            self.close()
        return key in ("enter", "escape")


class ExportDialog(LineDialog):
    """The file's suffix decides the format. A file that exists is replaced only by a second enter."""

    def __init__(self, title: str, stem: str, save: Callable[[Path], object], caution: str = "") -> None:
        self._save = save
        self._warned_about: Path | None = None
        super().__init__(
            title, f"In {Path.cwd()}, unless you give another folder. {caution}".strip(), f"{stem}.md", self._write
        )

    def hints(self) -> Sequence[tuple[str, str]]:
        return [*super().hints(), ("tab", "Markdown, JSON or Mermaid")]

    def take_key(self, key: str) -> bool:
        if key != "tab":
            return super().take_key(key)
        name, suffixes = self._field.value, list(SUFFIXES.values())
        current = SUFFIXES[form_of(Path(name))]
        self._field.value = name.removesuffix(current) + suffixes[(suffixes.index(current) + 1) % len(suffixes)]
        self._field.cursor_position = len(self._field.value)
        return True

    def _write(self, name: str) -> None:
        try:
            path = Path(name).expanduser()
            is_folder, exists = path.is_dir(), path.exists()
        except (OSError, RuntimeError) as error:
            raise ThinkError(f"That name cannot be used: {error}") from error
        if is_folder:
            raise ThinkError("Give a file's name.")
        if exists and path != self._warned_about:
            self._warned_about = path
            raise ThinkError(f"{path.name} exists. Press enter again to overwrite it, or change the name.")
        self._save(path)
