"""Why a note would not reach an agent's model, or would not reach it whole."""

import time

from think_tui.agents.activity import from_hooks
from think_tui.agents.status import AgentMonitor
from think_tui.clients.registry import client_logged_as
from think_tui.session.activity import Notice
from think_tui.session.projection import Session
from think_tui.store import conversation_links, hook_stamps
from think_tui.store.database import Database


def is_unhooked(monitor: AgentMonitor, session: Session) -> bool:
    """Whether the log has calls that our hook did not see, and the hook has seen none since."""
    notice = next((each for each in reversed(session.all(Notice)) if each.topic == "unhooked"), None)
    report = monitor.index.report_on(session.conversation) if notice else None
    return notice is not None and (report is None or report.called < notice.at)


def why_unreachable(db: Database, monitor: AgentMonitor, session: Session) -> str | None:
    """Why neither a hook nor a reply would carry a note to the session's agent. None if one would."""
    listing = monitor.listings.get(session.id)
    report = monitor.index.latest_report(listing) if listing else None
    is_missed = is_unhooked(monitor, session)
    if report and listing and not is_missed and from_hooks(report, listing.updated, time.time()):
        if report.state != "ended":
            return None
        if session.conversation:
            return "not reachable: it has ended"
    if not session.conversation:
        return None if listing and listing.process in monitor.processes else "its agent has gone"
    if report is None and not is_missed and hook_stamps.are_in_force(db.home, session.client):
        return None
    links = conversation_links.of_conversation(db, session.conversation)
    linked = (monitor.listings.get(link.session) for link in links)
    if any(each and each.process in monitor.processes for each in linked):
        return None
    client = client_logged_as(session.client)
    if is_missed:
        return "not reachable: it does not run our hook"
    if client and client.hooks:
        return f"not reachable: run think-tui setup {client.name} --hooks"
    return f"not reachable: {client.title if client else 'it'} hears you only when it calls a think tool"


def why_cut_short(monitor: AgentMonitor, session: Session, text: str) -> str | None:
    """Why the client would show the model only the start of that text from a hook. None if it would show it all."""
    listing = monitor.listings.get(session.id)
    report = monitor.index.report_on(monitor.index.conversation_of(listing)) if listing else None
    hooked = monitor.listings.get(report.session) if report else listing
    client = client_logged_as(hooked.client) if hooked and hooked.conversation else None
    if client and client.hooks and len(text.encode(errors="replace")) > client.hooks.most_told:
        return f"too long: {client.title} shows the model only {client.hooks.most_told:,} bytes from a hook"
    return None
