"""The project's lessons."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from think_tui.steering import lessons
from think_tui.store.lessons import MOST_BYTES, Lesson
from think_tui.text.display import one_line
from think_tui.ui.render.lines import StyledLine, spread, width_of, wrap
from think_tui.ui.screens.dialog import DialogKey
from think_tui.ui.screens.project_list import ProjectList
from think_tui.ui.screens.writing import TextDialog

# A lesson, and whether it fits in what agents are told. The suggested one has no id yet.
LessonEntry = tuple[Lesson, bool]
# The characters that an entry shows in a narrow pane. The suggested one has room for half as many.
_SHOWN_WHOLE = 84


class SuggestedLesson(NamedTuple):
    noun: str
    text: str
    keep: Callable[[], Lesson]


class LessonList(ProjectList[LessonEntry]):
    noun = "lesson"

    def __init__(self, project: str, offer: SuggestedLesson | None) -> None:
        super().__init__(project)
        self._project = project
        self._offer = offer

    def entries(self) -> Sequence[LessonEntry]:
        kept = lessons.with_fit(self.ui.repository.db, self._project)
        if self._offer and not any(fits and one_line(each.text) == one_line(self._offer.text) for each, fits in kept):
            return [(Lesson(0, self._project, 0, self._offer.text), True), *kept]
        return kept

    def heading(self) -> str:
        kept = [fits for lesson, fits in self.choices.entries if lesson.id]
        if all(kept):
            return f"{'' if kept else 'None yet. '}Every new agent is handed them."
        return f"New agents get the newest {sum(kept)} of {len(kept)}: {MOST_BYTES:,} bytes fit."

    def draw(self, entry: LessonEntry, width: int) -> list[StyledLine]:
        (lesson, fits), styles = entry, self.ui.styles
        if self._offer and not lesson.id:
            return [
                [Segment(f"+ Keep this {self._offer.noun} as a lesson", styles.accent)],
                [Segment(f"  {one_line(lesson.text)}", styles.text)],
            ]
        tag = [] if fits else [Segment("no longer fits ", styles.doubt)]
        room = width - 3
        first, *rest = wrap(one_line(lesson.text), room - width_of(tag), room, 2)
        style = styles.text if fits else styles.muted
        return [
            spread([Segment("• ", styles.human if fits else styles.faint), Segment(first, style)], tag, width),
            *([Segment(f"  {each}", style)] for each in rest),
        ]

    def remark_on(self, entry: LessonEntry) -> str:
        text = one_line(entry[0].text)
        return text if cell_len(text) > (_SHOWN_WHOLE if entry[0].id else _SHOWN_WHOLE // 2) else ""

    def keys(self) -> Sequence[DialogKey]:
        keys = [DialogKey("a", partial(self._edit, None), "add")]
        if entry := self.choices.current:
            lesson = entry[0]
            if lesson.id:
                keys.insert(0, DialogKey("enter e", partial(self._edit, lesson), "edit"))
                keys.append(DialogKey("d delete", partial(self._remove, lesson), "remove"))
            else:
                keys[:0] = [
                    DialogKey("enter", self._keep, "keep"),
                    DialogKey("e", partial(self._edit, lesson), "reword"),
                ]
        return [*keys, *super().keys()]

    def _keep(self) -> None:
        if self._offer:
            kept, self._offer = self._offer.keep(), None
            self._go_to(kept)

    def _edit(self, start: Lesson | None) -> None:
        def save(text: str, _: bool) -> None:
            saved = lessons.add(self.ui.repository.db, self._project, text)
            if start and not start.id:
                self._offer = None
            elif start and saved.id != start.id and any(each.id == start.id for each, _ in self.entries()):
                lessons.remove(self.ui.repository.db, self._project, start.id)
            self._go_to(saved)

        title = f"Lesson {start.id}" if start and start.id else "New lesson"
        about = "Write it for an agent that knows nothing of this session."
        self.ui.show(TextDialog(title, about, save, start.text if start else "", verb="keep"))

    def _remove(self, lesson: Lesson) -> None:
        lessons.remove(self.ui.repository.db, self._project, lesson.id)
        self.can_undo(lambda: self._go_to(lessons.add(self.ui.repository.db, self._project, lesson.text)))

    def _go_to(self, lesson: Lesson) -> None:
        self.reload(lambda each: each[0].id == lesson.id)
