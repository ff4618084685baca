"""opencode 2's messages, put in the shape of version 1's, so that one reader serves both.

Those that version 1 has no match for get the roles `marker`, `news` and `note`.
"""

import re
from typing import Any

from think_tui.clients.records import as_arguments, nested, objects, string, text_of
from think_tui.text.json import Json

_NOTES = ("system", "synthetic", "skill", "shell", "idle", "compaction")
_SUBAGENT_PREAMBLE = "You are a subagent spawned by another session.\n"
_EXIT_LINE = re.compile(r"Exited with code -?\d+")
_SHELL_REPORT = re.compile(r"<shell id=[^\n]*\n(.*?)(?:\n*Exited with code -?\d+)?\n</shell>\s*", re.DOTALL)


def as_version_1(key: str, kind: Any, data: Json) -> Json:
    """The message, with its `id` and `parts`. It has no `role` if its kind is unknown."""
    message: Json = {"id": key, "parts": [], "time": data.get("time"), "tokens": data.get("tokens")}
    if kind == "user" and "text" in data:
        text = {"type": "text", "text": text_of(data["text"]).removeprefix(_SUBAGENT_PREAMBLE)}
        files = [
            {"type": "file", "mime": at.get("mime"), "filename": at.get("name")} for at in objects(data.get("files"))
        ]
        return message | {"role": "user", "parts": [text, *files]}
    if kind == "assistant" and isinstance(data.get("content"), list):
        return message | {"role": "assistant", "modelID": nested(data, "model", "id"), "parts": _parts(key, data)}
    if kind == "compaction" and data.get("status") == "completed":
        return message | {"role": "marker", "marker": "compaction"}
    if kind == "idle" and data.get("outcome") == "interrupted":
        return message | {"role": "marker", "marker": "interruption"}
    if kind == "synthetic" and (shell := string(nested(data, "metadata", "shellID"))):
        report = _SHELL_REPORT.fullmatch(text_of(data.get("text")))
        output = report[1].removeprefix("(no output)") if report else ""
        return message | {"role": "news", "shell": shell, "exit": data["metadata"].get("exit"), "output": output}
    return message | ({"role": "note"} if kind in _NOTES or str(kind).endswith("-switched") else {})


def _parts(key: str, data: Json) -> list[Json]:
    parts, created = [], nested(data, "time", "created")
    for place, content in enumerate(objects(data["content"])):
        # A text has no time of its own.
        created = nested(content, "time", "created") or created
        time = {"start": nested(content, "time", "created"), "end": nested(content, "time", "completed")}
        part = {"id": f"{key}/{place}", "type": content.get("type"), "created": created}
        if content.get("type") == "tool":
            state = _state(content.get("name"), content.get("state")) | {"time": time}
            parts.append(part | {"tool": content.get("name"), "callID": content.get("id"), "state": state})
        else:
            parts.append(part | {"text": content.get("text"), "time": time})
    return parts


def _state(tool: Any, state: Any) -> Json:
    status, arguments = nested(state, "status"), as_arguments(nested(state, "input"))
    details = dict(as_arguments(nested(state, "metadata")))
    texts = [text_of(each.get("text")) for each in objects(nested(state, "content"))]
    error = text_of(nested(state, "error", "message"))
    if tool in ("shell", "bash"):
        details["background"] = details.get("status") == "running"
        if details["background"]:
            texts = texts[:1]
        elif len(texts) > 1 and _EXIT_LINE.fullmatch(texts[-1]):
            del texts[-1]
        if details.get("timeout") is True:
            status, error = "error", "\n".join(texts)
    elif tool == "subagent":
        details["background"] = details.get("status") == "running"
    elif tool == "execute" and details.get("error") is True:
        status, error = "error", "\n".join(texts)
    elif tool == "write" and texts:
        details["exists"] = not texts[0].startswith("Created file")
    files = objects(details.get("files"))
    # Their names are short ones for display, so the call's own is better where it has one.
    path = string(arguments.get("path")) if len(files) == 1 else None
    details["files"] = [{"filePath": path or each.get("file"), **each} for each in files]
    status = "pending" if status == "streaming" else status
    return {"status": status, "input": arguments, "output": "\n".join(texts), "error": error, "metadata": details}
