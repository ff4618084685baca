"""The project's breakpoints, and the form for one."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from rich.segment import Segment
from textual.containers import Horizontal
from textual.suggester import SuggestFromList
from textual.widget import Widget
from textual.widgets import Input, Static

from think_tui.config.project import ProjectPlace
from think_tui.steering import breakpoints
from think_tui.store.breakpoints import Breakpoint
from think_tui.text.display import counted, one_line, shorten
from think_tui.ui.render.lines import StyledLine, cut_line, spread
from think_tui.ui.screens.dialog import Dialog, DialogKey
from think_tui.ui.screens.project_list import ProjectList

# A breakpoint and how often it was hit. The suggested one has no id yet.
BreakpointEntry = tuple[Breakpoint, int]

_HELP = {
    "command": "A command that is run, with its flags in any order or spelling. * is a wildcard.",
    "path": "A file about to be written, moved or deleted, from the worktree: *.lock, src/**/*.py, or a folder.",
    "tool": "The client's name for the tool, or its last part, in any case. * is a wildcard.",
    "thought": "Text in the reasoning or message that led to the call, in any case.",
    "rule": f"The first call after a check breaks, or a nudge: {', '.join(breakpoints.rule_names())}.",
    "deny": "With a reason, the call is refused at once and the model is told why. Without one, it waits for you.",
}
_LABELS = {"rule": "on rule", "deny": "refuse"}


class BreakpointForm(Dialog):
    def __init__(self, title: str, start: Breakpoint, submit: Callable[[Breakpoint], object]) -> None:
        super().__init__(title, "Every condition that you fill in must hold.")
        self._submit = submit
        self._fields = {name: _field(name, getattr(start, name)) for name in _HELP}
        self._at = next((name for name in _HELP if getattr(start, name)), "command")
        self._help = Static()
        self._help.styles.margin, self._help.styles.min_height = 1, 4

    def body(self) -> Iterable[Widget]:
        for name, field in self._fields.items():
            label = Static(_LABELS.get(name, name))
            label.styles.width = 8
            row = Horizontal(label, field)
            row.styles.height, row.styles.margin = 1, (int(name in ("command", "deny")), 1, 0, 1)
            yield row
        yield self._help

    def on_mount(self) -> None:
        self._move(0)

    def on_descendant_focus(self) -> None:
        self._at = next((name for name, each in self._fields.items() if each is self.focused), self._at)
        self._say(self._help, _HELP[self._at])

    def on_input_changed(self) -> None:
        self._hint_bar.repaint()

    def keys(self) -> Sequence[DialogKey]:
        effect = "refuse" if self._fields["deny"].value.strip() else "hold"
        return [
            DialogKey("enter", lambda: self.attempt(self._save), f"{effect} such calls"),
            DialogKey("escape", self.close, "cancel"),
            DialogKey("tab down", partial(self._move, 1), "next field"),
            DialogKey("shift+tab up", partial(self._move, -1)),
        ]

    def _move(self, by: int) -> None:
        names = list(self._fields)
        self._at = names[(names.index(self._at) + by) % len(names)]
        self.set_focus(self._fields[self._at])

    def _save(self) -> None:
        command, path, tool, thought, rule, deny = (
            each.value if each.value.strip() else None for each in self._fields.values()
        )
        self._submit(Breakpoint(command=command, path=path, tool=tool, thought=thought, rule=rule, deny=deny))


def _field(name: str, text: str | None) -> Input:
    field = Input(
        text if text and text.isprintable() else one_line(text or ""),
        placeholder="a reason, or nothing to hold the call" if name == "deny" else "",
        suggester=SuggestFromList(breakpoints.rule_names()) if name == "rule" else None,
        select_on_focus=False,
        compact=True,
    )
    field.cursor_blink, field.styles.margin = False, 0
    return field


class BreakpointList(ProjectList[BreakpointEntry]):
    noun = "breakpoint"

    def __init__(self, place: ProjectPlace, offer: Breakpoint | None) -> None:
        super().__init__(place.project)
        self._place = place
        self._offer = offer
        self._removed: list[Breakpoint] = []

    def entries(self) -> Sequence[BreakpointEntry]:
        offered = [(self._offer, 0)] if self._offer else []
        return [*offered, *breakpoints.with_hits(self.ui.repository.db, self._place.project)]

    def heading(self) -> str:
        if held := [call for point in self._removed for call in breakpoints.held_by(self.ui.repository.db, point)]:
            go, refuse = map(self.ui.keymap.label, ("step", "veto"))
            subject = shorten(held[0].subject or held[0].tool, 60)
            return f"`{subject}` stays held. Close this, then {go} lets it run and {refuse} refuses it."
        has_any = any(point.id for point, _ in self.choices.entries)
        return f"{'' if has_any else 'None yet. '}Each stops a call before it runs."

    def draw(self, entry: BreakpointEntry, width: int) -> list[StyledLine]:
        (point, hits), styles = entry, self.ui.styles
        conditions = breakpoints.conditions_of(point)
        if not point.id:
            return [[Segment("+ Add one from this row", styles.accent)], [Segment(f"  {conditions}", styles.text)]]
        mark = Segment("⊘ ", styles.bad) if point.deny else Segment("‖ ", styles.doubt)
        count = Segment(f"{counted(hits, 'hit')} ", styles.strong if hits else styles.muted)
        return [
            spread([mark, Segment(conditions, styles.text)], [count], width),
            cut_line([Segment(f"  {breakpoints.effect_of(point)}", styles.muted)], width),
        ]

    def remark_on(self, entry: BreakpointEntry) -> str:
        return " ".join(breakpoints.cautions(self.ui.repository.home, self.ui.settings, entry[0]))

    def keys(self) -> Sequence[DialogKey]:
        keys = [DialogKey("a", partial(self._edit, Breakpoint()), "add")]
        if entry := self.choices.current:
            point = entry[0]
            keys.insert(0, DialogKey("enter e", partial(self._edit, point), "edit" if point.id else "edit and add"))
            keys += [DialogKey("d delete", partial(self._remove, point), "remove")] if point.id else []
        return [*keys, *super().keys()]

    def _edit(self, start: Breakpoint) -> None:
        def save(wanted: Breakpoint) -> None:
            saved = self._add(wanted)
            if start.id and saved.id != start.id:
                self._removed.append(breakpoints.remove(self.ui.repository.db, start.project, start.id))
            if start is self._offer:
                self._offer = None
                self.reload(lambda each: each[0].id == saved.id)

        self.ui.show(BreakpointForm(f"Breakpoint {start.id}" if start.id else "New breakpoint", start, save))

    def _add(self, wanted: Breakpoint) -> Breakpoint:
        saved = breakpoints.add(self.ui.repository.db, self._place, wanted)
        self.reload(lambda each: each[0].id == saved.id)
        return saved

    def _remove(self, point: Breakpoint) -> None:
        self.can_undo(self._add, breakpoints.remove(self.ui.repository.db, point.project, point.id))
        self._removed.append(point)
