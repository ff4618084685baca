"""What `doctor` hands a client, to ask whether it would run what `setup` installed."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple


def arguments_of(hook: Mapping[str, Any]) -> list[str]:
    return [str(each) for each in hook["args"]] if isinstance(hook.get("args"), list) else []


class InstalledHook(NamedTuple):
    """One of our hooks in a client's settings.

    `at` is its group's position among the event's groups, and `place` is its own position in that group.
    """

    event: str
    at: int
    place: int
    group: Mapping[str, Any]

    @property
    def hook(self) -> Mapping[str, Any]:
        return dict(self.group["hooks"][self.place])

    @property
    def command(self) -> str:
        return str(self.hook["command"])

    @property
    def arguments(self) -> list[str]:
        """The words after `command`, where that is a program to be run with no shell."""
        return arguments_of(self.hook)

    @property
    def is_alone(self) -> bool:
        return len(self.group["hooks"]) == 1


class ClientEnvironment(NamedTuple):
    """The directory in which the client would start, and a way to read its settings.

    `read` parses a settings file, and gives nothing for one that is absent.
    """

    directory: Path
    read: Callable[[Path], Mapping[str, Any]]

    def value(self, file: Path, *keys: str) -> Any:
        found: Any = self.read(file)
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def deciding(self, files: Iterable[Path], *keys: str) -> tuple[Any, Path | None]:
        """A setting's value in the first of these files that has it, and that file."""
        found = ((self.value(file, *keys), file) for file in files)
        return next((each for each in found if each[0] is not None), (None, None))
