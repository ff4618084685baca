"""Everything about one row, for the detail pane and the full-screen reader."""

from collections.abc import Callable
from itertools import starmap

from rich.style import Style
from rich.text import Text

from think_tui.session.activity import Notice, ToolCall
from think_tui.session.blocks import Items, Toned, items
from think_tui.session.captions import caption, describe, facts, side_lists, stop_sentence
from think_tui.session.marks import MARK_GLYPHS
from think_tui.session.projection import Session
from think_tui.session.receipts import effect_of, stopped_calls, stops_told_by_calls
from think_tui.session.records import Branch, DeadEnd, Note, Question, Remark, Thought
from think_tui.session.turns import Struggle
from think_tui.session.winning_path import standing
from think_tui.text.display import clean, counted, first_sentence, one_line
from think_tui.ui.bindings import Bindings
from think_tui.ui.render.blocks import draw_blocks
from think_tui.ui.render.forks import draw_link
from think_tui.ui.render.lines import clock
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.receipt import draw_receipt
from think_tui.ui.render.rows import mood_style
from think_tui.ui.render.steering import note_state
from think_tui.ui.render.step_details import StepDetails, step_title
from think_tui.ui.state.items import ForkLink, Item, Lookups
from think_tui.ui.state.marks import mark_on

_MOST_LISTED = 200
# Below this share of the original, a word diff is harder to read than the original itself.
_LEAST_SHARED = 0.2
_TOLD_ELSEWHERE = ("Dead end", "Confidence", "Revises", "Path")


def title_of(session: Session, item: Item) -> str:
    mark = mark_on(session, item)
    return (f"{MARK_GLYPHS[mark.kind]} {mark.kind} · " if mark else "") + _name_of(session, item)


def _name_of(session: Session, item: Item) -> str:
    if isinstance(item, Branch):
        return f"Branch {item.name}" if item.name is not None else "Main line"
    if isinstance(item, ForkLink):
        return (
            "The original" if item.is_parent else f"Fork at {item.listing.parent_point or 'a point that is not known'}"
        )
    if isinstance(item, Struggle):
        return f"Struggle · {item.name}"
    if isinstance(item, Lookups):
        return step_title(item.steps[0]) if len(item.steps) == 1 else f"{len(item.steps):,} reads and searches"
    if isinstance(item, Remark) and (item.id in session.story.stops or item.id in stopped_calls(session)):
        return "Stopped call"
    if isinstance(item, ToolCall) and not item.link and (step := session.story.steps.get(item.id)):
        return step_title(step)
    if isinstance(item, Remark):
        thought = session.thoughts.get(item.on or 0)
        return describe(item).label + (f" on {thought.number}" if thought else "")
    older = session.thoughts.get(item.revises or 0)
    parts = [caption(item), older and f"revises {older.number}", item.confidence and f"confidence {item.confidence}"]
    parts.append("corrects itself" if item.id in session.story.corrections else None)
    if item.confidence and older and older.confidence:
        parts[0], parts[2] = str(item.number), f"confidence {older.confidence} → {item.confidence}"
    return " · ".join(part for part in parts if isinstance(part, str))


