"""Patches in the `apply_patch` format, and Codex's reports of changed files, as edits."""

import posixpath
import re
from typing import Any

from think_tui.clients.records import string
from think_tui.clients.tools import Edit
from think_tui.text.diff_notes import ADDED, DELETED, MOVED_TO

# It matches only at a line's start. A pattern that opens with a literal is searched for far faster than one with `^`.
_FILE = re.compile(r"\*\*\* (?<![^\n]\*\*\* )(Add|Update|Delete) File: (.+)\n?")


def in_patch(patch: str, directory: str) -> list[Edit]:
    """The edits that a patch asks for. A patch gives neither line numbers nor the text of a deleted file."""
    pieces = _FILE.split(patch.partition("\n*** End Patch")[0])
    edits = []
    for verb, name, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        path = _within(directory, name)
        lines = body.removesuffix("\n").split("\n") if body else []
        if lines and lines[0].startswith("*** Move to: "):
            source, path = path, _within(directory, lines[0].removeprefix("*** Move to: "))
            edits.append(Edit(source, MOVED_TO + path))
        lines = ["@@" if line[:2] == "@@" else line or " " for line in lines if line[:4] != "*** "]
        if lines and lines[0] != "@@":
            lines.insert(0, f"@@ -0,0 +1,{len(lines)} @@" if verb == "Add" else "@@")
        edits.append(Edit(path, "\n".join([*lines, ""]) or {"Add": ADDED, "Delete": DELETED}.get(verb, "")))
    return edits


def in_changes(changes: Any) -> list[Edit]:
    """The edits in Codex's report of changed files. A move is a note on the old path, and a diff of the new."""
    edits = []
    for path, change in changes.items() if isinstance(changes, dict) else ():
        if not isinstance(change, dict):
            continue
        if change.get("type") in ("add", "delete"):
            edits.append(Edit(path, _whole(string(change.get("content")) or "", change["type"] == "add")))
            continue
        diff = string(change.get("unified_diff")) or ""
        if moved := string(change.get("move_path")):
            edits.append(Edit(path, MOVED_TO + moved))
            diff = diff.removesuffix(f"\n\nMoved to: {moved}")
        edits.append(Edit(moved or path, diff[diff.find("@@") :] if "@@" in diff else ""))
    return edits


def _whole(content: str, is_added: bool) -> str:
    """The hunk of a file that was added or deleted whole."""
    if not content:
        return ADDED if is_added else DELETED
    lines = content.removesuffix("\n").split("\n")
    head, sign = (f"@@ -0,0 +1,{len(lines)} @@", "+") if is_added else (f"@@ -1,{len(lines)} +0,0 @@", "-")
    return f"\n{sign}".join([head, *lines]) + "\n"


def _within(directory: str, name: str) -> str:
    name = name.strip()
    return name if name[1:2] == ":" else posixpath.normpath(posixpath.join(directory, name))
