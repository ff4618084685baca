"""Queuing advice for the model on a hidden or repeated failure of its calls. The hook delivers it."""

import time

from think_tui.clients.entries import Result
from think_tui.coach import work_rules
from think_tui.config.settings import CoachSettings
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.store import advice_queue, agents, log_progress
from think_tui.store.database import Database

_LIVE_SECONDS = 60
_TOLD_OF_A_PIPE = "told/hidden_failure"


def queue(db: Database, session: Session, step: Step, result: Result, settings: CoachSettings) -> None:
    is_live = result.at is not None and abs(time.time() - result.at) < _LIVE_SECONDS
    if not (step.has_failed and is_live and settings.enabled and agents.of_session(db, session.id)):
        return
    hidden = settings.hidden_failure.enabled and work_rules.hidden_failure(step)
    if hidden and not log_progress.versions(db, session.id, _TOLD_OF_A_PIPE):
        log_progress.remember(db, session.id, _TOLD_OF_A_PIPE, log_progress.EntryVersion("", step.call.id, 0))
        advice_queue.put(db, session.id, result.agent, hidden)
    if settings.repeated_failure.enabled and (repeated := work_rules.repeated_failure(session, step)):
        advice_queue.put(db, session.id, result.agent, repeated)
