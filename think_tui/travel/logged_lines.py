"""Finding the call whose stored diff adds a line, for where no snapshot shows it."""

import os
import re
from collections.abc import Sequence

from think_tui.config.project import place_of
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.snapshots.git_moves import puts_files_back
from think_tui.store import session_list
from think_tui.store.repository import SessionRepository
from think_tui.text.secrets import mask

# A call is logged as the model asks for it, which may be a while before it runs.
_LEAD_SECONDS = 5
_NEIGHBOURS = 3


def logged_writer(
    repository: SessionRepository, file: str, worktree: str, lines: Sequence[str], at: int, since: float, until: float
) -> tuple[Session, Step] | None:
    """The project's last call between two times whose diff adds the line `at` of a file, among the same neighbours."""
    db, path = repository.db, os.path.relpath(file, worktree).replace(os.sep, "/")
    sessions = set(session_list.of_project(db, place_of(worktree).project))
    sql = """SELECT session, remark FROM steps WHERE added AND at BETWEEN ? AND ? AND instr(paths, ?)
        AND outcome != 'refused' ORDER BY at DESC, id DESC"""
    stripped = [each.strip() for each in lines]
    first = max(0, at - _NEIGHBOURS)
    around = [mask(each)[0] for each in stripped[first : at + _NEIGHBOURS + 1]]
    # A line that stands twice in the file, or says little, needs its neighbours to be known by.
    needed = 0 if stripped.count(stripped[at]) == 1 and len(re.findall(r"\w", stripped[at])) > 2 else 2
    for found, call in db.run(sql, (since - _LEAD_SECONDS, until, f"/{path}\n")):
        session = repository.get(found) if found in sessions else None
        if session and (step := session.story.steps.get(call)) and step.has_changed_files and not puts_files_back(step):
            within = session.story.work.worktrees.within
            diffs = (hunks for name, hunks in session.diffs_of(call) if path in (within(name), name) or name == file)
            if any(_adds(hunks, around, at - first, needed) for hunks in diffs):
                return session, step
    return None


def _adds(hunks: str, around: list[str], at: int, needed: int) -> bool:
    """Whether a diff adds the line `at` of those, with so many of the others beside it."""
    for hunk in re.split(r"^@@.*\n?", hunks, flags=re.MULTILINE):
        rows = [(each[0], each[1:].strip()) for each in hunk.split("\n") if each[:1] in (" ", "+")]
        for place in (place for place, row in enumerate(rows) if row == ("+", around[at])):
            pairs = ((place + each - at, line) for each, line in enumerate(around) if each != at)
            if sum(0 <= row < len(rows) and rows[row][1] == line for row, line in pairs) >= needed:
                return True
    return False
