"""Making a log's text fit to store: secrets masked, and each kind within its cap."""

from collections.abc import Sequence

from think_tui.checks.check import Check
from think_tui.checks.output import excerpt
from think_tui.clients.tools import Edit
from think_tui.session.facts import Diffs, Files
from think_tui.text.diff_notes import CUT_HERE
from think_tui.text.display import mend
from think_tui.text.limits import TEXT_BYTES
from think_tui.text.secrets import mask

CALL_ID_CHARS = 300
COMMAND_CHARS = 16_000
DIFF_CHARS = 32_000
_MOST_FILES = 200
_LEAST_DIFF_CHARS = 1000
# A secret that a cap would cut in two is masked whole first.
_OVERLAP = 8000


def safe(text: str, most: int) -> str:
    """The text with its secrets masked, cut to `most` characters."""
    masked = mask(mend(text[: most + _OVERLAP]))[0]
    return masked if len(masked) <= most and len(text) <= most + _OVERLAP else masked[: most - 1] + "…"


def thought_text(text: str) -> str:
    masked = mask(mend(text[: TEXT_BYTES + _OVERLAP]))[0]
    if len(encoded := masked.encode()) <= TEXT_BYTES and len(text) <= TEXT_BYTES + _OVERLAP:
        return masked
    return encoded[: TEXT_BYTES - 100].decode(errors="ignore") + "\n\n[Cut at the limit of 256 KiB.]"


def output_text(output: str, checks: Sequence[Check] = ()) -> str:
    return safe(excerpt(output, checks), 8000)


def diffs_and_files(edits: Sequence[Edit]) -> tuple[Diffs, Files]:
    """The edits' diffs, masked and cut, and each file's added and removed lines, counted before the cut."""
    diffs, files, room = [], [], DIFF_CHARS
    for path, hunks in edits[:_MOST_FILES]:
        path, most = safe(path, 1000), max(room, _LEAST_DIFF_CHARS)
        files.append((path, f"\n{hunks}".count("\n+"), f"\n{hunks}".count("\n-")))
        kept = safe(hunks, most)
        if len(hunks) > most:
            kept = kept.rpartition("\n")[0] or kept
            left_out = hunks.rstrip("\n").count("\n") - kept.count("\n")
            kept += f"\n{CUT_HERE}{left_out:,} more lines are not stored"
        diffs.append((path, kept))
        room -= len(kept)
    return diffs, files
