"""A row of the `steps` table: its columns, its id and its tags. `row_maker.py` and `counted_rows.py` make the rows."""

from typing import NamedTuple

from think_tui.session.activity import ToolCall
from think_tui.session.events import Event
from think_tui.session.records import Extension, Thought
from think_tui.text.json import strings_in

# Raise this when a change to how rows are made, or steps are judged, alters any row. All rows are then rebuilt.
RULES_VERSION = 5
# A row's id is its record's seq times this, plus its slot.
SLOTS = 4
MAIN_SLOT, SECOND_SLOT, REFUSAL_SLOT, INFERRED_SLOT = range(SLOTS)
# A call that was refused has changed nothing, so these two can share a slot.
DIFF_SLOT = REFUSAL_SLOT
# Only an edit is a dead end's evidence. A struggle starts at a command that failed, and a remedy is one that did not.
STRUGGLE_SLOT = REMEDY_SLOT = TURN_SLOT = INFERRED_SLOT
# Marks the words that stand for a row's session and kind. No word of a text can begin with it.
TAG = "§"
# A model may recall these kinds, and no others. Their rows also carry the tag `RECALLED`.
THOUGHT_KINDS = ("thought", "card", "extension", "alternative")
RECALLED = f"{TAG}recalled"


class StepRow(NamedTuple):
    """One row. What does not apply, or is not known, is empty or zero."""

    id: int
    session: str
    kind: str
    at: float
    # The thought that it is or hangs on, and the id of that thought's row.
    thought: int
    under: int
    # The remark that shows it in the tree.
    remark: int = 0
    number: int = 0
    agent: str = ""
    # A call's tool, or a thought's own kind, such as `prompt`.
    maker: str = ""
    outcome: str = ""
    # Of a check: `passed`, `failed` or `unknown`.
    verdict: str = ""
    # The same for calls that ask the same thing, and for errors that say the same.
    signature: str = ""
    link: str = ""
    # The lines that an edit added and removed.
    added: int = 0
    removed: int = 0
    # Of a call: whether the person rewound it.
    is_rewound: int = 0
    # The ids of the thoughts that a dead end covers, each between commas.
    covers: str = ""
    call_id: str = ""
    record: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    hour_cache_write_tokens: int = 0
    # Each path from its worktree, after a slash and on a line of its own.
    paths: str = ""
    # Its text. That of a `THOUGHT_KINDS` row stays in its event, unless the thought was rewritten.
    subject: str = ""
    # What the search index holds of it, with its tags.
    words: str = ""


# By id. None means that there must be no such row.
Rows = dict[int, StepRow | None]


def kind_tag(kind: str) -> str:
    return TAG + kind.replace("-", "")


def session_tag(session: str) -> str:
    return TAG + session.encode().hex()


def texts_of(event: Event | None) -> list[tuple[str, str]]:
    """Return the kind and the searchable text of each row of a thought or an extension, by slot."""
    if isinstance(event, Extension):
        return [("extension", event.text)]
    if not isinstance(event, Thought):
        return []
    if event.kind == "card":
        return [("card", "\n".join(strings_in(event.card)))]
    extras = [*filter(None, [event.goal]), *event.sub_steps, *event.tags, *event.axioms, *event.assumptions]
    texts = [("thought", "\n".join([event.text, *extras]))]
    return [*texts, ("alternative", "\n".join(event.alternatives))] if event.alternatives else texts


def is_about_its_call(row: StepRow) -> bool:
    """Return whether the row is a call's error, refusal or diff. The call's own row is then the first of its record."""
    return bool(row.remark) and row.id % SLOTS in (SECOND_SLOT, REFUSAL_SLOT)


def error_row_of(call: ToolCall) -> int:
    """Return the id that the row of a call's error has, if it has one."""
    return call.seq * SLOTS + SECOND_SLOT
