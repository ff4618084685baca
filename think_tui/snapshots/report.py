"""What a person is told of the snapshots: the disk that they use, and why there are none."""

import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from think_tui.config.loading import config_path
from think_tui.config.settings import SnapshotSettings
from think_tui.snapshots import places
from think_tui.snapshots.upkeep import Usage
from think_tui.text.display import counted, one_line


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"


def usage_lines(usages: Sequence[Usage], settings: SnapshotSettings) -> Iterator[str]:
    """A line for each project, the largest first, and one for the caps."""
    projects: dict[str, list[Usage]] = {}
    for usage in usages:
        projects.setdefault(usage.project, []).append(usage)
    for project, own in sorted(projects.items(), key=lambda each: -sum(usage.size for usage in each[1])):
        since = time.strftime("%Y-%m-%d", time.localtime(min(each.oldest or time.time() for each in own)))
        facts = [f"{counted(sum(each.snapshots for each in own), 'snapshot')} since {since}"]
        facts += [f"in {len(own)} worktrees"] * (len(own) > 1)
        yield f"{megabytes(sum(each.size for each in own)):>11}  {one_line(project)}  {', '.join(facts)}"
        yield from (f"{'':>11}  {_fault_of(each)}" for each in own if each.fault)
    used = f"{megabytes(sum(each.size for each in usages))} of" if usages else "There are no snapshots. The cap is"
    yield f"{used} {settings.max_mb:,} MB, kept for {counted(settings.keep_days, 'day')}."


def _fault_of(usage: Usage) -> str:
    return f"{'The last was missed' if usage.is_readable else 'None can be read'}: {one_line(usage.fault)}."


def why_off(home: Path, settings: SnapshotSettings, directory: str) -> str | None:
    """Why no snapshots are taken in a directory even where the hooks run, or None if they are."""
    if not settings.enabled:
        return f"{config_path(home)} switches them off"
    return "git is not installed" if shutil.which("git") is None else places.why_none_in(directory)
