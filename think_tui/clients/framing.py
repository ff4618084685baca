"""Taking off the tagged blocks that a client puts round a person's or a tool's text."""

import re

_OPENING = re.compile(r"\s*<([\w-]{1,40})(?: [^<>\n]{0,200})?>")


def without_blocks(text: str, tags: re.Pattern[str]) -> str:
    """The text less the blocks at its start and end. One in the middle is being quoted, and stays."""
    start, end = 0, len(text.rstrip())
    while (opening := _OPENING.match(text, start)) and tags.fullmatch(opening[1]):
        closing = text.find(f"</{opening[1]}>", opening.end())
        if closing < 0:
            # A block that was cut short is still the client's.
            return ""
        start = closing + len(opening[1]) + 3
    while text.endswith(">", start, end) and (closing := text.rfind("</", start, end)) >= 0:
        tag = text[closing + 2 : end - 1]
        if not tags.fullmatch(tag) or (found := text.rfind(f"<{tag}>", start, closing)) < 0:
            break
        end = found
        while end > start and text[end - 1].isspace():
            end -= 1
    return text[start:end].lstrip() if start else text[:end]


def inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
