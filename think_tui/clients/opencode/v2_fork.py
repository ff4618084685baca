"""Forking a conversation of opencode 2's."""

from typing import Any

from think_tui.clients.forking import ForkStart, LogCopy
from think_tui.clients.opencode.fork import OpencodeForker
from think_tui.text.json import Json


class Version2Forker(OpencodeForker):
    command_group = ("session",)

    def ids_in(self, message: Json) -> list[str]:
        return [message["id"]]

    def moved(self, copy: LogCopy) -> dict[str, Any]:
        return {"location": {"directory": copy.directory}}

    def arguments(self, copy: LogCopy, start: ForkStart) -> list[str]:
        if start.is_headless:
            return super().arguments(copy, start)
        return ["-s", copy.new, *["--prompt", start.text] * bool(start.text), *start.arguments]
