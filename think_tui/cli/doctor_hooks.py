"""For `doctor`: whether a client's hooks are known to run, and what its logs show that we have missed."""

import os
import time
from contextlib import closing
from pathlib import Path

from think_tui.clients.client import Client
from think_tui.clients.hooks import HookDialect
from think_tui.clients.versions import installed_version, why_too_old_for_hooks
from think_tui.config.settings import Settings
from think_tui.errors import ThinkError
from think_tui.ingest.misses import RECENT_SECONDS, UNHOOKED_REMEDY, client_in_words
from think_tui.ingest.new_logs import NewLogs
from think_tui.session.activity import Notice, NoticeTopic
from think_tui.setup.hook_check import check_hooks
from think_tui.setup.hooks import installed_hook
from think_tui.store import agents, hook_stamps, places, tails
from think_tui.store.database import Database
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted, listed

UNINSTALLED = "not installed"
UNSEEN = "installed, but not seen to run"
PARTLY_READ = "not all is read"
_READING_SECONDS = 20
# A client may log a call a little after its hook has run.
_LOGGING_SECONDS = 3


def read_recent_logs(home: Path, settings: Settings) -> str | None:
    """Read this project's logs of the last week, and raise if one cannot be. Returns what else is missing."""
    with closing(SessionRepository(home, lean=True)) as repository:
        logs = NewLogs(repository, settings, Path.cwd(), time.time() - RECENT_SECONDS)
        deadline = time.monotonic() + _READING_SECONDS
        with closing(logs.read()) as reading:
            is_whole = all(time.monotonic() < deadline for _ in reading)
        unfound = _without_a_log(repository.db) if is_whole else {}
    if faults := list(dict.fromkeys(logs.faults)):
        more = f" Nor {counted(len(faults) - 3, 'other log')}." if len(faults) > 3 else ""
        raise ThinkError(" ".join(faults[:3]) + more)
    skipped = _recent_notices(home, "skipped")
    latest = {}
    for client, session, notice in skipped:
        writer = "" if ", from " in notice.text else f", from {client_in_words(client, None, may_ask=True)}"
        latest[client] = f"{notice.text}{writer}, in session {session}."
    sentences = [*latest.values(), *unfound.values()]
    return f"{PARTLY_READ}. {' '.join(sentences)} A newer think-tui may read more." if sentences else None


def _without_a_log(db: Database) -> dict[str, str]:
    """By client, a sentence on its last conversation of this project whose calls the hook saw, and no log has."""
    project, now = places.of(db, os.getcwd()).project, time.time()
    return {
        client: f"No log of {client_in_words(client, None, may_ask=True)} was found for session {session}."
        for session, client, directory in agents.with_no_log(db, now - RECENT_SECONDS, now - _LOGGING_SECONDS)
        if places.of(db, directory).project == project
    }


def _recent_notices(home: Path, topic: NoticeTopic, client: str | None = None) -> list[tuple[str, str, Notice]]:
    """The client, id and last such notice of each conversation of the last week that has one, oldest first."""
    with closing(SessionRepository(home)) as repository:
        noted = tails.sessions_with_notice(repository.db, topic, time.time() - RECENT_SECONDS, client)
        sessions = filter(None, map(repository.get, noted))
        last = ((each, [notice for notice in each.all(Notice) if notice.topic == topic]) for each in sessions)
        return [(session.client, session.id, notices[-1]) for session, notices in last if notices]


def state_of_hooks(client: Client, dialect: HookDialect, home: Path) -> str:
    """Raises `ThinkError` if they are known not to run."""
    if (reason := why_too_old_for_hooks(client)) and installed_hook(client):
        raise ThinkError(reason)
    if not (count := check_hooks(client, dialect, home)):
        return f"{UNINSTALLED}. `think-tui setup {client.name} --hooks` lets you hold and refuse the agent's own calls."
    named = f"{client.title} {installed_version(client) or ''}".rstrip()
    installed, ran = (
        stamp(home, client.stored_name) or 0 for stamp in (hook_stamps.installed_at, hook_stamps.last_run)
    )
    missed = [each for each in _recent_notices(home, "unhooked", client.stored_name) if each[2].at >= installed]
    sessions = listed(session for _, session, _ in missed)
    if missed and missed[-1][2].at > ran:
        said = missed[-1][2].text.removesuffix(UNHOOKED_REMEDY)
        remedy = client.how_to_trust_hooks or f"Restart {client.title}, with no flag that turns hooks off."
        raise ThinkError(f"In session {sessions}: {said}{remedy} If that fails, upgrade think-tui.")
    where = f"at {counted(count, 'event')}, in {dialect.settings}"
    if not ran:
        return f"{UNSEEN}: {where}. Restart {named}, give it a prompt, and run `doctor` again."
    if client.executable and ran < os.stat(client.executable).st_ctime:
        return f"{UNSEEN} since {named} was installed: {where}. Give it a prompt, and run `doctor` again."
    before = f" Before that, they missed calls in session {sessions}." if missed else ""
    return f"seen to run on {time.strftime('%Y-%m-%d at %H:%M', time.localtime(ran))}, {where} ({named}).{before}"
