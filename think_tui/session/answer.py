"""A conversation's verdict and changes in brief, as its listing keeps them for readers that load no events."""

import json
from typing import NamedTuple

from think_tui.session.blocks import TONE_GLYPHS, Tone
from think_tui.session.changes import line_totals
from think_tui.session.projection import Session
from think_tui.session.verdict import VerdictState
from think_tui.text.json import Json


class BriefAnswer(NamedTuple):
    """`command` is that of the worst standing check. `lines` are those added and removed, if all are known."""

    state: VerdictState = "none"
    is_stale: bool = False
    label: str = ""
    tone: Tone = "plain"
    command: str = ""
    files: int = 0
    lines: tuple[int, int] | None = None

    @property
    def marked_label(self) -> str:
        return self.label and f"{TONE_GLYPHS[self.tone]} {self.label}"

    def json_keys(self) -> Json:
        return {"verdict": {"state": self.state, "stale": self.is_stale}, "files": self.files}

    @classmethod
    def from_stored(cls, text: str) -> "BriefAnswer":
        return cls(*json.loads(text)) if text else cls()


def stored_answer(session: Session) -> str:
    """The session's `BriefAnswer` as text. Empty if it has no calls, or the projection has shed too much to tell."""
    story = session.story
    if not story.steps:
        return ""
    # Only catching up with the work shows whether it is whole.
    work = story.work
    if not story.is_work_whole:
        return ""
    verdict, changes = work.verdict, session.changes()
    added, removed, is_all = line_totals(changes)
    command = verdict.checks[0].command[:200] if verdict.checks else ""
    lines = (added, removed) if is_all else None
    answer = BriefAnswer(verdict.state, verdict.is_stale, verdict.label, verdict.tone, command, len(changes), lines)
    return json.dumps(answer)
