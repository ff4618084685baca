"""The yardstick for the first paint: a Textual app that shows one word."""

from textual.app import App
from textual.widgets import Static


class Empty(App):
    def compose(self):
        yield Static("following")


if __name__ == "__main__":
    Empty().run()
