"""Help, the palette, the theme and quitting."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rapidfuzz import fuzz
from rich.segment import Segment

from think_tui.store.session_list import Listing
from think_tui.ui.actions.sessions import matching_sessions
from think_tui.ui.keys import ACTIONS, Command
from think_tui.ui.render import bars
from think_tui.ui.render.lines import Line, spread
from think_tui.ui.screens.picker import Picker

if TYPE_CHECKING:
    from think_tui.ui.app import ThinkApp

_GLYPHS = (
    ("∙ ↻ ◉", "A thought, a revision, a final thought"),
    ("» ✗", "On the winning path; a dead end"),
    ("▰▰▰▱▱", "Confidence, from 1 to 10"),
    ("✎ ! ?", "Your note; a nudge from the coach; a critique or question"),
    ("▪", "A card: a decision, a debate, a map"),
    ("› ≈ « ⚙", "A prompt; native reasoning; what the model said; a tool call"),
)
_LEGEND = [Command("", (glyphs,), "Legend", meaning, "") for glyphs, meaning in _GLYPHS]
_CLOSE_ENOUGH = 82


def _keys(ui: "ThinkApp", action: Command) -> tuple[str, ...]:
    return ui.keymap.keys.get(action.id, action.keys)


def _matching(ui: "ThinkApp", actions: Sequence[Command], query: str) -> list[Command]:
    def label(action: Command) -> str:
        return f"{action.summary} {action.group} {action.id.replace('_', ' ')}".lower()

    wanted = query.lower()
    found = [
        each for each in actions if query in _keys(ui, each) or all(word in label(each) for word in wanted.split())
    ]
    found = found or [each for each in actions if fuzz.partial_ratio(wanted, label(each)) >= _CLOSE_ENOUGH]
    if not query:
        return found
    return sorted(
        found, key=lambda each: (query not in _keys(ui, each), each.id != wanted, not label(each).startswith(wanted))
    )


def _draw(ui: "ThinkApp", entry: Command | Listing, width: int) -> list[Line]:
    look = ui.look
    if isinstance(entry, Listing):
        title = bars.session_entry(entry, ui.feed, look, time.time(), width - 26)[0]
        return [spread([Segment(" " * 16), *title], [Segment("Session ", look.muted)], width)]
    keys = Segment(f"{' '.join(_keys(ui, entry)):<15} ", look.accent)
    return [spread([keys, Segment(entry.summary, look.text)], [Segment(f"{entry.group} ", look.muted)], width)]


def _run(ui: "ThinkApp", entry: Command | Listing) -> None:
    if isinstance(entry, Listing):
        ui.view.open(entry.id)
    elif entry.id:
        ui.perform(entry.id)


def _pick(
    ui: "ThinkApp", title: str, placeholder: str, verb: str, find: Callable[[str], Sequence[Command | Listing]]
) -> None:
    ui.show(Picker(title, placeholder, find, partial(_draw, ui), partial(_run, ui), verb=verb))


def help(ui: "ThinkApp") -> None:
    _pick(ui, "Help", "Search keys and glyphs", "do it", partial(_matching, ui, [*ACTIONS.values(), *_LEGEND]))


def palette(ui: "ThinkApp") -> None:
    def find(query: str) -> list[Command | Listing]:
        return [*_matching(ui, list(ACTIONS.values()), query), *matching_sessions(ui, query, in_thoughts=False)]

    _pick(ui, "Commands", "An action or a session", "run", find)


def theme(ui: "ThinkApp") -> None:
    ui.use_theme("light" if ui.look.is_dark else "dark")


def quit(ui: "ThinkApp") -> None:
    ui.exit()
