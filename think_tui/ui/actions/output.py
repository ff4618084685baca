"""Exporting, copying and the editor."""

from pathlib import Path
from typing import TYPE_CHECKING

from think_tui.config import http_address
from think_tui.errors import ThinkError
from think_tui.export import formats, markdown
from think_tui.session.captions import remark_label
from think_tui.session.records import Branch, Note, Remark
from think_tui.ui import clipboard
from think_tui.ui import editor as external
from think_tui.ui.screens.writing import ExportDialog

if TYPE_CHECKING:
    from think_tui.ui.app import ThinkApp


def export(ui: "ThinkApp") -> None:
    session, winning = ui.session, ui.view.is_winning_only

    def save(path: Path) -> None:
        formats.save(path, formats.render(ui.library.require(session.id), formats.form_of(path), winning))
        ui.main.flash(f"Wrote {path}")

    stem = formats.suggested_name(session) + ("-winning" if winning else "")
    has_private = not winning and any(each.state == "private" for each in session.all(Note))
    caution = "Your private notes will be in the file." if has_private else ""
    ui.show(ExportDialog("Export the winning path" if winning else "Export the session", stem, save, caution))


def _branch_text(ui: "ThinkApp", branch: Branch) -> str:
    return "\n\n".join(markdown.passages(ui.session, map(ui.session.thoughts.__getitem__, branch.thoughts)))


def _text_at_cursor(ui: "ThinkApp") -> str:
    if (row := ui.view.row) is None:
        raise ThinkError("There is no thought here.")
    if isinstance(row.item, Remark):
        return remark_label(row.item)[1]
    if isinstance(row.item, Branch):
        return _branch_text(ui, row.item)
    return "\n\n".join(markdown.passages(ui.session, [row.item])) if row.item.kind == "card" else row.item.text


def _copy(ui: "ThinkApp", text: str, what: str) -> None:
    clipboard.copy(ui, text)
    ui.main.flash(f"Copied {what} ({len(text):,} characters).")


def copy(ui: "ThinkApp") -> None:
    _copy(ui, _text_at_cursor(ui), "this row")


def copy_branch(ui: "ThinkApp") -> None:
    name = ui.view.thought.branch if ui.view.thought else None
    _copy(ui, _branch_text(ui, ui.session.branches[name]), "the main line" if name is None else f"branch {name}")


def copy_session(ui: "ThinkApp") -> None:
    winning = ui.view.is_winning_only
    text = formats.render(ui.library.require(ui.session.id), "markdown", winning)
    _copy(ui, text, "the winning path" if winning else "the session")


def copy_address(ui: "ThinkApp") -> None:
    if (serving := ui.serving()) is None or serving.fault:
        raise ThinkError(serving.fault if serving else "Nothing is served over HTTP.")
    _copy(ui, http_address.full_url(ui.library.home, serving.port), "the address, with its token")


def editor(ui: "ThinkApp") -> None:
    external.edit(ui, _text_at_cursor(ui))
