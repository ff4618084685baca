"""Exporting, copying and the editor."""

import asyncio
from contextlib import closing, suppress

from think_tui.config import http_address
from think_tui.errors import ThinkError
from think_tui.export.choices import Choices
from think_tui.session.activity import ToolCall
from think_tui.session.captions import describe
from think_tui.session.records import Branch, Remark
from think_tui.session.turns import Struggle
from think_tui.ui.context import Context
from think_tui.ui.state.items import ForkLink, Lookups, steps_in

_ROWS_AT_ONCE = 500
_COPYING = "copying"


def export(ui: Context) -> None:
    from think_tui.ui.screens.export import ExportDialog
    from think_tui.ui.state.export_form import ExportForm

    ui.show(ExportDialog(ExportForm(ui.session, ui.navigation), ui.repository.home))


def _branch_text(ui: Context, branch: Branch) -> str:
    from think_tui.export import markdown

    return "\n\n".join(markdown.thought_sections(ui.owner, map(ui.owner.thoughts.__getitem__, branch.thoughts)))


def _text_at_cursor(ui: Context) -> str:
    from think_tui.export import markdown
    from think_tui.export.cards import DocumentCards

    if (row := ui.navigation.row) is None:
        raise ThinkError("There is no thought here.")
    if isinstance(row.item, ForkLink):
        return row.item.listing.title
    if isinstance(row.item, Lookups | Struggle):
        return "\n".join(each.subject for each in steps_in(row.item))
    if isinstance(row.item, ToolCall) and (step := ui.owner.story.steps.get(row.item.id)) and step.subject:
        return step.subject
    if isinstance(row.item, Remark):
        return describe(row.item).text
    if isinstance(row.item, Branch):
        return _branch_text(ui, row.item)
    if row.item.kind != "card":
        return row.item.text
    # No cards are given, so a card is copied as the version on screen and not as its last version.
    return "\n\n".join(markdown.thought_sections(ui.owner, [row.item], DocumentCards(ui.owner, ())))


def _copy(ui: Context, text: str, what: str) -> None:
    from think_tui.ui import external

    ui.app.workers.cancel_group(ui.app, _COPYING)
    external.copy(ui.app, text)
    ui.flash(f"Copied {what} ({len(text):,} characters).")


def copy(ui: Context) -> None:
    """Copy the row unmasked, as people copy a command to run it. On a branch's row, copy the whole branch."""
    if (row := ui.navigation.row) and isinstance(row.item, Branch):
        copy_branch(ui)
    else:
        _copy(ui, _text_at_cursor(ui), "this row")


def _copy_document(ui: Context, session_id: str, choices: Choices, what: str) -> None:
    from think_tui.ui import external
    from think_tui.ui.state.export_drafts import Draft, Drafter, draft_of
    from think_tui.ui.state.export_form import ExportRequest

    def deliver(draft: Draft) -> None:
        external.copy(ui.app, draft.text)
        ui.flash(f"Copied {what} ({draft.receipt}).")

    async def deliver_later() -> None:
        with closing(Drafter(ui.repository.home)) as drafter:
            coming = drafter.draft(ExportRequest(session_id, choices))
            with suppress(ThinkError):
                await asyncio.wrap_future(coming)
        ui.attempt(lambda: deliver(coming.result()))

    ui.app.workers.cancel_group(ui.app, _COPYING)
    if len((session := ui.repository.require(session_id)).arrivals) <= _ROWS_AT_ONCE:
        deliver(draft_of(ui.repository, session, choices))
    else:
        ui.flash(f"Preparing to copy {what}…")
        ui.app.run_worker(deliver_later(), group=_COPYING)


def copy_branch(ui: Context) -> None:
    from think_tui.ui.state.export_form import branch_at_cursor

    if (part := branch_at_cursor(ui.navigation)) is None:
        raise ThinkError("There is no thought here.")
    _copy_document(ui, part.session, Choices(scope="branch", at=part.at, with_graph=False), part.told)


def copy_session(ui: Context) -> None:
    winning = ui.navigation.is_winning_only
    _copy_document(ui, ui.session.id, Choices(winning=winning), "the winning path" if winning else "the session")


def copy_address(ui: Context) -> None:
    if (serving := ui.serving()) is None or serving.fault:
        raise ThinkError(serving.fault if serving else "Nothing is served over HTTP.")
    _copy(ui, http_address.full_url(ui.repository.home, serving.port), "the address, with its token")


def editor(ui: Context) -> None:
    from think_tui.ui import external

    external.edit(ui.app, _text_at_cursor(ui))
