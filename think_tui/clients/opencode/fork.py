"""Forking a conversation of opencode's, through its own `export` and `import`. We never write to its database."""

import json
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from think_tui.clients.forking import Forker, ForkStart, LogCopy, RecordPart, UnknownShape, as_line
from think_tui.clients.opencode import exports
from think_tui.clients.opencode.calls import is_under_way
from think_tui.clients.records import nested
from think_tui.errors import ThinkError
from think_tui.text.display import shorten
from think_tui.text.json import Json

_SECONDS = 120
# An id's start orders it in time, and so many characters at its end are random.
_RANDOM_CHARS = 14
_NOT_COPIED = ("parentID", "revert", "share", "workspaceID", "fork")


class OpencodeForker(Forker):
    """Its first record is the session's own, under `session`. Each of the others is a message with its parts."""

    # The words before `export` and `import`.
    command_group: tuple[str, ...] = ()

    def source(self, conversation: str, logs: Sequence[str]) -> Callable[[], Iterator[Json]]:
        if not conversation.startswith("ses_"):
            raise UnknownShape("its id is not one of opencode's")
        try:
            export = json.loads(_opencode(*self.command_group, "export", conversation))
        except (ValueError, RecursionError):
            export = None
        if nested(export, "info", "id") != conversation or not isinstance(export.get("messages"), list):
            raise UnknownShape("`opencode export` gave something else than it")
        if not all(records := exports.records_of(export)):
            raise UnknownShape("a message in `opencode export` has no id")
        return lambda: iter(records)

    def part(self, record: Json) -> RecordPart:
        if record.get("role") != "assistant":
            return RecordPart("prompt" if record.get("role") == "user" else "closing")
        is_open = any(map(is_under_way, record["parts"])) or not nested(record, "time", "completed")
        return RecordPart("model", record["id"], [record["id"]] * is_open)

    def new_id(self, old: str) -> str:
        return _with_new_tail(old, os.urandom(_RANDOM_CHARS // 2).hex())

    def ids_in(self, message: Json) -> list[str]:
        return [each["id"] for each in (message, *message["parts"])]

    def moved(self, copy: LogCopy) -> dict[str, Any]:
        """The fields of the session that say where it runs."""
        return {"directory": copy.directory}

    def install(self, records: Iterable[Json], copy: LogCopy) -> Callable[[], object]:
        head, *kept = records
        # An id that stayed would move the original's row to the copy.
        ids = sorted(each for message in kept for each in self.ids_in(message))
        tail = os.urandom(3).hex()
        names = {old: _with_new_tail(old, f"{tail}{at:08x}") for at, old in enumerate(ids)} | {copy.old: copy.new}
        info = {key: each for key, each in head["session"].items() if key not in _NOT_COPIED}
        export = _renamed({"info": info | self.moved(copy), "messages": [each["exported"] for each in kept]}, names)

        def remove() -> None:
            with suppress(ThinkError):
                _opencode("session", "delete", copy.new)

        with TemporaryDirectory() as folder:
            with open(file := os.path.join(folder, "fork.json"), "wb") as opened:
                opened.write(as_line(export))
            try:
                if copy.new.encode() not in _opencode(*self.command_group, "import", file, directory=copy.directory):
                    raise ThinkError("`opencode import` did not take the copy of the conversation.")
            except BaseException:
                remove()
                raise
        return remove

    def arguments(self, copy: LogCopy, start: ForkStart) -> list[str]:
        if start.is_headless:
            return ["run", "-s", copy.new, start.text, *start.arguments]
        # Its full interface ignores a prompt when it takes up a session.
        prompted = ["--mini", "-s", copy.new, "--prompt", start.text]
        return [*(prompted if start.text else ["-s", copy.new]), *start.arguments]


def _with_new_tail(name: str, tail: str) -> str:
    return name[: max(len(name) - _RANDOM_CHARS, 4)] + tail


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [_renamed(each, names) for each in value]
    return names.get(value, value) if isinstance(value, str) else value


def _opencode(*words: str, directory: str | None = None) -> bytes:
    """Run the client, and return what it prints. That goes to a file, as it ends before a pipe has taken it all."""
    environment = os.environ | ({"PWD": directory} if directory else {})
    name = " ".join(["opencode", *words[:-1]])
    with TemporaryFile() as output:
        try:
            ran = subprocess.run(
                ["opencode", *words],
                cwd=directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise ThinkError(f"`{name}` did not end in {_SECONDS} seconds.") from None
        if ran.returncode:
            raise ThinkError(f"`{name}` failed: {shorten(ran.stderr.decode(errors='replace')[-600:], 300)}")
        output.seek(0)
        return output.read()
