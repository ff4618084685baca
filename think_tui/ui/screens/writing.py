"""The dialogs that the person types in: a note, a veto, an answer, a title."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from rich.segment import Segment
from textual.widget import Widget
from textual.widgets import Input, TextArea

from think_tui.errors import ThinkError
from think_tui.text.display import clean, one_line
from think_tui.ui import external
from think_tui.ui.render.lines import StyledLine
from think_tui.ui.screens.dialog import Dialog, DialogKey
from think_tui.ui.widgets.choices import ChoiceList


class TextDialog(Dialog):
    """A dialog for a text of several lines. `submit` gets the text and whether it is private.

    `private` and `remember` are None where the person has no such choice. `submit` may read `remember`, which says
    whether to keep the text as a lesson too, and is never true of a private note.
    """

    def __init__(
        self,
        title: str,
        about: str,
        submit: Callable[[str, bool], object],
        text: str = "",
        private: bool | None = None,
        options: Sequence[str] = (),
        remember: bool | None = None,
        verb: str = "send",
    ) -> None:
        self._verb = verb
        self._plain_title, self._private, self.remember = title, private, remember and not private
        super().__init__(self._titled(), about)
        self._submit = submit
        self._field = TextArea(clean(text), compact=True, highlight_cursor_line=False)
        self._field.cursor_blink = False
        self._options: ChoiceList[str] = ChoiceList("options", lambda: self.ui.styles, self._option, 1, self._send)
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

    def keys(self) -> Sequence[DialogKey]:
        has_options = bool(self._options.entries)
        is_choosing = has_options and not self._field.text
        other_way = "" if self._private is None else "for the model" if self._private else "private"
        keeping = "" if self.remember is None else "just once" if self.remember else "remember"
        return [
            DialogKey("enter", self._send_typed, "keep" if self._private else self._verb),
            DialogKey("escape", self.close, "cancel"),
            DialogKey(
                "up",
                partial(self._options.move, -1) if is_choosing else None,
                "choose, or type" if has_options else "",
                "↑↓",
            ),
            DialogKey("down", partial(self._options.move, 1) if is_choosing else None),
            DialogKey("tab", self._switch_privacy, other_way),
            DialogKey("ctrl+r", self._switch_remembering if self.remember is not None else None, keeping),
            DialogKey("ctrl+o", self._open_editor, "editor"),
            DialogKey("ctrl+j shift+enter", lambda: self._field.insert("\n"), "new line"),
        ]

    def _send_typed(self) -> None:
        typed = self._field.text.strip()
        self._send(self._numbered.get(typed, typed) or self._options.current or "")

    def _switch_privacy(self) -> None:
        self._private = None if self._private is None else not self._private
        self.remember = self.remember and not self._private
        self.retitle(self._titled())

    def _switch_remembering(self) -> None:
        self.remember = not self.remember
        self._private = self._private and not self.remember
        self.retitle(self._titled())

    def _titled(self) -> str:
        return self._plain_title + (" (private)" if self._private else " (and as a lesson)" if self.remember else "")

    def _option(self, option: str, width: int) -> list[StyledLine]:
        number = next((f"{at} " for at, each in self._numbered.items() if each == option), "")
        return [[Segment(number, self.ui.styles.accent), Segment(one_line(option), self.ui.styles.text)]]

    def _send(self, text: str) -> None:
        self.attempt(lambda: self._submit(text, bool(self._private)))

    def _open_editor(self) -> None:
        try:
            self._field.load_text(clean(external.edit(self.app, self._field.text)).rstrip())
            self._field.move_cursor(self._field.document.end)
        except ThinkError as error:
            self.warn(str(error))


class LineDialog(Dialog):
    def __init__(self, title: str, about: str, text: str, submit: Callable[[str], object], verb: str = "save") -> None:
        super().__init__(title, about)
        self._verb = verb
        self._submit = submit
        self._field = Input(one_line(text), compact=True)
        self._field.cursor_blink = False

    def body(self) -> Iterable[Widget]:
        return [self._field]

    def on_mount(self) -> None:
        self.set_focus(self._field)

    def keys(self) -> Sequence[DialogKey]:
        return [
            DialogKey("enter", lambda: self.attempt(lambda: self._submit(self._field.value.strip())), self._verb),
            DialogKey("escape", self.close, "cancel"),
        ]
