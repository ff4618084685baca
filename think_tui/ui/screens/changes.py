"""Changes by file: the files, and the hunks of one, each a key away from the thought that made it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Container

from think_tui.session.changes import Change, ChangeList, total_in_words
from think_tui.session.outcome import FileHistory, file_histories
from think_tui.session.projection import Session
from think_tui.session.review_order import ReviewedFile, is_one_file, review_order
from think_tui.session.turns import Step
from think_tui.text.display import one_line
from think_tui.ui.render import bars
from think_tui.ui.render.changes import EditHunk, file_entry, net_pieces_of, piece_lines, pieces_by_another, pieces_of
from think_tui.ui.render.lines import StyledLine, cut_left
from think_tui.ui.screens.base import FAR, KeyedScreen
from think_tui.ui.watcher import Changed
from think_tui.ui.widgets.choices import ChoiceList
from think_tui.ui.widgets.hunks import Hunks
from think_tui.ui.widgets.painted import Bar

if TYPE_CHECKING:
    from think_tui.snapshots.trees import TreeChange

_WIDE = 120
_HUNKS_IN_A_PAGE = 3
_FILE_MOVES = {"unfold": 1, "next_pane": 1, "fold": -1}
_HUNK_MOVES = {"down": 1, "up": -1, "page_down": _HUNKS_IN_A_PAGE, "page_up": -_HUNKS_IN_A_PAGE}


class ChangeSpan(NamedTuple):
    """The changes between two points: the conversation's `own`, and the `others`, with who made each."""

    title: str
    own: ChangeList
    others: Sequence[tuple["TreeChange", str]]

    def files(self, session: Session) -> list[ReviewedFile]:
        found = {each.path: each for each in session.changes(self.own)}
        for other, _ in self.others:
            known = found.get(other.path)
            # The counts of two diffs do not add up to those of their sum.
            counts = (None, None) if known else (other.added, other.removed)
            found[other.path] = Change(other.path, (known or other).status, *counts, calls=known.calls if known else ())
        return [ReviewedFile(each, "") for each in found.values()]

    def pieces_of(self, session: Session, change: Change) -> list[EditHunk]:
        own = net_pieces_of(session, change, self.own) if change.calls else []
        theirs = (
            pieces_by_another(each.path, each.hunks, maker) for each, maker in self.others if each.path == change.path
        )
        return [*own, *(piece for pieces in theirs for piece in pieces)]


