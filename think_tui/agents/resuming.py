"""The shell command that takes a conversation up again in its client."""

import re
import shlex

from think_tui.clients.registry import client_logged_as
from think_tui.errors import ThinkError
from think_tui.store import conversation_links, session_list
from think_tui.store.database import Database
from think_tui.text.display import clean, shorten


def resume_line(db: Database, session: str) -> str:
    """The shell line that resumes the session's conversation. Raises if there is none, or it is unsafe to paste."""
    own = (session_list.find(db, each) for each in (session, *sorted(conversation_links.of_one_agent(db, session))))
    listing = next((each for each in own if each and each.conversation), None)
    if listing is None or listing.conversation is None:
        raise ThinkError("This session belongs to no conversation that we know of, so there is none to resume.")
    client = client_logged_as(listing.client)
    if not (command := client and client.resume_command(listing.conversation)):
        raise ThinkError(f"We know no command that resumes a conversation of {shorten(listing.client, 30)}.")
    line = shlex.join(command)
    if listing.directory:
        line = f"cd {shlex.quote(listing.directory)} && {line}"
    # Both come from a log. Quoting stops neither an id that is an option, nor a line break that a paste would run.
    if not re.match(r"\w", listing.conversation) or "\t" in line or "\n" in line or clean(line) != line:
        raise ThinkError("This conversation's id or folder has characters that are not safe to paste into a shell.")
    return line
