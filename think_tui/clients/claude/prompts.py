"""What the user typed, among all that Claude Code logs under the user's name."""

import re
from collections.abc import Iterator

from think_tui.clients.entries import Entry, Marker, Rewind, Text
from think_tui.clients.reader import clipped, forget, inside, remember, without_blocks
from think_tui.clients.records import digest, moment, nested, objects, string, text_of
from think_tui.text.json import Json

_CLIENT_TAGS = re.compile(
    r"system-reminder|(?:task|bash|agent)-notification|bash-(?:input|stdout|stderr|exit-code)|local-command-\w+|ide_\w+"
    r"|[\w-]+-hook|user-memory-input|teammate-message|tick"
)
_CLIENT_TEXT = re.compile(
    r"Caveat: The messages below were generated|This session is being continued from a previous conversation"
    r"|\w+ hook feedback:|\[Image: (?:source:|original \d)|\[Tool call skipped|\{\"task_id\":|Tool loaded\.$"
    r"|Another Claude session sent a message:|Base directory for this skill:|Unknown (?:slash command|skill): \S+$"
)
_INTERRUPTION = re.compile(r"\[Request interrupted by user[^\]\n]{0,40}\]")
# These work the client, and start no turn. Newer versions also put a caveat before any such command.
_LOCAL_COMMANDS = re.compile(
    "/(?:add-dir|agents|clear|compact|config|context|copy|cost|doctor|effort|exit|export|fast|help|hooks|ide|login|logout"
    "|mcp|memory|model|permissions|plugin|quit|rename|resume|rewind|status|tasks|theme|usage)"
)
_IMAGE = "[Image]"
_MOST_WAITING = 16
_LONGEST_WAITING = 20_000
_MOST_TURNS = 200


def sent(blocks: list[Json], record: Json, uuid: str, agent: str | None, memory: Json) -> Iterator[Entry]:
    """The prompts, interruptions and rewind in a record of the user's."""
    at = moment(record)
    follows_caveat = bool(memory.pop("caveat", False))
    if record.get("isMeta"):
        if "Caveat: The messages below" in text_of(blocks)[:80]:
            memory["caveat"] = True
        return
    typed: list[tuple[int, str]] = []
    for place, block in enumerate(blocks):
        text = text_of(block.get("text")).strip() if block.get("type") == "text" else ""
        if marker := _INTERRUPTION.match(text):
            yield Marker(key=f"{uuid}/{place}/interruption", at=at, agent=agent, kind="interruption")
            text = text[marker.end() :].lstrip()
        if text := _typed(text, follows_caveat):
            typed.append((place, text))
    if _is_from_client(record):
        return
    typed = typed or [(place, _IMAGE) for place, block in enumerate(blocks) if block.get("type") == "image"][:1]
    fresh = [(f"{uuid}/{place}", text) for place, text in typed if agent or _is_first_showing(text, memory)]
    # Parallel calls fork the log too, so a record that answers one says nothing of a rewind.
    if fresh and not agent and all(block.get("type") != "tool_result" for block in blocks):
        yield from _rewound(record, fresh[0][0], memory)
    for key, text in fresh:
        yield Text(key=key, at=at, agent=agent, kind="prompt", text=text)


def attached(record: Json, uuid: str, agent: str | None, memory: Json) -> list[Entry]:
    """A prompt that was typed in the middle of a turn, and handed to the model there."""
    attachment = record.get("attachment")
    if not isinstance(attachment, dict) or attachment.get("type") != "queued_command":
        return []
    if attachment.get("commandMode", "prompt") != "prompt" or _is_from_client(attachment):
        return []
    text = _typed_in(attachment.get("prompt"))
    if not text or not _is_first_showing(text, memory):
        return []
    return [Text(key=f"{uuid}/0", at=moment(record), agent=agent, kind="prompt", text=text)]


def queued(record: Json, memory: Json) -> list[Entry]:
    """The prompt that a queue operation hands to the model, if any.

    Some versions log a mid-turn prompt only as it joins the queue, and a bare `remove` as the model is given it. One
    that is dequeued gets a record of its own, and one that is popped was never sent. So the text waits in the memory.
    """
    text, waiting = _typed_in(record.get("content")), memory.get("waiting", [])
    match record.get("operation"):
        # A command stays in the queue until the turn ends.
        case "enqueue" if text and not re.match(r"/[\w:-]+(?:\s|$)", text) and len(waiting) < _MOST_WAITING:
            memory["waiting"] = [*waiting, [digest(text), f"queued/{digest(record)}", clipped(text, _LONGEST_WAITING)]]
        case "dequeue":
            del waiting[:1]
        case "popAll":
            waiting.clear()
        case "remove":
            for place, (mark, key, kept) in enumerate(waiting):
                if not record.get("content") or mark == digest(text):
                    del waiting[place]
                    remember(memory, "shown", mark, True, _MOST_WAITING)
                    return [Text(key=key, at=moment(record), kind="prompt", text=kept)]
    return []


def note_reply(record: Json, agent: str | None, memory: Json) -> None:
    """Note that the model has answered, which decides how later prompts are read."""
    if not agent:
        # The same words after a reply were typed again.
        memory.pop("shown", None)
        if record.get("parentUuid"):
            memory["chained"] = True


def _is_first_showing(text: str, memory: Json) -> bool:
    """Whether the prompt is new, and not one that was already given as it left the queue."""
    if not (memory.get("shown") or memory.get("waiting")):
        return True
    mark = digest(text)
    if forget(memory, "shown", mark):
        return False
    if row := next((row for row in memory.get("waiting", ()) if row[0] == mark), None):
        memory["waiting"].remove(row)
    return True


def _is_from_client(record: Json) -> bool:
    return bool(record.get("isMeta")) or nested(record, "origin", "kind") not in (None, "human", "user")


def _typed_in(content: object) -> str:
    parts = [content] if isinstance(content, str) else [text_of(each.get("text")) for each in objects(content)]
    text = "\n".join(filter(None, (_typed(each.strip(), False) for each in parts)))
    return text or (_IMAGE if any(each.get("type") == "image" for each in objects(content)) else "")


def _typed(text: str, follows_caveat: bool) -> str:
    """The part of a text that the user typed. Empty for the client's own words, and for commands that start no turn."""
    # What follows a notification's closing tag is the client's too.
    if text.startswith("<task-notification>"):
        return ""
    text = without_blocks(text, _CLIENT_TAGS)
    if not text.startswith(("<command-name>", "<command-message>")):
        return "" if _CLIENT_TEXT.match(text) else text
    name = "/" + inside(text, "command-name").removeprefix("/")
    is_local = text.startswith("<command-name>") and (follows_caveat or _LOCAL_COMMANDS.fullmatch(name))
    return "" if is_local or name == "/" else f"{name} {inside(text, 'command-args')}".rstrip()


def _rewound(record: Json, key: str, memory: Json) -> Iterator[Entry]:
    """A rewind, if the prompt has the same parent record as an earlier prompt, and so takes its place."""
    parent, turns = digest(string(record.get("parentUuid"))), memory.get("turns", [])
    for place, (known, first) in enumerate(turns):
        if first == key:
            return
        if known == parent and memory.get("chained", bool(record.get("parentUuid"))):
            yield Rewind(key=f"rewind/{first}", at=moment(record), first=first)
            del turns[place:]
            break
    memory["turns"] = [*turns, [parent, key]][-_MOST_TURNS:]
