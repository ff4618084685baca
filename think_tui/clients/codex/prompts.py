"""Telling what the user typed from what Codex sends in the user's name."""

import re

from think_tui.clients.records import nested, objects, text_of
from think_tui.text.json import Json

_INJECTED = re.compile(
    r"\s*(?:<(?:environment_context|user_instructions|turn_aborted|skill|subagent\w*|user_shell_command|hook_prompt"
    r"|user_action|recommended_plugins|goal_context|codex_internal_context)[\s>]|</?image(?: name=[^\n]*)?>\s*\Z"
    r"|# AGENTS\.md instructions|Another language model started to solve this problem"
    r"|Warning: (?:apply_patch was requested via|The maximum number of unified exec|Your account was flagged))"
)
_BLOCK = re.compile(r"<([a-z]+(?:[_-][a-z]+)+)[\s>]")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:\s*", re.MULTILINE)


def typed(message: Json) -> tuple[str, bool]:
    """The user's words, and whether they are sure to be that. A block in tags that we do not know is in doubt."""
    if message.get("role") != "user":
        return "", True
    parts = objects(message.get("content"))
    kinds = nested(message, "internal_chat_message_metadata_passthrough", "content_item_kinds")
    if isinstance(kinds, list):
        theirs = [str(each).startswith("user.") for each in kinds]
        theirs = theirs if len(theirs) == len(parts) else [any(theirs)] * len(parts)
        parts = [part for part, is_theirs in zip(parts, theirs, strict=True) if is_theirs]
    texts = [text for part in parts if (text := text_of([part])) and not _INJECTED.match(text)]
    sure = texts if isinstance(kinds, list) else [text for text in texts if not _is_block(text)]
    if not texts and any(part.get("type") == "input_image" for part in parts):
        return "[Image]", True
    return request_in("\n".join(sure or texts)), bool(sure)


def request_in(text: str) -> str:
    """An editor puts its open files and selection before the request."""
    found = _REQUEST.search(text) if text.lstrip().startswith(("# ", "<")) else None
    return text[found.end() :].rstrip() if found else text


def _is_block(text: str) -> bool:
    text = text.strip()
    return bool((found := _BLOCK.match(text)) and text.endswith(f"</{found[1]}>"))
