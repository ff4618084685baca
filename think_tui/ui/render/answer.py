"""A conversation's answer: whether it works, what to review first, and what was asked, said and dropped."""

from collections.abc import Iterable, Sequence
from heapq import merge
from itertools import islice

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from think_tui.costs.cost import Cost
from think_tui.session.captions import describe
from think_tui.session.changes import Change, total_in_words
from think_tui.session.endings import ending_of
from think_tui.session.last_pass import last_pass
from think_tui.session.outcome import gist_of_task, last_words, prompt_behind, tasks_among
from think_tui.session.points import before_call
from think_tui.session.projection import Session
from think_tui.session.records import DeadEnd, Note, Nudge, Remark
from think_tui.session.review_order import ReviewedFile, review_order
from think_tui.session.rewound import standing
from think_tui.session.turns import Step
from think_tui.text.display import counted, listed, one_line, shorten
from think_tui.ui.render import steps
from think_tui.ui.render import story_parts as parts
from think_tui.ui.render.forks import link_text
from think_tui.ui.render.lines import StyledLine, cut, cut_left, width_of, wrap
from think_tui.ui.render.page import TextPage
from think_tui.ui.state.costs import Costs
from think_tui.ui.state.items import ForkLink, Item, Stop

_LABEL_CELLS = 9
_MOST_SENTENCES = 8
_MOST_TASKS = 4
_MOST_LISTED = 8
_MOST_REMARKS = 30
_ROOM_FOR_REASONS = 72


