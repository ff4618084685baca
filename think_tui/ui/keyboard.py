"""Keeping fast typing in order.

Textual queues a key with the focused widget and runs its binding later. In a burst, the letters after `n` would
reach the tree as commands, and `enter` would overtake the end of the note.
"""

import asyncio
from typing import Any

from textual import events
from textual.app import App

from think_tui.ui.screens.base import KeyedScreen

_PATIENCE_SECONDS = 1


def name_of(event: events.Key) -> str:
    return event.character if event.is_printable and event.character and event.key != "space" else event.key


async def deliver(app: App[Any], screen: KeyedScreen, event: events.Key) -> bool:
    """Act on a key now. Returns False for plain typing, which goes to the field through its own queue."""
    if field := screen.focused:
        if event.is_printable:
            return False
        typed = asyncio.Event()
        if field.call_later(typed.set):
            await asyncio.wait([asyncio.create_task(typed.wait())], timeout=_PATIENCE_SECONDS)
    if not screen.take_key(name_of(event)) and (active := screen.active_bindings.get(event.key)):
        await app.run_action(active.binding.action, active.node)
    return True
