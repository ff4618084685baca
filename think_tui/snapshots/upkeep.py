"""Keeping the snapshots within their caps, and removing those of a deleted conversation."""

import os
import shutil
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from think_tui.config.home import make_folder
from think_tui.config.project import place_of
from think_tui.config.settings import SnapshotSettings
from think_tui.errors import SnapshotError
from think_tui.snapshots import places
from think_tui.snapshots.git import Git
from think_tui.snapshots.journal import REWINDS, DamagedJournal, Journal, lock
from think_tui.snapshots.places import SnapshotPlace
from think_tui.store import agents, conversation_links
from think_tui.store.repository import SessionRepository
from think_tui.store.session_list import Listing

_DAY_SECONDS = 86_400
_PATIENCE_SECONDS = 120
# Pruning goes below the cap by as much as may be written before it is next due.
_SHARE_OF_THE_CAP = 0.9
# Gaps stay in their place, or the conversation's changes would pass for someone else's. So does `shifted`, or a file
# that left the snapshots there would pass for deleted.
_FORGETTING = f"""UPDATE snapshots SET conversation = '', agent = '', moment = 'boundary', call = '', mark = '',
    tree = '', gap = 'its conversation was deleted',
    notes = iif(instr(notes, '"shifted":'), json_object('shifted', json_extract(notes, '$.shifted')), '')
    WHERE conversation IN (?1, '{REWINDS}' || ?1)"""


class Usage(NamedTuple):
    """What one work tree's snapshots take. `fault` is why the last one was missed, or why none can be read."""

    place: SnapshotPlace
    size: int
    snapshots: int = 0
    gaps: int = 0
    oldest: float = 0.0
    newest: float = 0.0
    fault: str = ""
    is_readable: bool = True

    @property
    def project(self) -> str:
        return place_of(self.place.worktree).project


def usage_of(place: SnapshotPlace) -> Usage:
    size = 0
    for folder, _, files in os.walk(place.folder):
        for name in (".", *files):
            with suppress(FileNotFoundError):
                status = os.lstat(os.path.join(folder, name))
                size += getattr(status, "st_blocks", 0) * 512 or status.st_size
    counts = "count(nullif(tree, '')), count(nullif(gap, '')), coalesce(min(at), 0), coalesce(max(at), 0)"
    last = "coalesce((SELECT gap FROM snapshots WHERE conversation != '' ORDER BY id DESC LIMIT 1), '')"
    try:
        with closing(Journal(place)) as journal:
            return Usage(place, size, *journal.run(f"SELECT {counts}, {last} FROM snapshots")[0])
    except SnapshotError as fault:
        # With the present time, so that it does not pass for old and get pruned.
        return Usage(place, size, oldest=time.time(), newest=time.time(), fault=str(fault), is_readable=False)


def usages(home: Path) -> list[Usage]:
    return sorted(map(usage_of, places.every_place(home)), key=lambda each: -each.size)


def prune(home: Path, settings: SnapshotSettings, own: SnapshotPlace | None = None) -> list[str]:
    """Drop the snapshots past their age, pack the rest, and then drop the oldest until all fit. Returns any faults.

    With `own`, an agent is at work there. A work tree's lock is then held for long only if it loses snapshots.
    """
    faults, oldest_kept = [], time.time() - settings.keep_days * _DAY_SECONDS
    for conversation in places.unfinished_deletes(home):
        try:
            _forget(home, conversation)
        except SnapshotError as fault:
            faults.append(f"A deleted conversation's snapshots: {fault}")
    for usage in usages(home):
        try:
            if usage.newest < oldest_kept:
                _remove(usage.place)
            elif usage.oldest < oldest_kept or own is None:
                _drop_before(usage.place, oldest_kept)
            elif own == usage.place:
                _pack(usage.place)
        except DamagedJournal:
            _remove(usage.place)
        except SnapshotError as fault:
            faults.append(f"{usage.place.worktree}: {fault}")
    while (left := usages(home)) and sum(each.size for each in left) > settings.max_mb * 1e6 * _SHARE_OF_THE_CAP:
        if not (free := [each for each in left if each.is_readable and not each.place.is_on_loan]):
            break
        _drop_oldest(min(free, key=lambda each: each.oldest), free)
    for note in places.conversation_notes(home):
        listed = os.fsdecode(note.read_bytes()).split("\0")[:-1]
        if not any(os.path.isdir(places.place_for(home, each).folder) for each in listed):
            note.unlink(missing_ok=True)
    return faults


