"""`standing.json`, which names the agents and projects that have a breakpoint, a pause or a veto.

The hook reads it when it cannot use the store. It may name too much, but never too little: a name is added before
the commit that needs it, and taken out only after the commit that ends it.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from think_tui.config.home import unwritable, write_atomically

_AGENT, _PROJECT = "agent ", "project "
# What a file that cannot be read is taken to say.
_ANYWHERE = "anywhere"
QUERY = f"""WITH RECURSIVE steered (session) AS (
        SELECT session FROM holds WHERE paused_by IS NOT NULL
        UNION ALL SELECT session FROM mailbox WHERE json_extract(message, '$.kind') = 'veto'
        UNION ALL SELECT session FROM unheard_vetoes WHERE NOT is_answered
    ), reached (conversation) AS (
        SELECT conversation FROM steered CROSS JOIN sessions ON id = session WHERE conversation IS NOT NULL
        UNION SELECT conversation FROM steered CROSS JOIN links USING (session)
        UNION SELECT agents.conversation FROM reached CROSS JOIN agents ON predecessor = reached.conversation
    )
    SELECT '{_AGENT}' || conversation FROM reached UNION ALL SELECT '{_PROJECT}' || project FROM breakpoints"""
# Store 1 has no breakpoints. The hook asks it this while it waits to be upgraded.
QUERY_OF_STORE_1 = f"""SELECT '{_ANYWHERE}' FROM holds WHERE paused_by IS NOT NULL
    UNION SELECT '{_ANYWHERE}' FROM mailbox WHERE json_extract(message, '$.kind') = 'veto'"""


def read(home: Path) -> set[str]:
    try:
        with open(_file(home), "rb") as file:
            return set(map(str, json.load(file)))
    except (FileNotFoundError, NotADirectoryError):
        return set()
    except (OSError, ValueError, TypeError):
        return {_ANYWHERE}


def write(home: Path, names: set[str]) -> None:
    try:
        if names:
            write_atomically(_file(home), json.dumps(sorted(names)).encode())
        else:
            _file(home).unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(_file(home), error) from error


def concerns(names: set[str], conversation: str, projects: Sequence[str]) -> bool:
    """Whether `names` include the conversation or one of the projects. An empty argument matches any of its kind."""
    known = {_ANYWHERE, _AGENT + conversation, *(_PROJECT + each for each in projects)}
    unknown = tuple(kind for kind, given in ((_AGENT, conversation), (_PROJECT, projects)) if not given)
    return any(name in known or name.startswith(unknown) for name in names)


def _file(home: Path) -> Path:
    return home / "standing.json"
