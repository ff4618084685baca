"""Keeping a fork in its own folder, although its history names the one that it came from."""

import os
import re
from collections.abc import Iterator

from think_tui.checks.shell import split
from think_tui.clients.hooks import ClientCall
from think_tui.snapshots.places import holds
from think_tui.store import forks
from think_tui.store.database import Database
from think_tui.store.forks import ForkOrigin
from think_tui.text.json import strings_in

# What may stand next to a path without being a part of its first or last name.
_STARTS, _ENDS = r"(?<![\w.~-])", r"(?![\w+@~-]|\.[\w-])"


def whereabouts(origin: ForkOrigin) -> str:
    """What the model is told of its move."""
    return (
        f"think-tui: This conversation was forked, and you now work in {origin.folder}. Earlier messages name "
        f"{origin.left[0]}, which belongs to another attempt: use the same paths under the new folder."
    )


def whereabouts_of(db: Database, conversation: str) -> str | None:
    origin = _standing(db, conversation)
    return whereabouts(origin) if origin else None


def misdirection(db: Database, conversation: str, call: ClientCall, directory: str | None) -> str | None:
    """The reason to refuse a call that names a folder which its fork has left. None if it names none."""
    origin = _standing(db, conversation)
    if origin is None or call.is_ours or call.asks_user or call.kind == "plan":
        return None
    new = origin.folder or ""
    # A client that has been started in the old folder again would else have every word refused.
    start = (
        directory
        if directory and not any(holds(each, directory) and not holds(new, directory) for each in origin.left)
        else new
    )
    here = os.path.join(start, call.directory or "").replace("\0", "")
    for text in _places_in(call, here):
        for old in origin.left:
            # The new folder may lie inside the old one.
            rest = re.sub(_pattern(new), " ", text) if len(new) > len(old) else text
            if re.search(_pattern(old), rest):
                return f"It names {old}, but this conversation is a fork that works in {new}. Use that path instead."
    return None


def _standing(db: Database, conversation: str) -> ForkOrigin | None:
    """The origin of a fork that has moved. Once its worktree is gone, the conversation may go on anywhere."""
    origin = forks.find(db, conversation)
    return origin if origin and origin.left and os.path.isdir(origin.folder or "") else None


def _places_in(call: ClientCall, here: str) -> Iterator[str]:
    """The texts in which a call may name a place. What an edit writes into a file is not among them."""
    texts = [*call.edits] or ([call.command] if call.command else list(strings_in(dict(call.arguments))))
    yield from (*texts, call.directory or "")
    if call.command and not call.edits:
        yield from _paths_in(call.command, here)
    else:
        yield from (_resolved(each, here) for each in texts if ".." in each.split("/"))
    if call.directory:
        yield os.path.normpath(here)


def _paths_in(command: str, here: str) -> Iterator[str]:
    """Each word of a shell command as a path, from the folder that it is run in."""
    folders = [here]
    for segment in split(command):
        folders = [*folders, *folders[-1:] * segment.depth][: segment.depth + 1]
        for word in (*segment.words[1:], *segment.outputs, *(each for each in segment.words[:1] if "/" in each)):
            yield _resolved(word.rpartition("=")[2] if word.startswith("-") else word, folders[-1])
        if segment.words[:1] in (["cd"], ["pushd"]) and len(segment.words) == 2:
            folders[-1] = _resolved(segment.words[1], folders[-1])


def _resolved(path: str, here: str) -> str:
    path = re.sub(r"^\$\{?PWD\b\}?", ".", re.sub(r"^\$\{?HOME\b\}?", "~", path.replace("\0", "")))
    return os.path.normpath(os.path.join(here, os.path.expanduser(path)))


def _pattern(folder: str) -> str:
    """A pattern for a folder's path, also as a shell spells it from the home folder."""
    spellings, home = [folder], os.path.join(os.path.expanduser("~"), "")
    if folder.startswith(home):
        spellings += (f"{each}/{folder.removeprefix(home)}" for each in ("~", "$HOME", "${HOME}"))
    return f"{_STARTS}(?:{'|'.join(map(re.escape, spellings))}){_ENDS}"
