"""What git's commands and output add to the changed files.

`git status` also shows the person's work. So a file that only git names counts as the agent's on three grounds: the
agent committed it, a command of the agent's may have touched that path, or an earlier status showed it unchanged.
"""

from fnmatch import fnmatchcase
from typing import NamedTuple

from think_tui.checks.git_commands import GitCommand
from think_tui.checks.git_output import Commit, GitFile
from think_tui.session.changed_files import ChangedFile, ChangedFiles, is_under
from think_tui.session.project_paths import absolute, is_built
from think_tui.session.turns import Step

_MOST_SUSPECTS = 50
_LISTS_NAMES = ("--stat", "--numstat", "--name-status", "--name-only")


class AgentCommit(NamedTuple):
    commit: Commit
    call: int


class GitEvidence:
    """Takes a conversation's calls in order, after their own effects have reached `changed`."""

    def __init__(self, changed: ChangedFiles) -> None:
        self.commits: list[AgentCommit] = []
        self._changed = changed
        # The first call that may have changed files unseen: since the last whole status, and since the last commit.
        self._unseen_since_status: int | None = None
        self._unseen_since_commit: int | None = None
        self._has_whole_status = False
        self._suspects: list[tuple[str, int]] = []
        self._theirs: set[str] = set()
        # The files that git has shown as changed by someone, each with the call that may have done it.
        self._unclaimed: dict[str, tuple[GitFile, int]] = {}
        self._added: list[str] = []
        self._last_commit: int | None = None
        self._counted_before: dict[str, ChangedFile] = {}

    def take(self, step: Step) -> None:
        call, changed = step.call.id, self._changed
        suspected = (changed.worktrees.within(each.path) for each in step.effects if not each.is_certain)
        self._suspects = [*self._suspects, *((each, call) for each in suspected if each)][-_MOST_SUSPECTS:]
        if step.is_opaque:
            self._unseen_since_status = self._unseen_since_status or call
            self._unseen_since_commit = self._unseen_since_commit or call
        status = next((each for each in reversed(step.git_commands) if each.verb == "status"), None)
        for command in step.git_commands:
            if command.verb == "commit":
                self._commit(step, command)
            elif command.verb in ("status", "diff"):
                self._see_all(step, status or command, committed=False)
            elif step.call.state == "done" or step.results or command.verb == "add":
                self._run(command, step)
        if step.git_commands:
            self._see_all(step, step.git_commands[-1], committed=True)
        if any(each.verb in ("diff", "show") and each.flags.isdisjoint(_LISTS_NAMES) for each in step.git_commands):
            changed.read |= {each.path: call for each in step.git.files if each.path in changed.files}
        if status and step.git.is_whole:
            self._drop_what_git_lacks(step, status)

    def _paths(self, command: GitCommand, step: Step) -> tuple[str, ...]:
        found = (self._changed.worktrees.within(absolute(each, step.folder)) for each in command.paths)
        return tuple(filter(None, found))

    def _is_in_project(self, command: GitCommand, step: Step) -> bool:
        return self._changed.worktrees.within(absolute(command.folder, step.folder)) is not None

    def _run(self, command: GitCommand, step: Step) -> None:
        changed, paths = self._changed, self._paths(command, step)
        if not self._is_in_project(command, step):
            return
        if command.verb == "worktree" and command.paths:
            changed.worktrees.add(absolute(command.paths[0], step.folder))
        elif command.verb == "add":
            self._stage(paths or (".",) * (not command.paths), only_tracked=bool(command.flags & {"-u", "--update"}))
        elif command.verb == "stash":
            changed.stash(paths, bool(command.flags & {"-u", "--include-untracked"}))
        elif command.verb == "unstash":
            changed.unstash()
        elif command.verb == "reset":
            changed.restore(".", (step.call.id, True), to_commit=True)
        if command.verb in ("switch", "unstash", "reset"):
            self._has_whole_status = False

    def _stage(self, folders: tuple[str, ...], only_tracked: bool = False) -> None:
        changed = self._changed
        self._added += folders
        for folder in folders:
            changed.unstage_gone(folder)
        for path in (each for folder in folders for each in changed.under(folder)):
            if not only_tracked or changed.files[path].status != "added" or path in changed.staged:
                changed.staged[path] = changed.files[path]

    def _commit(self, step: Step, command: GitCommand) -> None:
        """Take in a commit, if it was made. Its own line may be missing, as with `--quiet`."""
        changed, call = self._changed, step.call.id
        is_made = bool(step.git.commits) or (step.call.state == "done" and not command.is_filtered)
        if not (is_made and self._is_in_project(command, step)):
            return
        if command.flags & {"-a", "-am", "--all"} or command.paths:
            self._stage(self._paths(command, step) or (".",), only_tracked=True)
        known_before = set(changed.files)
        for path, (seen, by) in self._unclaimed.items():
            if seen.stage == "staged" or any(is_under(path, each) for each in self._added):
                self._adopt(path, seen, by)
        named = (each for each in self._added if "." in each.rpartition("/")[2][1:] and "*" not in each)
        for path in named if self._unseen_since_commit else ():
            self._adopt(path, GitFile(path, "staged"), self._unseen_since_commit or call)
        # A removal or a move counts as committed, since the log may not show how it was staged.
        removed = (path for path, each in changed.files.items() if each.status in ("deleted", "renamed"))
        changed.staged |= {path: changed.files[path] for path in (*removed, *(changed.files.keys() - known_before))}
        self._counted_before, changed.committed = changed.committed, dict(changed.staged)
        self._last_commit, self._unseen_since_commit = self._unseen_since_commit, None
        self._unclaimed, self._added = {}, []
        if "--amend" in command.flags:
            del self.commits[-1:]
        known = {each.commit.hash for each in self.commits[-len(step.git.commits) :]}
        self.commits += (AgentCommit(each, call) for each in step.git.commits if each.hash not in known)

    def _see_all(self, step: Step, command: GitCommand, committed: bool) -> None:
        for seen in step.git.files:
            if (seen.stage == "committed") == committed and (path := self._path_of(seen.path, seen, command, step)):
                source = seen.source and self._path_of(seen.source, seen, command, step)
                self._see(path, seen._replace(source=source))

    def _path_of(self, name: str, seen: GitFile, command: GitCommand, step: Step) -> str | None:
        if not self._is_in_project(command, step):
            return None
        if name.startswith(".../"):
            known = {each for each in (*self._changed.files, *self._unclaimed) if each.endswith(name[3:])}
            return known.pop() if len(known) == 1 else None
        if not seen.is_from_folder:
            return name
        path = self._changed.worktrees.within(absolute(name, absolute(command.folder, step.folder)))
        return path and path + "/" * name.endswith("/")

    def _see(self, path: str, seen: GitFile) -> None:
        if path in self._changed.files:
            self._correct(path, seen)
        elif path.endswith("/") or is_built(path) or path in self._theirs:
            return
        elif by := self._claimed_by(path, seen):
            self._adopt(path, seen, by)
        elif self._unseen_since_commit is None and seen.stage != "committed":
            self._theirs.add(path)
        elif self._unseen_since_commit and seen.stage != "committed":
            before = self._unclaimed.get(path, (seen, 0))[0]
            merged = seen._replace(status=seen.status or before.status, source=seen.source or before.source)
            is_counted = seen.added is not None or before.added is None
            self._unclaimed[path] = (
                merged if is_counted else merged._replace(added=before.added, removed=before.removed),
                self._unseen_since_commit,
            )

    def _claimed_by(self, path: str, seen: GitFile) -> int | None:
        """The call that we take to have changed a file which only git names. None with no ground for any."""
        names = list(filter(None, (path, seen.source)))
        for folder, known in self._changed.files.items():
            if folder.endswith("/") and any(each.startswith((folder, known.source or folder)) for each in names):
                return known.at[0]
        for suspect, call in reversed(self._suspects):
            is_near = any(is_under(each, suspect) or fnmatchcase(each, suspect.replace("**/", "*")) for each in names)
            if is_near and (seen.stage != "untracked" or suspect != "."):
                return call
        if seen.stage == "committed":
            return self._last_commit
        was_unchanged = self._has_whole_status and path not in self._unclaimed
        return self._unseen_since_status if was_unchanged else None

    def _adopt(self, path: str, seen: GitFile, call: int) -> None:
        changed = self._changed
        if path in changed.files or path in self._theirs or is_built(path):
            return
        counts = (seen.added, seen.removed) if seen.added is not None and seen.removed is not None else None
        changed.files[path] = ChangedFile(seen.status or "modified", (call,), (call, False), seen.source, False, counts)
        changed.files.pop(seen.source or "", None)
        if seen.stage == "committed":
            changed.staged[path] = changed.committed[path] = changed.files[path]

    def _correct(self, path: str, seen: GitFile) -> None:
        """Take git's word for a changed file, where git compares it with what it was when the conversation began."""
        changed, known = self._changed, self._changed.files[path]
        if seen.stage == "committed":
            is_whole_change = path not in self._counted_before and changed.committed.get(path) is known
        else:
            is_staged = changed.staged.get(path) is known or path not in changed.staged
            is_whole_change = path not in changed.committed and (
                is_staged if seen.stage == "staged" else path not in changed.staged
            )
        if not is_whole_change or path in self._theirs:
            return
        better = known
        if seen.status and (seen.status != "modified" or known.status == "added") and seen.stage != "untracked":
            is_overwritten = (known.status, seen.status) == ("added", "modified")
            better = known._replace(status=seen.status, source=seen.source, has_diffs=known.has_diffs > is_overwritten)
            if seen.source and (old := changed.files.get(seen.source)) and old.status == "deleted":
                del changed.files[seen.source]
                better = better._replace(has_diffs=False)
        if seen.added is not None and seen.removed is not None and (known.status != "renamed" or seen.source):
            better = better._replace(counts=(seen.added, seen.removed))
        for files in (changed.staged, changed.committed, changed.files):
            if files.get(path) is known:
                files[path] = better

    def _drop_what_git_lacks(self, step: Step, command: GitCommand) -> None:
        """After a whole status, drop the commands' changes that git does not know of, such as to ignored files."""
        if not self._is_in_project(command, step):
            return
        changed = self._changed
        names = ((name, each) for each in step.git.files for name in (each.path, each.source) if name)
        listed = {path for name, each in names if (path := self._path_of(name, each, command, step))}
        folders = tuple(each for each in listed if each.endswith("/"))
        # The status may have come before this very command's changes.
        later = [] if command.is_last else [step.call.id]
        for path, known in list(changed.files.items()):
            if path in changed.committed or not known.is_from_shell or known.at[0] in later:
                continue
            if path not in listed and not path.startswith(folders):
                del changed.files[path]
        self._has_whole_status, self._unseen_since_status, self._suspects = True, None, []
