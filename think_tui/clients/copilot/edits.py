"""The edits that Copilot CLI's calls mean to make, and those that its log says were made."""

import re
from collections.abc import Mapping
from typing import Any

from think_tui.clients.diffs import creation, replacement
from think_tui.clients.edit import Edit
from think_tui.clients.patches import in_patch
from think_tui.clients.records import nested, objects, string, text_of

_FILE = re.compile(r"^diff --git .*\n", re.MULTILINE)


def meant(tool: str, arguments: Mapping[str, Any]) -> list[Edit]:
    if tool == "apply_patch":
        return in_patch(text_of(arguments.get("input") or arguments.get("patch")), "")
    if not (path := string(arguments.get("path"))) or arguments.get("command") == "view":
        return []
    if "create" in (tool, arguments.get("command")):
        return [Edit(path, creation(text_of(arguments.get("file_text"))))]
    return [Edit(path, replacement(text_of(arguments.get("old_str")), text_of(arguments.get("new_str"))))]


def made(tool: str, completion: Mapping[str, Any]) -> list[Edit]:
    """Its diffs drop the root from a path, which `fileEdits` has whole."""
    paths = [text_of(each.get("path")) for each in objects(completion.get("fileEdits"))]
    edits = []
    for diff in _FILE.split(text_of(nested(completion, "result", "detailedContent")))[1:]:
        head, mark, hunks = diff.partition("\n@@")
        names = [line[6:] for line in head.split("\n") if line[:6] in ("--- a/", "+++ b/") and line[6:] != "dev/null"]
        if not (names and mark):
            continue
        path = next((each for each in paths if each.replace("\\", "/").lstrip("/") == names[-1]), f"/{names[-1]}")
        lines = f"@@{hunks}".rstrip("\n").split("\n")
        # It takes the end of a file's last line for one more line, except in `create`.
        if tool != "create" and len(names) == 1 and lines[-1] in ("+", "-"):
            sign, size = lines.pop(), len(lines) - 1
            lines[0] = f"@@ -0,0 +1,{size} @@" if sign == "+" else f"@@ -1,{size} +0,0 @@"
        edits.append(Edit(path, "\n".join(lines)))
    shown = {each.path for each in edits}
    return [*edits, *(Edit(each, "") for each in paths if each and each not in shown)] if edits else []
