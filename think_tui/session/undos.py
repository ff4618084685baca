"""Finding the edits that take an earlier one out again."""

import re

from think_tui.session.edits import EditDigest
from think_tui.session.turns import Step

# After such a prompt, taking an edit out is no undo.
_SPLITS_COMMITS = r"(?i)\b(?:split|break up|separate)\w*\b[^.\n]{0,80}\bcommits?\b"
# An edit that is announced in such words was never meant to stay.
_IS_A_PROBE = (
    r"(?i)\btemporar|\bdebug(?:ging)? (?:print|log|output|statement|line|code)|\binstrumentation|\bmutation\b"
    r"|\b(?:verify|confirm|check|prove|make sure|ensure)\b[^.\n]{0,60}\btests?\b[^.\n]{0,30}\b(?:fails?|catch)"
)


class UndoFinder:
    """Takes a conversation's edits as they end."""

    def __init__(self) -> None:
        self._edits: dict[tuple[str, str, str], tuple[Step, EditDigest]] = {}
        self._shed: set[int] = set()

    def find(self, step: Step) -> tuple[Step, str] | None:
        """The earlier edit of which this one is the inverse, and the file in which it is."""
        found = None
        for digest in step.edit_digests if step.is_applied_edit else ():
            if digest.added == digest.removed:
                continue
            earlier, its_digest = self._edits.pop((digest.path, digest.added, digest.removed), (None, digest))
            if earlier and earlier is not step and its_digest.is_undone_by(digest):
                found = earlier, digest.path
            self._edits[digest.path, digest.removed, digest.added] = (step, digest)
        # Putting back what an undo took out always counts, as that lifts the undo's dead end.
        return None if found and not found[0].undoes and _was_planned(found[0], step) else found

    def may_undo_what_was_shed(self, step: Step) -> bool:
        digests = (each for each in step.edit_digests if step.is_applied_edit and each.added != each.removed)
        return any(hash((each.path, each.added, each.removed)) in self._shed for each in digests)

    def shed(self) -> None:
        self._shed.update(map(hash, self._edits))
        self._edits.clear()


def _was_planned(edit: Step, inverse: Step) -> bool:
    """Whether an edit was taken out as a matter of course: a probe, or work that was held out of a commit."""
    turn = inverse.turn
    if turn.prompt and re.search(_SPLITS_COMMITS, turn.prompt.text[:2000]):
        return True
    between = (each for each in turn.steps if edit.call.id < each.call.id < inverse.call.id)
    if turn is edit.turn and any(git.verb in ("add", "commit") for each in between for git in each.git_commands):
        return True
    anchors = (edit.call.anchor, inverse.call.anchor)
    reasons = (each for each in (*edit.turn.thoughts, *turn.thoughts) if each.id in anchors and each.kind != "prompt")
    return any(re.search(_IS_A_PROBE, each.text[-2000:]) for each in reasons)
