"""Searching all sessions."""

from think_tui.ui.context import Context

# The dialog tries again later, where waiting for the store's lock would hold up the keys.
_PATIENCE_SECONDS = 0.03


def search(ui: Context) -> None:
    from think_tui.clients.registry import client_names
    from think_tui.search.finder import Finder
    from think_tui.ui.screens.search import Search

    ui.finder = ui.finder or Finder(ui.repository.home, client_names(), _PATIENCE_SECONDS)
    ui.finder.meaning = ui.meaning.index()
    ui.show(Search(ui.finder))
