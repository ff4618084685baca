"""What a conversation asked for, and what became of its edits."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from think_tui.session.activity import FileChange
from think_tui.session.endings import is_only_assent
from think_tui.session.projection import Session
from think_tui.session.records import INFERRED_IDS, DeadEnd, Thought
from think_tui.session.turns import Step, Turn
from think_tui.text.display import lead_and_rest

Fate = Literal["made", "undone", "rewound", "refused", "failed", "unanswered"]
_PASTED_DOCUMENT = re.compile(r"(?:[^\n]{0,80}:\s+)?#{1,3} (?:Plan\b\W*)?(\w.*)")
_FIRST_PARAGRAPH = re.compile(r"\n\n(?![#>|`*-])(\S[^\n]*)")


class FileHistory(NamedTuple):
    """One file's edits. `edits` are all that were asked for, in order, and `change` adds up those that were made."""

    change: FileChange
    edits: Sequence[Step]


def last_words(thoughts: Sequence[Thought]) -> Thought | None:
    return next((each for each in reversed(thoughts) if each.kind == "said" and not each.agent), None)


def tasks_among(turns: Sequence[Turn]) -> list[Thought]:
    """The prompts that set the work: the first that asks for something, and each later one that led to a change."""
    tasks: list[Thought] = []
    asked = None
    for turn in turns:
        if turn.prompt and not is_only_assent(turn.prompt.text):
            asked = turn.prompt
        if asked and asked not in tasks[-1:] and (not tasks or any(each.has_changed_files for each in turn.steps)):
            tasks.append(asked)
    return tasks or [turn.prompt for turn in turns if turn.prompt][:1]


def gist_of_task(prompt: Thought) -> str:
    """A prompt's start, on one line. Of a pasted document such as a plan, that is its heading and first paragraph."""
    text = prompt.text
    if document := _PASTED_DOCUMENT.match(text):
        paragraph = _FIRST_PARAGRAPH.search(text, document.end(), document.end() + 2000)
        text = f"{document[1].rstrip('. ')}. {paragraph[1]}" if paragraph else document[1]
    return " ".join(lead_and_rest(text))


def prompt_behind(session: Session, dropped: DeadEnd | Step) -> Thought | None:
    """The prompt that may say why something was dropped: the one between an edit and its undoing, or else the next."""
    story = session.story
    step = dropped if isinstance(dropped, Step) else story.steps.get(dropped.evidence or 0)
    if step and step.undoes:
        found = step.turn.prompt if step.turn is not step.undoes.turn else None
    elif (step and step.call.state == "refused" and not step.refusal and step in step.turn.steps[-3:]) or (
        isinstance(dropped, DeadEnd) and dropped.source == "rewind"
    ):
        turn = story.turn_of(dropped.call.anchor if isinstance(dropped, Step) else dropped.anchor)
        found = next((each.prompt for each in story.turns[story.turns.index(turn) + 1 :][:1]), None)
    else:
        return None
    return None if found is None or is_only_assent(found.text) else found


def fate_of(edit: Step, path: str | None = None) -> Fate:
    """Return what became of an edit, or of its change to `path`: an undo may take back only some of its files."""
    is_undone = edit.undone_by is not None and (path is None or path in edit.undone_by.paths)
    match "done" if edit.seen and edit.seen.files else edit.call.state:
        case "refused":
            return "refused"
        case "failed":
            return "failed"
        case "done":
            return "undone" if is_undone else "rewound" if edit.is_rewound else "made"
        case _:
            return "unanswered"


def lifted_evidence(session: Session) -> set[int]:
    """The calls from which a dead end was inferred that has since been lifted."""
    ends = (session.remarks.get(INFERRED_IDS + key) for key in session.story.steps)
    return {each.evidence for each in ends if isinstance(each, DeadEnd) and each.lifted and each.evidence}


def file_histories(session: Session) -> list[FileHistory]:
    """Every file of which the log has a diff, with each call that asked to change it."""
    edits: dict[str, list[Step]] = {}
    for step in session.story.steps.values():
        for path in dict.fromkeys(change.path for change in step.files):
            edits.setdefault(path, []).append(step)
    return [FileHistory(_added_up(path, steps), steps) for path, steps in edits.items()]


def _added_up(path: str, steps: Sequence[Step]) -> FileChange:
    made = [
        each
        for step in steps
        if step.call.state == "done" or step.has_changed_files
        for each in step.files
        if each.path == path
    ]
    return FileChange(path, sum(each.added for each in made), sum(each.removed for each in made))
