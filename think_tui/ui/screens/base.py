"""What every screen shares: it takes keys straight from the app, in the order that they were typed."""

from typing import TYPE_CHECKING

from textual.screen import Screen

if TYPE_CHECKING:
    from think_tui.ui.app import ThinkApp

FAR = 10**9


class KeyedScreen(Screen[None], inherit_bindings=False):
    @property
    def ui(self) -> "ThinkApp":
        app: ThinkApp = self.app  # type: ignore[assignment]
        return app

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
