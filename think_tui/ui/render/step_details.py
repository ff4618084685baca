"""A conversation's rows in full: an edit by its diff, a check by its failure, a turn by how it ended."""

from collections.abc import Callable, Iterable, Sequence

from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from think_tui.checks.output import headline
from think_tui.costs.cost import Cost
from think_tui.session.activity import FileChange
from think_tui.session.captions import stop_sentence
from think_tui.session.last_pass import last_pass
from think_tui.session.outcome import fate_of, last_words
from think_tui.session.points import before_call
from think_tui.session.projection import Session
from think_tui.session.receipts import stopped_calls
from think_tui.session.records import DeadEnd, Thought
from think_tui.session.turns import Step, Struggle, Turn
from think_tui.text.days import day_of
from think_tui.text.display import clean, counted, one_line, shorten
from think_tui.text.hunks import parse_hunks
from think_tui.ui.bindings import Bindings
from think_tui.ui.render import story_parts as parts
from think_tui.ui.render.diff import digits_of, hunk_lines
from think_tui.ui.render.lines import clock, cut_left, spread, wrap
from think_tui.ui.render.page import TextPage
from think_tui.ui.state.costs import Costs
from think_tui.ui.state.earlier_errors import FindEarlier
from think_tui.ui.state.items import dead_end_of

# The detail pane is drawn at each move of the cursor, so its limits are lower than the full-screen reader's.
_PANE_ROWS = 80
_READER_ROWS = 5000
_MOST_WRAPS = 40
_MOST_LISTED = 12
_MOST_NAMED = 3
_PROMPT_LINES = 4
_KINDS = {"read": "Read", "search": "Search", "edit": "Edit", "plan": "Plan", "agent": "Subagent"}
_FATES = {
    "undone": "Undone later",
    "rewound": "Rewound later",
    "failed": "Not made: the edit failed",
    "unanswered": "No result yet",
}


def step_title(step: Step) -> str:
    if step.call.state == "refused":
        return f"Refused {'command' if step.is_shell else 'edit' if step.kind == 'edit' else step.call.tool}"
    if step.check:
        title = "Check" if step.check == "unknown" else f"Check {step.check}"
        return title + (f" · try {step.try_number}" if step.try_number else "")
    if step.kind == "edit" and step.files:
        name = step.files[0].path.rpartition("/")[2] if len(step.files) == 1 else counted(len(step.files), "file")
        return f"Edit · {name}"
    title = "Command" if step.is_shell else _KINDS.get(step.kind, step.call.tool)
    return title + (" failed" if step.call.state == "failed" else "")


def _names(failing: Sequence[str]) -> str:
    more = f" and {len(failing) - _MOST_NAMED} more" if len(failing) > _MOST_NAMED else ""
    return ", ".join(shorten(name, 120) for name in failing[:_MOST_NAMED]) + more


