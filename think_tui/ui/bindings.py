"""Which key stands for which command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textual.keys import Keys

from think_tui.errors import ThinkError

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


@dataclass(frozen=True)
class KeyCommand:
    id: str
    keys: tuple[str, ...]
    group: str
    summary: str
    hint: str


class Bindings:
    """The default keys, with the user's in their place. A default key gives way to a binding of the user's.

    Textual's own keymap would let mistakes in the config pass in silence.
    """

    def __init__(self, commands: Mapping[str, KeyCommand], rebound: Mapping[str, Sequence[str]]) -> None:
        if unknown := [name for name in rebound if name not in commands]:
            raise ThinkError(f"config.toml: unknown action keys.{unknown[0]}; the actions are {', '.join(commands)}")
        self.commands = commands
        own = {name: tuple(_checked(name, key) for key in keys) for name, keys in rebound.items()}
        taken = {key for keys in own.values() for key in keys}
        self.keys = {name: tuple(key for key in each.keys if key not in taken) for name, each in commands.items()} | own
        self._actions: dict[str, str] = {}
        for name in (*(each for each in commands if each not in rebound), *rebound):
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
