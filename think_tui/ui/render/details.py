"""Everything about one row, for the detail pane and the full-screen reader."""

from collections.abc import Callable

from rich.style import Style
from rich.text import Text

from think_tui.session.blocks import Items, Toned, items
from think_tui.session.captions import caption, facts, remark_label, side_lists
from think_tui.session.projection import Session
from think_tui.session.records import (
    Audit,
    Branch,
    DeadEnd,
    Extension,
    Note,
    Nudge,
    Question,
    Remark,
    Thought,
    ToolCall,
)
from think_tui.session.winning_path import standing
from think_tui.text.display import clean, counted, first_sentence, one_line
from think_tui.ui.keys import Keymap
from think_tui.ui.render.blocks import draw_blocks
from think_tui.ui.render.lines import clock
from think_tui.ui.render.page import Page
from think_tui.ui.render.rows import note_state

Item = Thought | Remark | Branch
_MOST_LISTED = 200
# Below this share of the original, a word diff is harder to read than the original itself.
_LEAST_SHARED = 0.2
_TOLD_ELSEWHERE = ("Dead end", "Confidence", "Revises", "Path")


def title_of(session: Session, item: Item) -> str:
    if isinstance(item, Branch):
        return f"Branch {item.name}" if item.name is not None else "Main line"
    if isinstance(item, Remark):
        thought = session.thoughts.get(item.on or 0)
        return remark_label(item)[0] + (f" on {thought.number}" if thought else "")
    older = session.thoughts.get(item.revises or 0)
    parts = [caption(item), older and f"revises {older.number}", item.confidence and f"confidence {item.confidence}"]
    if item.confidence and older and older.confidence:
        parts[0], parts[2] = str(item.number), f"confidence {older.confidence} → {item.confidence}"
    return " · ".join(part for part in parts if isinstance(part, str))


