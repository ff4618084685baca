"""A change to one file. It is apart from the entries, which are slow to import, since the hook needs it."""

from typing import NamedTuple


class Edit(NamedTuple):
    """`hunks` is a unified diff from its first `@@` line on. A hunk whose place is unknown opens with a bare `@@`."""

    path: str
    hunks: str
