"""The real app under Textual's pilot."""

from contextlib import asynccontextmanager
from dataclasses import replace

from textual import events

from think_tui.config.http_address import HttpState
from think_tui.config.settings import Settings
from think_tui.ui.app import ThinkApp

NARROW, WIDE = (80, 24), (132, 36)
KEY_NAMES = {" ": "space"}


class Screen:
    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot

    async def settle(self):
        """Draw whatever the store holds by now."""
        await self.pilot.pause()
        while self.app.ui.watcher.catch_up() or not self.app.ui.watcher.is_watching:
            await self.pilot.pause()
        while getattr(self.app.screen, "is_busy", False):
            await self.pilot.pause(0.01)
        self.app.main.update_detail()
        await self.pilot.pause()

    async def press(self, *keys):
        """All at once, as a fast typist or a paste would."""
        for key in keys:
            self.app.post_message(events.Key(KEY_NAMES.get(key, key), key if len(key) == 1 else None))
        await self.pilot.pause()
        await self.settle()

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    @property
    def at(self):
        """The number of the thought under the cursor."""
        return self.app.view.thought.number

    def place_of(self, words):
        return next((line.index(words), y) for y, line in enumerate(self.text.split("\n")) if words in line)

    def snapshot(self):
        """The text, then a letter for the style of each cell, then what each letter stands for."""
        letters, rows = {}, []
        for strip in self.strips:
            marks = (letters.setdefault(str(each.style), chr(65 + len(letters))) * each.cell_length for each in strip)
            rows.append("".join(marks))
        return "\n".join([self.text, "", *rows, "", *(f"{letter} {style}" for style, letter in letters.items()), ""])


@asynccontextmanager
async def watching(home, size=NARROW, settings=None, follow=False):
    app = ThinkApp(home, replace(settings or Settings(), follow=follow), follow)
    app.serving = lambda: HttpState(7331, None)
    try:
        async with app.run_test(size=size) as pilot:
            screen = Screen(app, pilot)
            await screen.settle()
            yield screen
    finally:
        app.release()