class Details:
    def __init__(self, page: Page, session: Session, keymap: Keymap, obstacle: Callable[[Note], str | None]) -> None:
        self._page = page
        self._look = page.look
        self._session = session
        self._keymap = keymap
        self._obstacle = obstacle

    def draw(self, item: Item) -> None:
        if isinstance(item, Thought):
            self._thought(item)
        elif isinstance(item, Branch):
            self._branch(item)
        else:
            self._remark(item)

    def draw_line(self, branch: Branch) -> None:
        """A whole branch, to be read beside another."""
        for thought in map(self._session.thoughts.__getitem__, branch.thoughts[:_MOST_LISTED]):
            self._page.heading(
                title_of(self._session, thought), self._look.bad if thought.id in self._session.dead else None
            )
            self._page.prose(thought.text)
        self._branch_ending(branch)

    def _thought(self, thought: Thought) -> None:
        page, session = self._page, self._session
        if thought.kind == "card":
            from think_tui.methods import card_of

            draw_blocks(page, card_of(session, thought).shown)
        else:
            page.prose(thought.text)
        draw_blocks(page, [Items(label, entries) for label, entries in side_lists(thought)])
        if (dead_end := session.dead.get(thought.id)) and not (dead_end.note and dead_end.on == thought.id):
            self._remark(dead_end, with_heading=True)
        for remark in session.on(thought.id, Remark)[-_MOST_LISTED:]:
            if not isinstance(remark, DeadEnd | ToolCall):
                self._remark(remark, with_heading=True)
        if calls := session.on(thought.id, ToolCall)[-_MOST_LISTED:]:
            listed = [
                Toned(f"{each.tool} {each.link or each.text}", "bad" if each.state == "failed" else "plain")
                for each in calls
            ]
            draw_blocks(page, [Items("Tool calls", listed)])
        if (older := session.thoughts.get(thought.revises or 0)) and thought.kind != "card":
            self._diff(older, thought)
        known = [pair for pair in facts(session, thought) if pair[0] not in _TOLD_ELSEWHERE]
        known += [("Goal", thought.goal)] if thought.goal else []
        line = (thought.branch or "main") + (", on the winning path" if thought.id in session.winning else "")
        page.gap()
        rows = [*known, ("Branch", line), ("Time", clock(thought.at))]
        page.pairs((Text(name, self._look.muted), Text(one_line(value))) for name, value in rows)

    def _diff(self, older: Thought, newer: Thought) -> None:
        from think_tui.text.word_diff import word_diff

        look, before = self._look, clean(older.text)
        runs = word_diff(before, clean(newer.text))
        is_rewritten = sum(len(text) for change, text in runs if change == "same") < _LEAST_SHARED * len(before)
        label = "Was, in" if is_rewritten else "Changed from"
        self._page.heading(f"{label} {older.number} ({self._keymap.label('revision')} goes there)", look.doubt)
        styles = {
            "same": look.muted,
            "removed": look.bad + Style(strike=True),
            "added": look.good + Style(underline=True),
        }
        marks = {"removed": "[-{}-]", "added": "{{+{}+}}"} if look.is_ansi else {}
        shown, previous = Text(), "same"
        for change, text in [("same", before)] if is_rewritten else runs:
            if (previous, change) == ("removed", "added") and not shown.plain[-1].isspace():
                shown.append(" ")
            shown.append(marks.get(change, "{}").format(text), styles[change])
            previous = change
        self._page.add(shown)

    def _branch(self, branch: Branch) -> None:
        session, page = self._session, self._page
        fork = session.thoughts.get(branch.fork or 0)
        about = f"{standing(session, branch).capitalize()}, {counted(len(branch.thoughts), 'step')}"
        page.text(about + (f", from {fork.number}: {first_sentence(fork.text)}" if fork else ""), self._look.muted)
        page.gap()
        thoughts = map(session.thoughts.__getitem__, branch.thoughts[:_MOST_LISTED])
        page.pairs(
            (Text(str(each.number), self._look.muted), Text(first_sentence(each.text, 200))) for each in thoughts
        )
        self._branch_ending(branch)

    def _branch_ending(self, branch: Branch) -> None:
        if len(branch.thoughts) > _MOST_LISTED:
            self._page.text(f"and {len(branch.thoughts) - _MOST_LISTED:,} more, in the tree", self._look.muted)
        if branch.thoughts and (dead_end := self._session.dead.get(branch.thoughts[-1])):
            self._remark(dead_end, with_heading=True)

    def _remark(self, remark: Remark, with_heading: bool = False) -> None:
        page, look, key = self._page, self._look, self._keymap.label
        label, text = remark_label(remark)
        if with_heading:
            page.heading(label, self._colour(remark))
        (page.text if isinstance(remark, Note | ToolCall) else page.prose)(text)
        match remark:
            case Note():
                page.text(*note_state(remark, self._obstacle(remark), look))
                if remark.state != "delivered":
                    page.text(f"{key('edit_note')} edit, {key('withdraw')} withdraw", look.muted)
            case Question(state="open" | "ended"):
                page.text(f"{key('answer')} answers", look.doubt)
            case Audit():
                findings = [
                    *(Toned(each, "bad") for each in remark.blockers),
                    *(Toned(w, "doubt") for w in remark.warnings),
                ]
                draw_blocks(page, filter(None, [items("Findings", findings)]))
            case ToolCall(link=str()):
                page.text(f"Its thoughts are in session {remark.link}. {key('open')} goes there.", look.accent)
            case ToolCall():
                page.text(
                    f"{remark.state.capitalize()}. {remark.result}",
                    look.bad if remark.state == "failed" else look.muted,
                )

    def _colour(self, remark: Remark) -> Style | None:
        look = self._look
        if isinstance(remark, Nudge | Question) or (isinstance(remark, Extension) and remark.is_open_critique):
            return look.doubt
        if isinstance(remark, Audit):
            return look.good if remark.passed else look.doubt
        return look.human if isinstance(remark, Note) else look.bad if isinstance(remark, DeadEnd) else None
