"""The project's lessons, under those that the row at the cursor and the project's recurring failures suggest."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from think_tui.errors import StoreError
from think_tui.failures import suggestions
from think_tui.failures.suggestions import Suggestion
from think_tui.session.marks import Target
from think_tui.steering import lessons
from think_tui.store import step_rebuild
from think_tui.store.lessons import MOST_BYTES, Lesson, settle_suggestion
from think_tui.store.repository import SessionRepository
from think_tui.text.days import day_of
from think_tui.text.display import counted, one_line, shorten
from think_tui.ui.render.lines import StyledLine, spread, width_of, wrap
from think_tui.ui.screens.dialog import DialogKey
from think_tui.ui.screens.project_list import ProjectList
from think_tui.ui.screens.writing import TextDialog

# The characters that a lesson shows in a narrow pane. A suggested one has room for half as many.
_SHOWN_WHOLE = 84
_MOST_PLACES = 3


class SuggestedLesson(NamedTuple):
    """What the row under the cursor would make as a lesson."""

    noun: str
    text: str
    keep: Callable[[], Lesson]


class KeptLesson(NamedTuple):
    """A lesson, and whether it `fits` in what agents are told."""

    id: int
    text: str
    fits: bool


LessonEntry = SuggestedLesson | Suggestion | KeptLesson


class LessonList(ProjectList[LessonEntry]):
    noun = "lesson"

    def __init__(self, project: str, offer: SuggestedLesson | None) -> None:
        super().__init__(project)
        self.is_busy = True
        self._project = project
        self._offer = offer
        self._recurring: list[Suggestion] = []

    def on_mount(self) -> None:
        self.run_worker(self._find_recurring())

    async def _find_recurring(self) -> None:
        def find() -> list[Suggestion]:
            with closing(SessionRepository(self.ui.repository.home)) as repository:
                step_rebuild.rebuild_while(repository, lambda: self.is_attached)
                return suggestions.of_project(repository.db, self._project)

        with suppress(StoreError):
            self._recurring = await asyncio.to_thread(find)
        self.is_busy, chosen = False, self.choices.current
        self.reload(lambda each: each == chosen)

    def entries(self) -> Sequence[LessonEntry]:
        kept = [
            KeptLesson(each.id, each.text, fits)
            for each, fits in lessons.with_fit(self.ui.repository.db, self._project)
        ]
        told = {one_line(each.text) for each in kept if each.fits}
        offers = [self._offer] if self._offer and one_line(self._offer.text) not in told else []
        return [*offers, *self._recurring, *kept]

    def heading(self) -> str:
        kept = [each.fits for each in self.choices.entries if isinstance(each, KeptLesson)]
        if all(kept):
            return f"{'' if kept else 'None yet. '}Every new agent is handed them."
        return f"New agents get the newest {sum(kept)} of {len(kept)}: {MOST_BYTES:,} bytes fit."

    def draw(self, entry: LessonEntry, width: int) -> list[StyledLine]:
        styles = self.ui.styles
        if isinstance(entry, Suggestion):
            count = Segment(f"worked {len(entry.conversations):,} times ", styles.muted)
            return [
                spread([Segment("? ", styles.accent), Segment(entry.failure, styles.muted)], [count], width),
                [Segment("  Suggested: ", styles.accent), Segment(entry.remedy, styles.text)],
            ]
        if isinstance(entry, SuggestedLesson):
            offer = f"+ Keep this {entry.noun} as a lesson"
            return [[Segment(offer, styles.accent)], [Segment(f"  {one_line(entry.text)}", styles.text)]]
        tag = [] if entry.fits else [Segment("no longer fits ", styles.doubt)]
        room = width - 3
        first, *rest = wrap(one_line(entry.text), room - width_of(tag), room, 2)
        style = styles.text if entry.fits else styles.muted
        return [
            spread([Segment("• ", styles.human if entry.fits else styles.faint), Segment(first, style)], tag, width),
            *([Segment(f"  {each}", style)] for each in rest),
        ]

    def remark_on(self, entry: LessonEntry) -> str:
        text = one_line(entry.text)
        if isinstance(entry, Suggestion):
            shown = entry.evidence[:_MOST_PLACES]
            places = (f"{day_of(each.at)} {each.session}  {shorten(each.first or each.worked, 32)}" for each in shown)
            return "\n".join([text, f"It worked in {counted(len(entry.conversations), 'conversation')}:", *places])
        return text if cell_len(text) > (_SHOWN_WHOLE if isinstance(entry, KeptLesson) else _SHOWN_WHOLE // 2) else ""

    def keys(self) -> Sequence[DialogKey]:
        entry, adding = self.choices.current, DialogKey("a", partial(self._edit, None), "add")
        if entry is None:
            return [adding, *super().keys()]
        if isinstance(entry, KeptLesson):
            removing = DialogKey("d delete", partial(self._remove, entry), "remove")
            return [DialogKey("enter e", partial(self._edit, entry), "edit"), adding, removing, *super().keys()]
        if isinstance(entry, SuggestedLesson):
            keys = [DialogKey("enter", self._keep_offer, "keep"), DialogKey("e", partial(self._edit, entry), "reword")]
        else:
            # Its words come from a log, so they are kept only from the dialog that shows them all.
            keys = [
                DialogKey("enter e", partial(self._edit, entry), "read and keep"),
                DialogKey("d delete", partial(self._dismiss, entry), "dismiss"),
                DialogKey("o", partial(self._open_evidence, entry), "go there"),
            ]
        return [*keys, adding, *super().keys()]

    def _keep_offer(self) -> None:
        if self._offer:
            kept, self._offer = self._offer.keep(), None
            self._go_to(kept)

    def _edit(self, start: LessonEntry | None) -> None:
        def save(text: str, _: bool) -> None:
            db = self.ui.repository.db
            if isinstance(start, Suggestion):
                saved = lessons.keep_suggested(db, self._project, start.key, text)
                self._recurring.remove(start)
            else:
                saved = lessons.add(db, self._project, text)
            if isinstance(start, SuggestedLesson):
                self._offer = None
            elif isinstance(start, KeptLesson) and saved.id != start.id and self._is_kept(start.id):
                lessons.remove(db, self._project, start.id)
            self._go_to(saved)

        title = f"Lesson {start.id}" if isinstance(start, KeptLesson) else "New lesson"
        about = "Write it for an agent that knows nothing of this session."
        self.ui.show(TextDialog(title, about, save, start.text if start else "", verb="keep"))

    def _is_kept(self, lesson_id: int) -> bool:
        return any(isinstance(each, KeptLesson) and each.id == lesson_id for each in self.entries())

    def _remove(self, lesson: KeptLesson) -> None:
        lessons.remove(self.ui.repository.db, self._project, lesson.id)
        self.can_undo(lambda: self._go_to(lessons.add(self.ui.repository.db, self._project, lesson.text)))

    def _dismiss(self, offered: Suggestion) -> None:
        def bring_back() -> None:
            settle_suggestion(self.ui.repository.db, self._project, offered.key, is_settled=False)
            self._recurring.insert(0, offered)
            self.reload(lambda each: each is offered)

        settle_suggestion(self.ui.repository.db, self._project, offered.key)
        self._recurring.remove(offered)
        self.can_undo(bring_back)

    def _open_evidence(self, offered: Suggestion) -> None:
        last = offered.evidence[0]
        self.close()
        self.ui.attempt(lambda: self.ui.navigation.open_row(last.session, Target("remark", last.call)))

    def _go_to(self, lesson: Lesson) -> None:
        self.reload(lambda each: isinstance(each, KeptLesson) and each.id == lesson.id)