class Changes(KeyedScreen):
    """The screen of changed files and their hunks.

    It shows the net diff, or else each edit. It opens at `path`, at the first of the calls that are `near` the tree's
    cursor, or at the hunk that the person left to go there. With a `span`, it shows only that.
    """

    def __init__(
        self, session: Session, near: Sequence[Step], path: str | None = None, span: ChangeSpan | None = None
    ) -> None:
        super().__init__()
        self._span = span
        self._session, self._seq, self._near, self._path = session, session.seq, near, path
        self._is_net = True
        self._pieces: list[EditHunk] = []
        self.files: ChoiceList[ReviewedFile | FileHistory] = ChoiceList(
            "files",
            lambda: self.ui.styles,
            lambda each, width: file_entry(each, self.ui.styles, width),
            1,
            self._choose,
        )
        self.hunks = Hunks(lambda: self.ui.styles, self._piece_lines, self._set_titles)

    def compose(self) -> ComposeResult:
        yield Container(self.files, self.hunks)
        yield Bar("footer", self._footer)

    def on_mount(self) -> None:
        left_at, first = self.ui.left_changes_at, self._near[0] if self._near else None
        if left_at and left_at[0] in self._near:
            _, path, index, self._is_net = left_at
            self._load(path)
        else:
            changed = (each.path for each in self._session.changes() if first and first.call.id in each.calls)
            in_net = next(changed, None)
            # An edit that was refused is in no net diff, and the person has asked for that one.
            self._is_net = not (first and first.files) or in_net is not None
            self._load(self._path or in_net or (first.files[0].path if first and first.files else None))
            made_by = (at for at, each in enumerate(self._pieces) if first and first.call.id in _calls_of(each))
            index = next(made_by, 0)
        self.hunks.show(len(self._pieces), index)

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= _WIDE, "-beside")
        self._set_titles()

    def changed(self, what: Changed) -> None:
        super().changed(what)
        if self._seq != self._session.seq:
            self._seq = self._session.seq
            self._load(self.files.current.change.path if self.files.current else None)
            self.hunks.grow(len(self._pieces))

    def take_key(self, key: str) -> bool:
        action, at = self.ui.keymap.action(key) or "", self.files.index or 0
        if key == "escape" or action in ("back", "quit", "changes"):
            self.close()
        elif action == "open":
            self._go_to_thought()
        elif action == "toggle" and not self._span:
            self._is_net = not self._is_net
            self._load(self.files.current.change.path if self.files.current else None)
            self.hunks.show(len(self._pieces), 0)
            self.query_one(Bar).update()
        elif action == "help":
            self.ui.perform(action)
        elif action in _FILE_MOVES:
            self._open((at + _FILE_MOVES[action]) % len(self.files.entries))
        elif action in ("first", "latest"):
            self._open(*((0, 0) if action == "first" else (FAR, FAR)))
        elif by := _HUNK_MOVES.get(action):
            if not self.hunks.move(by):
                self._cross(by > 0)
        elif action in ("next_branch", "previous_branch"):
            self._jump(action == "next_branch")
        return True

    def _jump(self, is_forward: bool) -> None:
        """Move to the start of the next edit, or of the one before."""
        here, starts = self.hunks.index, [at for at, each in enumerate(self._pieces) if each.opens_edit]
        if beyond := [at for at in starts if (at > here if is_forward else at < here)]:
            self.hunks.select(beyond[0 if is_forward else -1])
        else:
            self._cross(is_forward)

    def _cross(self, is_forward: bool) -> None:
        at = (self.files.index or 0) + (1 if is_forward else -1)
        if 0 <= at < len(self.files.entries):
            self._open(at, 0 if is_forward else FAR)

    def _load(self, path: str | None) -> None:
        session = self._session
        net = self._span.files(session) if self._span else review_order(session, session.story.work)
        histories = [] if self._span else file_histories(session)
        self._is_net = bool(net) and (self._is_net or not histories)
        files: Sequence[ReviewedFile | FileHistory] = net if self._is_net else histories
        if not files:
            self.close()
            return
        # A history's path is from the agent's directory, which may lie below the worktree.
        alike = (at for at, each in enumerate(files) if path and is_one_file(each.change.path, path))
        at = next((at for at, each in enumerate(files) if each.change.path == path), next(alike, 0))
        self.files.styles.height = len(files) + 2
        self._show_file(files, at)

    def _show_file(self, files: Sequence[ReviewedFile | FileHistory], at: int) -> None:
        self.files.show(files, at)
        if isinstance(file := files[self.files.index or 0], ReviewedFile):
            self._pieces = (self._span.pieces_of if self._span else net_pieces_of)(self._session, file.change)
        else:
            self._pieces = pieces_of(self._session, file)

    def _open(self, file: int, hunk: int = 0) -> None:
        self._show_file(self.files.entries, file)
        self.hunks.show(len(self._pieces), hunk)

    def _choose(self, file: ReviewedFile | FileHistory) -> None:
        self._open(self.files.entries.index(file))

    def _go_to_thought(self) -> None:
        piece = self._pieces[self.hunks.index]
        if piece.step is None:
            self.ui.flash("No thought of this conversation is known to be behind it.")
            self.query_one(Bar).update()
            return
        self.ui.left_changes_at = None if self._span else (piece.step, piece.path, self.hunks.index, self._is_net)
        call = piece.step.call
        thought = self._session.thoughts.get(call.anchor)
        self.close()
        self.ui.main.activate(self.ui.main.thoughts)
        # With no thought behind it, the edit's own row is nearer than the prompt.
        self.ui.attempt(lambda: self.ui.navigation.go_to(thought if thought and thought.kind != "prompt" else call))

    def _piece_lines(self, at: int, width: int, is_first: bool) -> Sequence[StyledLine]:
        return piece_lines(self._session, self._pieces[at], self.ui.styles, max(8, width), is_first)

    def _set_titles(self) -> None:
        if history := self.files.current:
            net = [each.change for each in self.files.entries if isinstance(each, ReviewedFile)]
            title = f"{self._span.title if self._span else 'Net diff'}: {total_in_words(net)}" if net else "Each edit"
            place = f"{(self.files.index or 0) + 1} of {len(self.files.entries):,}"
            self.files.set_titles(title, place)
            room = self.app.size.width * (7 if self.has_class("-beside") else 10) // 10 - 8
            self.hunks.set_titles(
                cut_left(one_line(history.change.path), room), f"hunk {self.hunks.index + 1} of {self.hunks.count:,}"
            )

    def _footer(self, width: int) -> StyledLine:
        ui = self.ui
        hints = [
            (8, "down", "hunk"),
            (5, "next_branch", "next edit"),
            (7, "fold", "file"),
            (9, "open", "go to its thought"),
            *[(6, "toggle", "each edit" if self._is_net else "net diff")] * (not self._span),
            (10, "back", None),
        ]
        return ui.flashed(width) or bars.footer(hints, ui.keymap, ui.styles, width)


def _calls_of(piece: EditHunk) -> tuple[int, ...]:
    return piece.calls or ((piece.step.call.id,) if piece.step else ())
