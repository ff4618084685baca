"""A change to one file. The hook needs it, so it is kept out of `entries`, which is slow to import."""

from typing import NamedTuple


class Edit(NamedTuple):
    """A file's path and its unified diff from the first `@@` on. A hunk whose place is unknown has a bare `@@`."""

    path: str
    hunks: str