class Details:
    def __init__(
        self,
        page: TextPage,
        session: Session,
        keymap: Bindings,
        obstacle: Callable[[Note], str | None],
        steps: StepDetails,
    ) -> None:
        self._steps = steps
        self._page = page
        self._styles = page.styles
        self._session = session
        self._keymap = keymap
        self._obstacle = obstacle

    def draw(self, item: Item) -> None:
        if isinstance(item, Thought):
            self._thought(item)
        elif isinstance(item, Branch):
            self._branch(item)
        elif isinstance(item, ForkLink):
            draw_link(self._page, item, self._keymap)
        elif isinstance(item, Struggle):
            self._steps.struggle(item)
        elif isinstance(item, Lookups):
            self._steps.lookups(item.steps)
        elif isinstance(item, ToolCall) and not item.link and (step := self._session.story.steps.get(item.id)):
            self._steps.step(step)
        else:
            self._remark(item)

    def draw_line(self, branch: Branch) -> None:
        """Draw a whole branch, to be read beside another."""
        for thought in map(self._session.thoughts.__getitem__, branch.thoughts[:_MOST_LISTED]):
            self._page.heading(
                title_of(self._session, thought), self._styles.bad if thought.id in self._session.dead else None
            )
            self._page.prose(thought.text)
        self._branch_ending(branch)

    def _thought(self, thought: Thought) -> None:
        page, session = self._page, self._session
        if thought.kind == "card":
            from think_tui.methods import card_of

            of_its_tool = sum(len(versions) for (tool, _), versions in session.cards.items() if tool == thought.tool)
            page.part((thought, of_its_tool), lambda: draw_blocks(page, card_of(session, thought).shown))
        elif thought.kind == "prompt" and session.conversation and (turn := session.story.turn_of(thought.id)):
            self._steps.prompt(thought, turn)
        else:
            page.prose(thought.text)
        page.part((thought, "lists"), lambda: draw_blocks(page, starmap(Items, side_lists(thought))))
        if (dead_end := session.dead.get(thought.id)) and not (dead_end.note and dead_end.on == thought.id):
            self._remark(dead_end, with_heading=True)
        told_by_calls = stops_told_by_calls(session)
        for remark in session.remarks_on(thought.id)[-_MOST_LISTED:]:
            if not isinstance(remark, DeadEnd | ToolCall) and remark.id not in told_by_calls:
                self._remark(remark, with_heading=True)
        calls = session.on(thought.id, ToolCall)[-_MOST_LISTED:]
        if steps := [session.story.steps[each.id] for each in calls if each.id in session.story.steps]:
            page.heading(counted(len(steps), "call"))
            self._steps.calls(steps)
        elif calls:
            listed = [
                Toned(f"{each.tool} {each.link or each.text}", "bad" if each.state == "failed" else "plain")
                for each in calls
            ]
            draw_blocks(page, [Items("Tool calls", listed)])
        if (older := session.thoughts.get(thought.revises or 0)) and thought.kind != "card":
            page.part((older.text, thought.text), lambda: self._diff(older, thought))
        known = [pair for pair in facts(session, thought) if pair[0] not in _TOLD_ELSEWHERE]
        known += [("Goal", thought.goal)] if thought.goal else []
        known += [("Branch", thought.branch)] if thought.branch else []
        known += [("Path", "winning")] if thought.id in session.winning else []
        page.gap()
        rows = [*known, ("Time", clock(thought.at))]
        page.part(tuple(rows), lambda: self._facts(rows))

    def _facts(self, rows: list[tuple[str, str]]) -> None:
        page = self._page
        page.pairs(
            (Text(name, self._styles.muted), Text(one_line(page.start_of(value))))
            for name, value in page.until_cut(rows)
        )

    def _diff(self, older: Thought, newer: Thought) -> None:
        from think_tui.text.word_diff import word_diff

        styles, before = self._styles, clean(older.text)
        runs = word_diff(before, clean(newer.text))
        is_rewritten = sum(len(text) for change, text in runs if change == "same") < _LEAST_SHARED * len(before)
        label = "Was, in" if is_rewritten else "Changed from"
        self._page.heading(f"{label} {older.number} ({self._keymap.label('revision')} goes there)", styles.doubt)
        by_change = {
            "same": styles.muted,
            "removed": styles.bad + Style(strike=True),
            "added": styles.good + Style(underline=True),
        }
        marks = {"removed": "[-{}-]", "added": "{{+{}+}}"} if styles.is_ansi else {}
        shown, previous = Text(), "same"
        for change, text in [("same", before)] if is_rewritten else runs:
            if (previous, change) == ("removed", "added") and not shown.plain[-1].isspace():
                shown.append(" ")
            shown.append(marks.get(change, "{}").format(text), by_change[change])
            previous = change
        self._page.add(shown[: len(self._page.start_of(shown.plain))])

    def _branch(self, branch: Branch) -> None:
        session, page = self._session, self._page
        fork = session.thoughts.get(branch.fork or 0)
        about = f"{standing(session, branch).capitalize()}, {counted(len(branch.thoughts), 'step')}"
        page.text(about + (f", from {fork.number}: {first_sentence(fork.text)}" if fork else ""), self._styles.muted)
        page.gap()
        thoughts = map(session.thoughts.__getitem__, branch.thoughts[:_MOST_LISTED])
        page.pairs(
            (Text(str(each.number), self._styles.muted), Text(first_sentence(each.text, 200))) for each in thoughts
        )
        self._branch_ending(branch)

    def _branch_ending(self, branch: Branch) -> None:
        if len(branch.thoughts) > _MOST_LISTED:
            self._page.text(f"and {len(branch.thoughts) - _MOST_LISTED:,} more, in the tree", self._styles.muted)
        if branch.thoughts and (dead_end := self._session.dead.get(branch.thoughts[-1])):
            self._remark(dead_end, with_heading=True)

    def _remark(self, remark: Remark, with_heading: bool = False) -> None:
        page, styles, key = self._page, self._styles, self._keymap.label
        if isinstance(remark, Notice) and (stop := self._session.story.stops.get(remark.id)):
            if with_heading:
                page.heading("Stopped call", styles.human)
            page.text(stop.subject or stop.tool, styles.strong)
            page.text(f"⊘ {stop_sentence(stop)}", styles.human)
            return
        told = describe(remark)
        if with_heading:
            page.heading(told.label, None if told.mood == "muted" else mood_style(told.mood, styles))
        (page.text if told.is_verbatim else page.prose)(told.text)
        draw_blocks(page, filter(None, [items("Findings", told.findings)]))
        match remark:
            case Note():
                for dead_end in self._session.vetoed_by(remark):
                    self._steps.cost_of(dead_end)
                page.text(*note_state(remark, self._obstacle(remark), styles, effect_of(self._session, remark)))
                if remark.state != "delivered":
                    page.text(f"{key('edit_note')} edit, {key('withdraw')} withdraw", styles.muted)
                draw_receipt(page, self._session, remark, key("what_followed"), is_brief=with_heading)
            case DeadEnd(source="undo" | "refusal" | "rewind"):
                self._steps.dead_end(remark, with_evidence=not with_heading)
            case DeadEnd():
                self._steps.cost_of(remark)
            case Question(state="open" | "ended"):
                page.text(f"{key('answer')} answers", styles.doubt)
            case ToolCall(link=str()):
                page.text(f"Its thoughts are in session {remark.link}. {key('open')} goes there.", styles.accent)
            case ToolCall():
                page.text(
                    f"{remark.state.capitalize()}. {remark.result}",
                    styles.bad if remark.state == "failed" else styles.muted,
                )
