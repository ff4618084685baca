"""Where the forks of a deleted conversation hang afterwards, so that what they copied from it still counts once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from think_tui.session.facts import Forked
from think_tui.session.projection import Session
from think_tui.store import forks
from think_tui.store.database import Database


def relink(db: Database, deleted: Forked | None, orphans: Sequence[Session]) -> Iterator[tuple[Session, Forked]]:
    """Yield each orphan with its new link. `deleted` is the deleted conversation's own link, if it had one.

    The orphan that copied most takes its place, and the others become forks of that one.
    """
    links = sorted(((each, each.fork) for each in orphans if each.fork), key=lambda each: -(each[1].until or 0))
    for session, link in links:
        heir, until = links[0][0], link.until
        if until is None:
            link = replace(link, session=None)
        elif session is not heir:
            link = replace(link, session=heir.id, conversation=heir.conversation)
        elif deleted and deleted.session and deleted.until is not None:
            is_earlier = until < deleted.until
            link = replace(link, session=deleted.session, conversation=deleted.conversation) if is_earlier else deleted
        else:
            link = replace(link, session=None)
        if link.session and (origin := forks.find(db, session.conversation or "")):
            # With a point, it outranks what the fork's log says of its parent.
            parent, point = link.conversation or "", link.point or "end"
            forks.put(db, origin._replace(parent=parent, until=link.until, record=link.record, point=point, rewind=0))
        yield session, link
