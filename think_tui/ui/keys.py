"""The one table of actions. The key bindings, the footer, help, the palette and the docs are all made from it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from textual.keys import Keys

from think_tui.errors import ThinkError


class Command(NamedTuple):
    id: str
    keys: tuple[str, ...]
    group: str
    summary: str
    hint: str


def _group(group: str, *entries: tuple[str, str, str, str]) -> list[Command]:
    return [Command(name, tuple(keys.split()), group, summary, hint) for name, keys, summary, hint in entries]


ACTIONS: dict[str, Command] = {
    action.id: action
    for action in (
        *_group(
            "Move",
            ("down", "j down", "Next row, or scroll down", "move"),
            ("up", "k up", "Previous row, or scroll up", "up"),
            ("page_down", "ctrl+d pagedown", "Half a page down", "page"),
            ("page_up", "ctrl+u pageup", "Half a page up", "page up"),
            ("first", "g home", "First row", "first"),
            ("latest", "G end", "Latest thought, and follow again", "follow"),
        ),
        *_group(
            "Fold",
            ("fold", "h left", "Fold this branch or these tool calls", "fold"),
            ("unfold", "l right", "Unfold", "unfold"),
            ("toggle", "space", "Fold or unfold", "fold"),
            ("fold_all", "z", "Fold or unfold every branch", "fold all"),
        ),
        *_group(
            "Jump",
            ("next_branch", "]", "Next branch", "branch"),
            ("previous_branch", "[", "Previous branch", "branch"),
            ("revision", "r", "Between a revision and its original", "revision"),
            ("winning", "w", "Show only the winning path", "winning path"),
            ("search", "/", "Search all sessions", "find"),
            ("attention", "!", "Go to a session that needs you", "go there"),
        ),
        *_group(
            "Read",
            ("open", "enter", "Full text, or the linked session", "open"),
            ("back", "escape", "Back to the live tree", "back"),
            ("next_pane", "tab", "Next pane", "pane"),
            ("summary", "S", "Summary: stages, timeline, tags, branches", "summary"),
            ("compare", "c", "Compare two branches side by side", "compare"),
            ("playback", "P", "Playback: see the tree as it stood", "playback"),
            ("step_back", ",", "One event back in playback", "back"),
        ),
        *_group(
            "Steer",
            ("note", "n", "Write a note on this thought", "note"),
            ("edit_note", "N", "Edit a note that has not been sent", "edit"),
            ("withdraw", "u", "Withdraw a note or veto that has not been sent", "withdraw"),
            ("veto", "x", "Veto this thought and what follows it", "veto"),
            ("answer", "a", "Answer the model's question", "answer"),
            ("pause", "p", "Pause or resume the agent", "pause"),
            ("step", ".", "Step: release one reply, or one event on in playback", "step"),
            ("review", "v", "Review: hold the agent at its final thought", "review"),
        ),
        *_group(
            "Output",
            ("export", "e", "Export the session to a file", "export"),
            ("copy", "y", "Copy this thought", "copy"),
            ("copy_branch", "Y", "Copy this branch", "copy branch"),
            ("copy_session", "ctrl+y", "Copy the session, or just the winning path when that is shown", "copy all"),
            ("copy_address", "U", "Copy the HTTP address, with its token", "copy address"),
            ("editor", "o", "Read this thought in $EDITOR", "editor"),
        ),
        *_group(
            "Sessions",
            ("sessions", "s", "List and filter sessions", "sessions"),
            ("older_session", "}", "Older session", "older"),
            ("newer_session", "{", "Newer session", "newer"),
            ("rename", "R", "Rename the session", "rename"),
            ("delete", "D", "Delete the session", "delete"),
            ("follow_transcripts", "f", "Follow this project's agent conversations, or stop", "follow transcripts"),
        ),
        *_group(
            "App",
            ("help", "?", "Help", "help"),
            ("palette", "ctrl+p :", "Command palette", "commands"),
            ("theme", "T", "Switch between the dark and light themes", "theme"),
            ("quit", "q", "Quit", "quit"),
        ),
    )
}
ALWAYS_QUITS = "ctrl+c"
_NAMED_KEYS = {key.value for key in Keys if not key.value.startswith("<")} | {"space"}
_SAME_KEY = {
    " ": "space",
    "esc": "escape",
    "return": "enter",
    "ctrl+m": "enter",
    "ctrl+i": "tab",
    "ctrl+h": "backspace",
}


class Keymap:
    """The default keys, with the user's in their place. Textual's own keymap would let mistakes pass in silence."""

    def __init__(self, rebound: Mapping[str, Sequence[str]]) -> None:
        if unknown := [name for name in rebound if name not in ACTIONS]:
            raise ThinkError(f"config.toml: unknown action keys.{unknown[0]}; the actions are {', '.join(ACTIONS)}")
        self.keys = {name: action.keys for name, action in ACTIONS.items()}
        self.keys |= {name: tuple(_checked(name, key) for key in keys) for name, keys in rebound.items()}
        self._actions: dict[str, str] = {}
        for name in (*(each for each in ACTIONS if each not in rebound), *rebound):
            for key in self.keys[name]:
                if (other := self._actions.setdefault(key, name)) != name:
                    raise ThinkError(
                        f"config.toml: keys.{name} takes {key!r}, which keys.{other} has. Give that one another key."
                    )

    def action(self, key: str) -> str | None:
        return self._actions.get(key)

    def label(self, action: str) -> str:
        return self.keys[action][0].replace("escape", "esc") if self.keys[action] else ""


def _checked(action: str, key: str) -> str:
    name = key if len(key) == 1 else key.strip().lower()
    name = _SAME_KEY.get(name, name)
    if name == ALWAYS_QUITS:
        raise ThinkError(f"config.toml: keys.{action} cannot take {ALWAYS_QUITS}, which always quits")
    if not (name in _NAMED_KEYS or (len(name) == 1 and name.isprintable())):
        raise ThinkError(
            f"config.toml: keys.{action}: {key!r} is not a key. Give one character, or a name such as ctrl+k or f2."
        )
    return name