class AnswerPage:
    """Draws a conversation's answer, and collects its `stops`. `linked` are the thinking sessions that it shows."""

    def __init__(self, page: TextPage, session: Session, costs: Costs, linked: Sequence[Session] = ()) -> None:
        self.stops: list[Stop] = []
        self._page, self._styles = page, page.styles
        self._session, self._linked, self._costs = session, linked, costs
        self._turns = [each for each in session.story.turns if not each.is_rewound]

    def draw(self, most_files: int, forks: Iterable[ForkLink] = ()) -> None:
        page, story = self._page, self._session.story
        self.draw_standing(most_files)
        page.gap()
        self._asked_and_said()
        self._dropped()
        for at, link in enumerate(islice(forks, _MOST_LISTED)):
            told = "  ".join(filter(None, [link.listing.answer.marked_label, link_text(link)]))
            self._labelled("" if at else "Attempts", told, link, 2)
        for at, (commit, call) in enumerate(story.work.changes.commits[-_MOST_LISTED:]):
            self._labelled("" if at else "Commits", f"{commit.hash[:7]} {commit.subject}", story.steps[call].call, 1)
        self._struggles()
        self._remarks("nudge", Nudge)
        self._remarks("note", Note)
        parts.draw_plan(page, story.plan)
        self._about()

    def draw_standing(self, most_files: int) -> None:
        """Draw the verdict, and the files to review first."""
        page, session, styles = self._page, self._session, self._styles
        work = session.story.work
        lines, files = work.verdict.lines(), review_order(session, work)
        of_checks = [each for each in lines if each.check]
        for line in (*of_checks[:_MOST_SENTENCES], *(each for each in lines if not each.check)):
            drawn = parts.verdict_lines(session, line, styles, page.width)
            self._add(drawn, session.story.steps[line.check.call].call if line.check else None)
            if line.check and line is lines[0] and line.check.state == "failed":
                self._how_it_broke(session.story.steps[line.check.call])
        parts.draw_more(page, len(of_checks) - _MOST_SENTENCES)
        if not files:
            is_seen = any(step.seen for turn in self._turns for step in turn.steps)
            shows = "The log and the snapshots show" if is_seen else "The log shows"
            were_made = any(step.has_changed_files for turn in self._turns for step in turn.steps)
            page.text("No change to the project remains." if were_made else f"{shows} no change.", styles.muted)
            return
        page.heading(f"Review first · {total_in_words([each.change for each in files])}")
        shown = files if len(files) <= most_files + 1 else files[:most_files]
        counts = max(width_of(parts.net_counts(each.change, styles)) for each in shown)
        reasons = max(cell_len(each.reason) for each in shown) if page.width >= _ROOM_FOR_REASONS else 0
        for file in shown:
            self._add(self._file(file, counts, reasons), file.change)
        if rest := [each.change for each in files[len(shown) :]]:
            self._add([[Segment(total_in_words(rest, "more file"), styles.muted)]], rest[0])

    def _how_it_broke(self, failed: Step) -> None:
        """Say when the worst failure last passed, and which call broke it if a bisect has found that."""
        session, styles = self._session, self._styles
        passed = last_pass(session.story, failed)
        if passed:
            self._page.text(f"  It last passed at {before_call(session, passed.step).name}.", styles.muted)
        since = passed.step.call.id if passed else 0
        for step in session.story.steps.values():
            if (found := step.bisected) and since <= step.call.id <= failed.call.id:
                who = before_call(session, step).name + " or a call beside it" * bool(found.rivals)
                told = f"◆ {who} broke {found.broke or 'it'}: {steps.subject_of(step, session.directory, 200)}"
                self._add([[Segment(cut(told, self._page.width), styles.bad)]], step.call)

    def _add(self, lines: list[StyledLine], target: Item | Change | None) -> None:
        start = len(self._page.lines)
        self._page.lines += lines
        if target is not None:
            self.stops.append(Stop(start, start + len(lines), target))

    def _file(self, file: ReviewedFile, counts_cells: int, reason_cells: int) -> list[StyledLine]:
        styles, width = self._styles, self._page.width
        reason = file.reason if file.reason != "deleted" else ""
        source = file.change.source
        reason = reason or (f"from {cut_left(one_line(source), width - 7)}" if source else "")
        style = styles.doubt if file.reason else styles.muted
        counts = parts.net_counts(file.change, styles)
        if reason_cells and cell_len(reason) <= reason_cells:
            end = [Segment(reason, style), Segment(" " * (counts_cells - width_of(counts) + 2)), *counts]
            return [parts.file_line(file.change, styles, width, end)]
        below = [[Segment(f"  {cut(reason, width - 2)}", style)]] if reason else []
        return [parts.file_line(file.change, styles, width), *below]

    def _labelled(self, label: str, text: str, target: Item, most: int, style: Style | None = None) -> None:
        room = max(4, self._page.width - _LABEL_CELLS)
        labels = [label, *[""] * most]
        lines = [
            [Segment(name.ljust(_LABEL_CELLS), self._styles.muted), Segment(piece, style or self._styles.text)]
            for name, piece in zip(labels, wrap(shorten(text, 700), room, room, most), strict=False)
        ]
        self._add(lines, target)

    def _asked_and_said(self) -> None:
        tasks = tasks_among(self._turns)
        shown = [*tasks[:1], *tasks[1:][1 - _MOST_TASKS :]]
        for at, task in enumerate(shown):
            self._labelled("Then" if at else "Asked", gist_of_task(task), task, 1 if at else 2, self._styles.human)
            if not at and len(tasks) > len(shown):
                more = f"{'':{_LABEL_CELLS}}… {counted(len(tasks) - len(shown), 'more request')}"
                self._page.text(more, self._styles.muted)
        # The last words may be no more than "Committed."
        working = [turn for turn in self._turns if any(step.has_changed_files for step in turn.steps)]
        everything = [thought for turn in self._turns for thought in turn.thoughts]
        rewound = set(standing(self._session).thoughts)
        spoken = filter(None, [last_words(working[-1].thoughts) if working else None, last_words(everything)])
        for at, words in enumerate(each for each in dict.fromkeys(spoken) if each.id not in rewound):
            self._labelled("Last" if at else "Said", f"“{parts.said(words, 600)}”", words, 2 if at else 3)
        if self._turns and not (ending := ending_of(self._session, self._turns[-1])).is_closed:
            told = "was interrupted" if ending.was_interrupted else "has no closing message"
            self._page.text(f"{'':{_LABEL_CELLS}}The last turn {told}.", self._styles.doubt)

    def _among(self, kind: type[Remark]) -> list[tuple[Session, Remark]]:
        lists = ([(each, remark) for remark in each.all(kind)] for each in (self._session, *self._linked))
        return list(merge(*lists, key=lambda each: each[1].at))

    def _dropped(self) -> None:
        found = self._among(DeadEnd)
        for at, (session, end) in enumerate(found[-_MOST_LISTED:]):
            if isinstance(end, DeadEnd):
                told = _dropped_in_words(session, end, self._costs.of_dead_end(session, end))
                self._labelled("" if at else "Dropped", told, _row_of(session, end), 2)
        parts.draw_more(self._page, len(found) - _MOST_LISTED, ", earlier")

    def _struggles(self) -> None:
        found = [each for turn in self._turns for each in turn.struggles if len(each.checks) > 1]
        if found:
            self._page.heading(counted(len(found), "struggle"))
        for struggle in found[-_MOST_LISTED:]:
            cost = self._costs.of_struggle(self._session, struggle)
            self._add([parts.struggle_line(struggle, self._styles, self._page.width, cost.figure)], struggle)
        parts.draw_more(self._page, len(found) - _MOST_LISTED, ", earlier")

    def _remarks(self, noun: str, kind: type[Remark]) -> None:
        if found := self._among(kind):
            self._page.heading(counted(len(found), noun))
        for session, remark in found[-_MOST_REMARKS:]:
            told, thought = describe(remark), session.thoughts.get(remark.anchor)
            self._labelled(f"step {thought.number}" if thought else "", f"{told.label}: {told.text}", remark, 2)
        parts.draw_more(self._page, len(found) - _MOST_REMARKS, ", earlier")

    def _about(self) -> None:
        page, session, muted = self._page, self._session, self._styles.muted
        story = session.story
        own = [each for each in story.turns if not each.is_inherited]
        turns = counted(sum(each.prompt is not None and not each.is_rewound for each in own), "turn")
        took, calls = parts.long_duration(sum(each.seconds for each in own)), sum(len(each.steps) for each in own)
        page.gap()
        page.text(" · ".join([turns, counted(session.own_steps, "step"), counted(calls, "call"), took]), muted)
        if tokens := story.tokens:
            page.text(f"Tokens: {tokens.input:,} in ({tokens.cached:,} cached), {tokens.output:,} out", muted)
        if cost := self._costs.of_session(session).sentence:
            page.text(f"Cost: {cost}", muted)
        page.text(" · ".join(filter(None, (session.id, session.client, session.directory, story.git_branch))), muted)


def _dropped_in_words(session: Session, end: DeadEnd, cost: Cost) -> str:
    price = f" ({cost.brief})" if cost.brief else ""
    if rewound := session.story.rewinds.get(end.evidence or 0):
        return f"Rewound{price}: the files, to {rewound.point}"
    step, first = session.story.steps.get(end.evidence or 0), session.thoughts.get(next(iter(end.thoughts), 0))
    if step and step.files:
        what = "edit of " + listed((each.path.rpartition("/")[2] for each in step.files), 3)
    else:
        what = f"“{shorten(end.ideas[0], 80) if end.ideas else parts.said(first, 80)}”" if first else ""
    prompt = prompt_behind(session, end)
    said = (step and step.refusal) or (prompt and parts.said(prompt, 240))
    why = f"You said “{said}”" if said else "" if end.evidence else end.reason
    return ". ".join(filter(None, [f"{describe(end).label}{price}: {what}".rstrip(": "), why]))


def _row_of(session: Session, end: DeadEnd) -> Item:
    """The row that shows a dead end. One that was inferred has only its evidence's."""
    return session.remarks.get(end.evidence or end.note or 0) or end
