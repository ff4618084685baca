"""Help, the palette, the theme and quitting."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rich.segment import Segment

from think_tui.session.marks import MARK_GLYPHS
from think_tui.store.session_list import Listing
from think_tui.ui.actions.sessions import matching_sessions
from think_tui.ui.bindings import KeyCommand
from think_tui.ui.context import Context
from think_tui.ui.render import bars
from think_tui.ui.render.lines import StyledLine, spread

_GLYPHS = (
    ("∙ ↻ ◉", "A thought, a revision, a final thought"),
    ("» ✗", "On the winning path; a dead end"),
    ("▰▰▰▱▱", "Confidence, from 1 to 10"),
    ("✎ ! ?", "Your note; a nudge from the coach; a critique or question"),
    ("▪", "A card: a decision, a debate, a map"),
    ("› ≈ « ⚙", "A prompt; native reasoning; what the model said; a tool call"),
    ("┊ ± $ ≡ →", "Reads and searches; an edit; a command; the plan; a subagent"),
    ("✓ ✗ ?", "A check that passed, failed, or left it unclear"),
    ("◆", "The call that a bisect found to have broken a check"),
    ("⊘ ‖ ↻", "A call that you refused; one that is held; a self-correction"),
    ("■ ┄ ↶", "An interruption; a compaction; a rewind"),
    (" ".join(MARK_GLYPHS.values()), f"Your marks: {', '.join(MARK_GLYPHS)}"),
    ("▸ ▾ ▎", "Folded; open; new since you last looked"),
)
_LEGEND = [KeyCommand("", (glyphs,), "Legend", meaning, "") for glyphs, meaning in _GLYPHS]
_FIRST_TEN = (
    *("down", "open", "summary", "changes", "previous_event"),
    *("search", "sessions", "note", "pause", "export"),
)
_CLOSE_ENOUGH = 82


def _keys(ui: Context, action: KeyCommand) -> tuple[str, ...]:
    return ui.keymap.keys.get(action.id, action.keys)


def _matching(ui: Context, actions: Sequence[KeyCommand], query: str) -> list[KeyCommand]:
    from rapidfuzz import fuzz

    def label(action: KeyCommand) -> str:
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


def _draw(ui: Context, entry: KeyCommand | Listing, width: int) -> list[StyledLine]:
    styles = ui.styles
    if isinstance(entry, Listing):
        title = bars.session_entry(entry, ui.overview, styles, time.time(), width - 26)[0]
        return [spread([Segment(" " * 16), *title], [Segment("Session ", styles.muted)], width)]
    keys = Segment(f"{' '.join(_keys(ui, entry)):<15} ", styles.accent)
    return [spread([keys, Segment(entry.summary, styles.text)], [Segment(f"{entry.group} ", styles.muted)], width)]


def _run(ui: Context, entry: KeyCommand | Listing) -> None:
    if isinstance(entry, Listing):
        # This closes the board, as the list of sessions would.
        ui.intercept("sessions")
        ui.navigation.open(entry.id)
    elif entry.id:
        ui.perform(entry.id)


def _pick(
    ui: Context, title: str, placeholder: str, verb: str, find: Callable[[str], Sequence[KeyCommand | Listing]]
) -> None:
    from think_tui.ui.screens.picker import Picker

    ui.show(Picker(title, placeholder, find, partial(_draw, ui), partial(_run, ui), verb=verb))


def help(ui: Context) -> None:
    commands = ui.keymap.commands
    first = [replace(commands[each], group="Start here") for each in _FIRST_TEN]

    def find(query: str) -> list[KeyCommand]:
        found = _matching(ui, [*commands.values(), *_LEGEND], query)
        return found if query else [*first, *found]

    _pick(ui, "Help", "Search keys and glyphs", "do it", find)


def palette(ui: Context) -> None:
    def find(query: str) -> list[KeyCommand | Listing]:
        return [
            *_matching(ui, list(ui.keymap.commands.values()), query),
            *matching_sessions(ui, query, in_thoughts=False),
        ]

    _pick(ui, "Commands", "An action or a session", "run", find)


def theme(ui: Context) -> None:
    ui.use_theme("light" if ui.styles.is_dark else "dark")


def quit(ui: Context) -> None:
    ui.app.exit()