def _drop_oldest(usage: Usage, among: list[Usage]) -> None:
    """Drop the older half of a work tree's snapshots, or all of them if every other tree's are newer."""
    others = [each.oldest for each in among if each is not usage]
    if usage.snapshots <= 1 or (others and usage.newest <= min(others)):
        _remove(usage.place)
        return
    with closing(Journal(usage.place)) as journal:
        sql = "SELECT at FROM snapshots WHERE tree != '' ORDER BY at LIMIT 1 OFFSET ?"
        middle = journal.run(sql, (usage.snapshots // 2,))[0][0]
    if middle > usage.oldest:
        _drop_before(usage.place, middle)
    else:
        _remove(usage.place)


def delete_session(repository: SessionRepository, listing: Listing) -> bool:
    """Delete a session with its snapshots. Returns False if a reader still keeps its text in the write-ahead log."""
    # An imported copy of a conversation does not own its snapshots.
    db, conversation = repository.db, listing.conversation or ""
    hooked = agents.find(db, conversation)
    is_owner = listing.id in (conversation_links.session_of(db, conversation), hooked and hooked.session)
    is_wiped = repository.delete(listing.id)
    if is_owner and listing.conversation:
        try:
            _forget(repository.home, listing.conversation)
        except SnapshotError as fault:
            remedy = "Mend that, and run `think-tui snapshots --prune`."
            raise SnapshotError(
                f"Deleted {listing.id}, but its snapshots are still on disk: {fault}. {remedy}"
            ) from None
    return is_wiped


def _forget(home: Path, conversation: str) -> None:
    """Remove a conversation's snapshots, and all content that only they held. If that fails, `prune` tries again."""
    note = places.delete_note(home, conversation)
    for worktree in places.worktrees_with_snapshots(home, conversation):
        place = places.place_for(home, worktree)
        if os.path.isdir(place.folder):
            # A full disk must not stop what frees it.
            with suppress(OSError):
                make_folder(note.parent)
                note.write_text(conversation, "utf-8")
            try:
                _rewrite(place, _FORGETTING, conversation)
            except DamagedJournal:
                _remove(place)
    places.conversation_note(home, conversation).unlink(missing_ok=True)
    note.unlink(missing_ok=True)


def _drop_before(place: SnapshotPlace, at: float) -> None:
    _rewrite(place, "DELETE FROM snapshots WHERE at < ?", at)


def _rewrite(place: SnapshotPlace, sql: str, *parameters: object) -> None:
    """Take snapshots out of the journal, and then free what no other one holds."""
    with lock(place.file("lock"), _PATIENCE_SECONDS), closing(Journal(place)) as journal:
        _refuse_if_on_loan(place)
        journal.run(sql, parameters)
        journal.run("VACUUM")
        if trees := _trees(journal):
            git = Git.private(place.folder, place.folder)
            # The index would keep the content of the last snapshot, which may be one that has just gone.
            git.run("read-tree", "--reset", trees[-1])
            git.drop_from_index(journal.memory.get("unstored", ()))
            _keep(git, trees)
            git.run("repack", "-a", "-d", "-n", "-q")
            git.run("prune", "--expire=now")
            journal.remember(journal.memory | {"their_index": ""} | _fresh_counts())
            return
    _remove(place)


def _pack(place: SnapshotPlace) -> None:
    """Pack the loose objects. That removes none, so snapshots may be taken meanwhile."""
    with closing(Journal(place)) as journal:
        with lock(place.file("lock"), _PATIENCE_SECONDS):
            journal.remember(journal.memory | _fresh_counts())
            for leftover in Path(place.folder).glob("objects/*/tmp_*"):
                leftover.unlink(missing_ok=True)
        if trees := _trees(journal):
            _keep(git := Git.private(place.folder), trees)
            git.run("repack", "-d", "-n", "-q", "--keep-unreachable", "-a")


def _refuse_if_on_loan(place: SnapshotPlace) -> None:
    """During a loan, a snapshot is the only copy of the person's work."""
    if place.is_on_loan:
        raise SnapshotError("an in-place bisect has not given the files back yet")


def _fresh_counts() -> dict[str, float]:
    return {"changes": 0, "written": 0, "kept_up": time.time()}


def _trees(journal: Journal) -> list[str]:
    return [tree for (tree,) in journal.run("SELECT tree FROM snapshots WHERE tree != '' GROUP BY 1 ORDER BY max(id)")]


def _keep(git: Git, trees: list[str]) -> None:
    """Make one ref reach every tree. Unlike a chain of commits, it lets any of them go without a rewrite."""
    # Newest first, as git makes its deltas against what it meets first.
    listing = "".join(f"040000 tree {tree}\t{len(trees) - at:09}\n" for at, tree in enumerate(trees))
    Path(git.folder, "refs", "kept.lock").unlink(missing_ok=True)
    git.run("update-ref", "refs/kept", git.line("mktree", feed=listing.encode()))


def _remove(place: SnapshotPlace) -> None:
    # Moved first, so that a hook starts a new store and never writes into half of the old one.
    with lock(place.file("lock"), _PATIENCE_SECONDS):
        _refuse_if_on_loan(place)
        (removed := Path(place.folder).with_name("removed")).mkdir(exist_ok=True)
        os.rename(place.folder, removed / os.urandom(4).hex())
    # With whatever a process that was killed has left there.
    for each in removed.iterdir():
        shutil.rmtree(each, ignore_errors=True)
