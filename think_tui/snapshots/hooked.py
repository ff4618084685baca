"""The snapshots that one hook event calls for."""

import os
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from think_tui import system
from think_tui.clients.hooks import HookEvent
from think_tui.config.project import place_of
from think_tui.snapshots import places
from think_tui.snapshots.places import SnapshotPlace

if TYPE_CHECKING:
    from think_tui.snapshots.journal import Snapshot, SnapshotMoment

Taken = list[tuple[SnapshotPlace, "Snapshot"]]
# The default of `max_mb`, for a hook that loads no settings.
_USUAL_CAP = 2000e6
_MOST_EDITS = 500


def take_snapshots(home: Path, event: HookEvent, watches: Callable[[], Sequence[int]]) -> "Taken":
    """Take a snapshot of each work tree that the event concerns. `watches` gives the breakpoints to note in it."""
    known = places.worktrees_with_snapshots(home, event.conversation)
    if not ((worktrees := _worktrees(event, known)) and (cap := cap_in_bytes(home))):
        return []
    if not known and not _has_git():
        return []
    from think_tui.snapshots.recording import record

    taken, watched, needs_the_tree = [], watches(), event.moment in ("prompt", "before_call")
    for worktree in worktrees:
        if worktree not in known:
            places.note_worktree(home, event.conversation, worktree)
        place = places.place_for(home, worktree)
        taken.append((place, record(home, place, _wanted(event, worktree, watched), cap, needs_the_tree)))
    return taken


def _has_git() -> bool:
    import shutil

    return shutil.which("git") is not None


def cap_in_bytes(home: Path) -> float:
    """How much disk the snapshots may use, or 0 if they are off. Raises if a config that names them is faulty."""
    try:
        # Loading the settings takes as long as a snapshot, so it is spared where they cannot matter.
        if b"snapshots" not in (home / "config.toml").read_bytes().replace(b"\0", b""):
            return _USUAL_CAP
    except FileNotFoundError:
        return _USUAL_CAP
    from think_tui.config.loading import load_settings

    settings = load_settings(home).snapshots
    return settings.max_mb * 1e6 if settings.enabled else 0


def mark_of(command: str | None, tool: str, is_edit: bool) -> str:
    """What stands for a call in the journal. The hook and the client's log give the same one."""
    if is_edit:
        return "edit"
    return f"shell {zlib.crc32(command.strip().encode(errors='replace')):x}" if command else f"tool {tool[:100]}"


def _files_of(event: HookEvent) -> list[str]:
    call = event.call
    edits = call.edits[:_MOST_EDITS] if call else ()
    return [system.real_path(os.path.join(event.directory or "", each.replace("\0", ""))) for each in edits]


def _worktrees(event: HookEvent, known: list[str]) -> list[str]:
    """The conversation's first work tree, the one that it is in, and others of those projects that its call names."""
    directory = (event.directory or "").replace("\0", "")
    here = places.worktree_at(directory, known) if os.path.isdir(directory) else None
    found = [each for each in (*known[:1], here) if each and os.path.isdir(each)]
    named = [os.path.dirname(each) for each in _files_of(event)]
    if event.call and event.call.directory:
        named.append(os.path.join(directory, event.call.directory.replace("\0", "")))
    others = {each for folder in set(named) if (each := places.worktree_at(folder, found)) and each not in found}
    projects = {place_of(each).project for each in found} if others else set()
    return list(dict.fromkeys([*found, *sorted(each for each in others if place_of(each).project in projects)]))


def _wanted(event: HookEvent, worktree: str, watches: Sequence[int]) -> "Snapshot":
    from think_tui.snapshots.journal import Snapshot

    call, wanted = event.call, Snapshot(conversation=event.conversation, agent=event.agent or "", moment="boundary")
    if call is None or event.moment not in ("before_call", "after_call"):
        return wanted.with_notes(is_start=event.moment == "start" and not event.has_forgotten)
    moment: SnapshotMoment = "before" if event.moment == "before_call" else "after"
    inside = (each for each in _files_of(event) if places.holds(worktree, each))
    edits = [os.path.relpath(each, worktree).replace(os.sep, "/") for each in inside]
    mark = mark_of(call.command, call.tool, call.kind == "edit")
    return wanted._replace(moment=moment, call=(call.id or "")[:300], mark=mark).with_notes(
        edits=edits, watches=watches
    )
