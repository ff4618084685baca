"""A session's title, where neither the person nor the client has given one."""

import re

from think_tui.session.records import Thought
from think_tui.text.display import first_sentence


def title_in(thought: Thought) -> str:
    """Return a title: the first sentence, or the heading of a document, such as a plan, that a prompt brings in.

    It is empty if the text has no word, so that a later one gives the title.
    """
    heading = (
        re.match(r"[^\n]{0,80}:\s+#{1,3} (?:Plan\b\W*)?(\w.*)", thought.text) if thought.kind == "prompt" else None
    )
    title = first_sentence(heading[1] if heading else thought.text)
    if re.search(r"[^\W_]", title):
        return title
    word = re.search(r"[^\W_]", thought.text)
    return first_sentence(thought.text[word.start() :]) if word else ""
