"""Agents that type into a terminal, or write their commands in their message: Terminus and mini-swe-agent."""

import json
import re
from contextlib import suppress

from think_tui.clients.records import objects, text_of
from think_tui.text.json import Json

_HEADING = re.compile(r"^(?:New Terminal Output|Current Terminal Screen|Current terminal state):\n+", re.MULTILINE)
_PROMPT = re.compile(r"(?:\([^()\n]{1,40}\) )?\S{1,100}@\S{1,300}[#$](?: |$)")
_KEY = re.compile(r"[CM]-\S|Enter|Escape|Tab|Space|Up|Down|Left|Right|q")
_FENCE = re.compile(r"^```(?:bash|mswea_bash_command)[ \t]*\n", re.MULTILINE)
_ECHO_CHARS = 30


def task_in(prompt: str) -> str:
    """The task in a prompt, without the pages of instructions that Terminus wraps it in."""
    before, found, rest = prompt.partition("\nTask Description:\n")
    return (
        rest.rpartition("\nCurrent terminal state:")[0].strip() or prompt
        if found and "keystrokes" in before
        else prompt
    )


def is_command(keystrokes: str) -> bool:
    return bool(keystrokes.strip()) and not _KEY.fullmatch(keystrokes.strip())


def split_message(message: str, agent: str) -> tuple[str, list[Json]]:
    """Split a message that has its commands written into it into its words and its calls."""
    if '"commands"' in message and "terminus" in agent:
        with suppress(ValueError, RecursionError):
            reply = json.JSONDecoder().raw_decode(message, message.index("{"))[0]
            words = [f"{name.title()}: {text}" for name in ("analysis", "plan") if (text := text_of(reply.get(name)))]
            calls = [{"function_name": "bash_command", "arguments": each} for each in objects(reply.get("commands"))]
            return "\n".join(words) or message, calls
    if "mini-swe" in agent and len(pieces := _FENCE.split(message)) == 2:
        command, _, after = pieces[1].rpartition("\n```")
        return (pieces[0] + after).strip(), [{"function_name": "bash", "arguments": {"command": command}}]
    return message, []


def split_screen(screen: str, commands: list[str]) -> list[str]:
    """Split a screen at the commands' echoes: the text before the first, and then each command's output.

    One whose echo is not found gets nothing, rather than another's failure. If none is found, the last gets all.
    """
    lines = _HEADING.sub("", screen).split("\n")
    shares: list[list[str]] = [[] for _ in range(len(commands) + 1)]
    places: dict[str, list[int]] = {}
    for place, command in reversed(list(enumerate(commands, 1))):
        places.setdefault(command.strip().partition("\n")[0][:_ECHO_CHARS].rstrip(), []).append(place)
    owner = 0
    for line in lines:
        prompt = _PROMPT.match(line)
        typed = line[prompt.end() :] if prompt else line.partition("$ ")[2] or line.partition("# ")[2]
        if (waiting := places.get(typed[:_ECHO_CHARS].rstrip())) and waiting[-1] > owner:
            owner = waiting.pop()
        elif not prompt:
            shares[owner].append(line)
    if not owner:
        shares.reverse()
    return ["\n".join(each).strip("\n") for each in shares]
