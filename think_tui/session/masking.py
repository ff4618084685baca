"""Events as they may be passed on: without secrets, what the person keeps private, or the name of their home folder."""

import re
from dataclasses import replace
from typing import Any

from think_tui.session import codec
from think_tui.session.events import Event, NoteEdited, NoteWithdrawn
from think_tui.session.marks import Marked
from think_tui.session.records import DeadEnd, Note, Thought
from think_tui.text.secrets import CUT, mask, masked


def without_secrets(event: Event) -> Event:
    """Return the event with its secrets masked, or the same object if it has none."""
    kind, data = codec.encode(event, 0.0)
    safe = masked(data)
    if isinstance(event, DeadEnd) and event.ideas:
        safe["ideas"] = list(map(_masked_start, event.ideas))
    if isinstance(event, Thought) and event.card_id:
        safe["card_id"] = _masked_start(event.card_id)
    return event if safe == data else codec.decode(0, kind, 0.0, safe).event or event


def _masked_start(text: str) -> str:
    """Mask a text that may have been cut off inside a secret, with no ellipsis to show it."""
    return mask(text + CUT)[0].removesuffix(CUT)


def without_home(event: Event, home: re.Pattern[str]) -> Event:
    """The event with `~` for each match of `home`, or the event itself if it has none."""
    kind, data = codec.encode(event, 0.0)
    shortened = _with_tilde(data, home)
    return event if shortened is data else codec.decode(0, kind, 0.0, shortened).event or event


def _with_tilde(value: Any, home: re.Pattern[str]) -> Any:
    """Return the value with `~` for each match of `home`, or the same object if there is none."""
    if isinstance(value, str):
        return home.sub("~", value) if "/" in value or "\\" in value or "%" in value else value
    if not isinstance(value, dict | list | tuple):
        return value
    items = [each for pair in value.items() for each in pair] if isinstance(value, dict) else value
    changed = [_with_tilde(each, home) for each in items]
    if all(new is old for new, old in zip(changed, items, strict=True)):
        return value
    return dict(zip(changed[::2], changed[1::2], strict=True)) if isinstance(value, dict) else changed


def without_private(event: Event) -> Event | None:
    """Return None for a mark, and a private note as withdrawn. That keeps its id, as the person may yet send it."""
    match event:
        case Marked():
            return None
        case Note(state="private"):
            return replace(event, text="", state="withdrawn")
        case NoteEdited(state="private"):
            return NoteWithdrawn(event.id)
    return event
