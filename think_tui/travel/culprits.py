"""What comes before and after a bisect: the command to offer, and the culprit in words, in JSON and in the tree."""

from think_tui.checks.commands import read_command
from think_tui.checks.shell import split
from think_tui.session.facts import Bisected
from think_tui.session.points import before_call
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, listed, mend, shorten
from think_tui.text.json import Json
from think_tui.text.secrets import mask
from think_tui.travel.bisect import Culprit
from think_tui.travel.why import Writer

_PREPARES = ("cd", "pushd", "export", "source", ".", "unset")


def command_to_offer(step: Step) -> str:
    """A failing check's own command, with what sets up its shell. Edits, pipes and other checks are left out."""
    failed, kept = {each.check.key for each in step.results if each.state == "failed"}, list[str]()
    for segment in (each for each in split(step.subject) if each.spans and not each.inputs):
        text = step.subject[segment.spans[0][0] : segment.spans[-1][1]]
        if any(check.key in failed for check in read_command(text).checks):
            return " && ".join([*kept, text])
        kept += [text] * (segment.words[0] in _PREPARES)
    return step.subject


def mark_culprit(repository: SessionRepository, session_id: str, culprit: Culprit, command: str) -> None:
    """Have the tree show the culprit, if it is for sure among the conversation's calls."""
    if culprit.steps and not culprit.others:
        first, *rivals = (each.call.id for each in culprit.steps)
        command, broke = (mask(mend(each))[0][:2000] for each in (command, culprit.broke))
        with repository.writing():
            repository.record(repository.require(session_id), Bisected(first, command, broke, culprit.runs, rivals))


def culprit_in_words(session: Session, culprit: Culprit) -> str:
    calls = [
        f"{before_call(session, each).name} ({shorten(each.subject or each.call.tool, 60)})" for each in culprit.steps
    ]
    suspects = [*calls, *culprit.others]
    who = suspects[0] if len(suspects) == 1 else f"one of these: {listed(suspects, 8)}"
    what = f"{culprit.broke} first fails" if culprit.broke else "The command first fails"
    return f"{what} after {who}. Found in {counted(culprit.runs, 'run')}."


def culprit_as_json(repository: SessionRepository, session: Session, culprit: Culprit) -> Json:
    """The culprit's keys. `at` and `subject` are null unless one call is known to be it."""
    calls = [Writer.of(repository, session, each).as_json() for each in culprit.steps]
    named = calls[0] if culprit.step else {"session": session.id, "at": None, "subject": None}
    doubts = {} if culprit.step else {"candidates": calls, "others": list(culprit.others)}
    return named | {"files": list(culprit.files), "runs": culprit.runs} | doubts
