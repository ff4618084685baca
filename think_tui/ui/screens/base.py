"""What every screen shares: it takes keys straight from the app, in the order that they were typed."""

from typing import cast

from textual.screen import Screen

from think_tui.ui.context import Context, ContextApp
from think_tui.ui.watcher import Changed
from think_tui.ui.widgets.painted import Bar

FAR = 10**9


class KeyedScreen(Screen[None], inherit_bindings=False):
    @property
    def ui(self) -> Context:
        return cast(ContextApp, self.app).ui

    def on_mount(self) -> None:
        self.ui.watcher.subscribe(self, self.changed)

    def changed(self, what: Changed) -> None:
        """Redraw the bars after a change. A live screen overrides this to draw what is new."""
        if self.is_active:
            for bar in self.query(Bar):
                bar.update()

    def take_key(self, key: str) -> bool:
        """Act on a key and return True, or leave it to the field that has the keyboard."""
        return False

    def close(self) -> None:
        if self.app.screen is self:
            self.app.pop_screen()


def distance(action: str | None, height: int) -> int:
    """How far an action moves in a pane of that height. 0 if it is no move."""
    half = max(1, height // 2)
    return {"down": 1, "up": -1, "page_down": half, "page_up": -half, "first": -FAR, "latest": FAR}.get(action or "", 0)