class StepDetails:
    """Draws a conversation's rows in full.

    `output_of` gives a call's output from the client's log. With `is_whole`, for the full-screen reader, less is left
    out.
    """

    def __init__(
        self,
        page: TextPage,
        session: Session,
        keymap: Bindings,
        output_of: Callable[[Step], str | None],
        is_whole: bool,
        costs: Costs,
        earlier: FindEarlier,
    ) -> None:
        self._costs, self._earlier = costs, earlier
        self._page = page
        self._styles = page.styles
        self._session = session
        self._key = keymap.label
        self._output_of = output_of
        self._is_whole = is_whole
        self._rows_left = _READER_ROWS if is_whole else _PANE_ROWS
        self._most_listed = _READER_ROWS if is_whole else _MOST_LISTED

    def step(self, step: Step) -> None:
        self._bisected(step)
        if step.kind == "edit" and step.files:
            self._edit(step)
        else:
            self._call(step)

    def _bisected(self, step: Step) -> None:
        if found := step.bisected:
            who = f"This call or {self._points(found.rivals)}" if found.rivals else "This call"
            told = f"◆ {who} broke {found.broke or shorten(found.command, 120)}. Found in {counted(found.runs, 'run')}."
            self._page.text(told, self._styles.bad + Style(bold=True))
            self._page.text(
                f"{self._key('veto')} vetoes it. {self._key('lessons')} keeps it as a lesson.", self._styles.muted
            )

    def _points(self, calls: Iterable[int]) -> str:
        steps = filter(None, map(self._session.story.steps.get, dict.fromkeys(calls)))
        return " or ".join(before_call(self._session, each).name for each in steps)

    def _doubts(self, step: Step) -> None:
        """Say who else may have made the changes on this row, and whose this call may have made."""
        page, files = self._page, step.seen.files if step.seen else ()
        others = [self._points(rival for each in files for rival in each.rivals)]
        others += ["another agent's call"] * any(each.is_shared for each in files)
        if told := " or ".join(filter(None, others)):
            page.text(f"It ran at the same time as {told}, which may have made these changes.", self._styles.doubt)
        if step.rival_of:
            page.text(f"It may have made the changes shown at {self._points(step.rival_of)}.", self._styles.doubt)

    def calls(self, steps: Sequence[Step], most: int | None = None) -> None:
        most = most or self._rows_left
        for step in steps[:most]:
            self._page.lines += parts.step_line(step, self._styles, self._page.width)
        parts.draw_more(self._page, len(steps) - most)

    def lookups(self, steps: Sequence[Step]) -> None:
        if len(steps) == 1:
            self.step(steps[0])
            return
        self.calls(steps)
        if not self._is_whole:
            self._page.text(f"{self._key('open')} shows what they gave", self._styles.muted)
        self._because(steps[0])
        if not self._is_whole:
            return
        for step in steps[: _MOST_LISTED * 4]:
            self._page.heading(f"{step.call.tool} {cut_left(one_line(step.subject), self._page.width - 12)}")
            self._output(step, _PANE_ROWS * 2)
        parts.draw_more(self._page, len(steps) - _MOST_LISTED * 4)

    def struggle(self, struggle: Struggle) -> None:
        page, styles, first = self._page, self._styles, struggle.checks[0]
        mark, style = parts.struggle_mark(struggle, styles)
        took = parts.long_duration(struggle.checks[-1].call.at - first.call.at)
        runs = f"{counted(len(struggle.checks), 'run')} in {took}" if len(struggle.checks) > 1 else "run once"
        page.add(
            Text.assemble(
                (f"{mark} {struggle.outcome.capitalize()}", style + Style(bold=True)), (f" · {runs}", styles.muted)
            )
        )
        self._cost("It cost", self._costs.of_struggle(self._session, struggle))
        self._command(first.check_key or first.subject)
        self._seen_before(first)
        edits: list[Step] = []
        for step in first.turn.steps[first.turn.steps.index(first) :]:
            if step not in struggle.checks:
                edits += [step] if step.kind == "edit" or step.has_changed_files else []
            else:
                page.heading(
                    f"Try {step.try_number}" if step.try_number else "At first" if step is first else "Run again"
                )
                if edits and (thought := self._session.thoughts.get(edits[0].call.anchor)) and thought.kind != "prompt":
                    parts.draw_said(page, [thought], 2)
                self.calls(edits, self._most_listed)
                self._result_line(step)
                edits = []
        if edits and not struggle.is_fixed:
            page.heading("Edits since")
            self.calls(edits, self._most_listed)
        if failed := next((each for each in reversed(struggle.checks) if each.check == "failed"), None):
            page.heading("The last failure", styles.bad)
            self._output(failed)

    def prompt(self, prompt: Thought, turn: Turn) -> None:
        """Draw a prompt and its turn. In the detail pane a long prompt is cut, so that the turn's end shows."""
        page, most = self._page, self._most_listed
        if self._is_whole or len(prompt.text) + prompt.text.count("\n") * page.width <= _PROMPT_LINES * page.width:
            page.prose(prompt.text)
        else:
            page.text(shorten(prompt.text, (_PROMPT_LINES - 1) * page.width))
            page.text(f"{self._key('open')} shows the whole prompt", self._styles.muted)
        steps = sum(each.kind != "prompt" for each in turn.thoughts)
        if not steps and not turn.steps:
            return
        size = f"{counted(steps, 'step')}, {counted(len(turn.steps), 'call')}, {parts.long_duration(turn.seconds)}"
        page.heading(f"Rewound: {size}" if turn.is_rewound else size, self._styles.bad if turn.is_rewound else None)
        session, files = self._session, self._session.changes_in(turn)
        self._cost("This turn cost", self._costs.of_turn(session, turn))
        if verdict := session.story.verdict_after(turn):
            for line in verdict.lines()[:most]:
                page.lines += parts.verdict_lines(session, line, self._styles, page.width)
        elif files and not turn.checks:
            page.text("No check was run in this turn.", self._styles.doubt)
        if words := last_words(turn.thoughts):
            parts.draw_said(page, [words], 4)
        parts.draw_files(page, files, most, self._key("changes"))
        parts.draw_struggles(page, turn.struggles, most)

    def dead_end(self, dead_end: DeadEnd, with_evidence: bool) -> None:
        step = self._session.story.steps.get(dead_end.evidence or 0)
        if not (with_evidence and step and dead_end_of(self._session, step)):
            self.cost_of(dead_end)
            self._how_to_lift()
        if not with_evidence:
            return
        if step:
            self._page.heading("The edit that undid it" if step.undoes else step_title(step))
            self.step(step)
        elif dead_end.source == "rewind":
            self._page.heading("What was taken back")
            thoughts = [self._session.thoughts[each] for each in dead_end.thoughts[: self._most_listed]]
            parts.draw_said(self._page, thoughts, 2)
            parts.draw_more(self._page, len(dead_end.thoughts) - len(thoughts))

    def cost_of(self, dead_end: DeadEnd) -> None:
        self._cost("This dead end cost", self._costs.of_dead_end(self._session, dead_end))

    def _cost(self, lead: str, cost: Cost) -> None:
        if cost.sentence:
            self._page.text(f"{'Cost:' if cost.dollars is None else lead} {cost.sentence}", self._styles.muted)

    def _seen_before(self, step: Step) -> None:
        if earlier := self._earlier(self._session, step):
            count, key = counted(earlier.conversations, "earlier conversation"), self._key("earlier_error")
            mended = f", where `{shorten(earlier.worked, 120)}` worked" if earlier.worked else ""
            goes = f"{key or 'The palette'} goes to “{shorten(earlier.title, 40)}”, {day_of(earlier.at)}{mended}."
            self._page.text(f"This error came up in {count}. {goes}", self._styles.doubt)

    def _edit(self, step: Step) -> None:
        page, styles = self._page, self._styles
        self._refusal(step)
        if told := _FATES.get(fate_of(step)):
            if step.undone_by and not set(step.paths) <= set(step.undone_by.paths):
                told = "Partly undone later"
            page.text(told + self._place(step.undone_by), styles.muted if step.call.state == "running" else styles.bad)
        if step.undoes:
            page.text(f"↻ Undoes the edit{self._place(step.undoes)}", styles.doubt)
        if dead_end := dead_end_of(self._session, step):
            self.cost_of(dead_end)
            self._how_to_lift()
        if step.call.state == "failed":
            self._verbatim(self._session.evidence(step).output, _MOST_LISTED)
        if self._is_whole:
            self._because(step)
        page.part((step, "diffs", step.diff_seq), lambda: self._diffs(step))
        if not self._is_whole:
            self._because(step)

    def _diffs(self, step: Step) -> None:
        page, diffs, hidden = self._page, self._session.evidence(step).diffs, 0
        for change in step.files:
            if self._is_whole or change is not step.files[0]:
                page.gap()
            page.lines.append(parts.file_line(change, self._styles, page.width))
            hidden += self._diff(
                change, "\n".join(hunks.removesuffix("\n") for path, hunks in diffs if path == change.path)
            )
        self._cut_short(hidden)

    def _diff(self, change: FileChange, diff: str) -> int:
        """Draw one file's diff. Returns how many of its rows there was no room for."""
        page, hunks, hidden = self._page, parse_hunks(diff), 0
        digits = digits_of(hunks)
        for at, hunk in enumerate(hunks):
            shown = hunk[: self._rows_left]
            self._rows_left -= len(shown)
            hidden += len(hunk) - len(shown)
            if shown:
                page.lines += [[Segment("╌" * page.width, self._styles.faint)]] if at else []
                page.lines += hunk_lines(change.path, shown, self._styles, page.width, digits)
        if not hunks:
            page.text(parts.NO_DIFF, self._styles.muted)
        return hidden

    def _call(self, step: Step) -> None:
        page, styles = self._page, self._styles
        if step.kind == "plan" and step.call.state == "done" and self._session.story.plan:
            page.text("It changed the plan, which now stands so:", styles.muted)
            parts.draw_plan(page, self._session.story.plan)
            self._because(step)
            return
        if step.is_shell:
            # A long command would push a check's failure out of a short pane.
            is_brief = step.check == "failed" and not self._is_whole and len(step.subject) > page.width
            self._command(shorten(step.check_key, 2 * page.width - 20) if is_brief else step.subject)
        else:
            page.text(f"{step.call.tool} {step.subject or step.call.text}", styles.strong)
        self._refusal(step)
        if step.call.state != "refused" and step.call.id not in stopped_calls(self._session):
            self._facts(step)
            self._seen_before(step)
        if step.call.state not in ("refused", "running"):
            self._output(step)
        self._doubts(step)
        if step.files:
            page.heading("What it changed")
            page.part((step, "diffs", step.diff_seq), lambda: self._diffs(step))
        self._because(step)

    def _command(self, command: str) -> None:
        page, styles, lines = self._page, self._styles, clean(command).expandtabs(4).strip().split("\n")
        most = _READER_ROWS if self._is_whole else _MOST_LISTED
        shown = "\n".join(lines[:most])
        page.part(shown, lambda: page.pairs([(Text("$", styles.accent), Text(page.start_of(shown), styles.strong))]))
        self._cut_short(len(lines) - most)

    def _facts(self, step: Step) -> None:
        page, styles, state = self._page, self._styles, step.call.state
        if state == "running":
            told, style = "No result yet", styles.doubt
        elif step.check == "unknown":
            told, style = "? No clear result", styles.doubt
        elif step.check == "passed":
            told, style = "✓ Passed", styles.good
        elif step.check == "failed" or state == "failed":
            told, style = "✗ Failed", styles.bad
        else:
            told, style = "Done", styles.muted
        facts = [
            f"exit {step.exit_code}" if step.exit_code is not None else "",
            (f"{step.seconds:.1f}s" if step.seconds < 10 else parts.long_duration(step.seconds))
            if step.seconds
            else "",
            clock(step.call.at),
            f"call {before_call(self._session, step).name}" if step.seen else "",
        ]
        page.add(Text.assemble((told, style), ("".join(f" · {each}" for each in facts if each), styles.muted)))
        if step.check == "failed" and step.is_masked and step.exit_code == 0:
            hider = "A pipe" if "|" in step.subject.replace("||", "") else "The command after it"
            page.text(f"! {hider} hid the failure: the agent saw exit 0.", styles.doubt)
        if step.check == "failed" and step.failing:
            page.text(
                ("Still failing: " if step.try_outcome == "failed" else "Failing: ") + _names(step.failing), styles.bad
            )
        elif step.check == "failed" and (line := headline(self._session.evidence(step).output)):
            page.text(shorten(line, 2 * page.width), styles.bad)
        if step.check == "failed" and (passed := last_pass(self._session.story, step)):
            point, key = before_call(self._session, passed.step).name, self._key("since_pass")
            page.text(f"It last passed at {point}. {key} shows what changed since.", styles.muted)

    def _result_line(self, check: Step) -> None:
        told = "no clear result" if check.check == "unknown" else "passed"
        if check.check == "failed":
            told = ", ".join(check.failing) or headline(self._session.evidence(check).output) or "failed"
        end = [Segment("same failure", self._styles.muted)] if check.try_outcome == "failed" else []
        start = [parts.check_mark(check, self._styles), Segment(shorten(told, 400), self._styles.text)]
        self._page.lines.append(spread(start, end, self._page.width))

    def _how_to_lift(self) -> None:
        if key := self._key("withdraw"):
            self._page.text(f"If this is no dead end, {key} lifts it.", self._styles.muted)

    def _refusal(self, step: Step) -> None:
        if stop := stopped_calls(self._session).get(step.call.id):
            self._page.text(f"⊘ {stop_sentence(stop)}", self._styles.human)
        elif step.call.state == "refused":
            self._page.text(
                f"✗ You refused it: {step.refusal}" if step.refusal else "✗ Refused, with no reason given.",
                self._styles.bad,
            )

    def _output(self, step: Step, most: int | None = None) -> None:
        page, stored = self._page, self._session.evidence(step).output
        if stored.strip():
            self._verbatim(stored, most)
            whole = self._output_of(step) if self._is_whole and most is None else None
            if whole and whole.strip() != stored.strip():
                page.heading("All of its output")
                self._verbatim(whole)
        elif (output := self._output_of(step)) is None:
            page.text("Its output is not stored, and could not be read from the client's log.", self._styles.muted)
        elif output.strip():
            self._verbatim(output, most)
        else:
            page.text("No output.", self._styles.muted)

    def _verbatim(self, text: str, most: int | None = None) -> None:
        self._page.part(("verbatim", text, most), lambda: self._quote(text, most))

    def _quote(self, text: str, most: int | None) -> None:
        page, styles = self._page, self._styles
        rows = text.strip("\n").rstrip().split("\n")
        most = most or (_READER_ROWS if self._is_whole else _PANE_ROWS)
        room = page.width - 2
        for row in clean(page.start_of("\n".join(rows[:most]))).expandtabs(4).split("\n"):
            for piece in wrap(row.rstrip()[: room * _MOST_WRAPS * 2], room, room, _MOST_WRAPS):
                page.lines.append([Segment("▏ ", styles.faint), Segment(piece, styles.text)])
        page.end_if_cut()
        self._cut_short(len(rows) - most)

    def _cut_short(self, hidden: int) -> None:
        if hidden > 0:
            hint = "" if self._is_whole else f"; {self._key('open')} shows them"
            self._page.text(f"{counted(hidden, 'more line')}{hint}", self._styles.muted)

    def _because(self, step: Step) -> None:
        if thought := self._session.thoughts.get(step.call.anchor):
            self._page.heading(f"{'After prompt' if thought.kind == 'prompt' else 'Because of'} {thought.number}")
            self._page.text(parts.said(thought, 700 if self._is_whole else 400))

    def _place(self, step: Step | None) -> str:
        thought = self._session.thoughts.get(step.call.anchor) if step else None
        return f", at {thought.number}: {one_line(parts.said(thought, 120))}" if thought else "."
