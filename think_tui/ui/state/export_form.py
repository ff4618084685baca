"""What the export dialog offers, what has been chosen, and which choices do not apply."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from think_tui.export import formats
from think_tui.export.choices import Choices, ExportScope
from think_tui.session.projection import Session
from think_tui.text.display import shorten
from think_tui.ui.state.navigation import Navigation

_FORM_NAMES = {"json": "JSON", "atif": "ATIF", "html": "HTML"}


class SessionPart(NamedTuple):
    """A session, or the turn or branch of it that holds the thought whose id is `at`."""

    name: str
    session: str
    at: int = 0

    @property
    def told(self) -> str:
        return f"the {self.name}" if self.name in ("session", "main line") else self.name


class ExportRequest(NamedTuple):
    session: str
    choices: Choices


@dataclass(frozen=True, slots=True)
class ExportSetting:
    """A row of the dialog. `barred` says, for each option that does not apply, why not."""

    name: str
    options: Mapping[str, str]
    wanted: str
    barred: Mapping[str, str]
    meaning: str

    @property
    def open(self) -> list[str]:
        return [each for each in self.options if each not in self.barred]

    @property
    def chosen(self) -> str:
        return self.wanted if self.wanted in self.open else self.open[0]

    @property
    def remark(self) -> str:
        return next(iter(self.barred.values()), self.meaning)


def branch_at_cursor(view: Navigation) -> SessionPart | None:
    """The branch under the cursor, which may be in a thinking session that the conversation on screen shows."""
    name = view.thought.branch if view.thought else None
    if view.owner is None or not (thoughts := view.owner.branches[name].thoughts):
        return None
    return SessionPart("main line" if name is None else f"branch {shorten(name, 40)}", view.owner.id, thoughts[0])


def turn_at_cursor(view: Navigation) -> SessionPart | None:
    session, row = view.session, view.row
    if not (session and row and session.conversation and session.story.turns):
        return None
    turn = session.story.turn_of(row.call.anchor if row.call else view.thought.id if view.thought else 0)
    if not turn.thoughts:
        return None
    return SessionPart(f"turn {session.story.turns.index(turn) + 1}", session.id, turn.thoughts[0].id)


class ExportForm:
    """The export dialog's choices. A choice that does not apply is remembered, and comes back when it does."""

    def __init__(self, session: Session, view: Navigation) -> None:
        self._stem = formats.suggested_name(session)
        self._is_conversation = bool(session.conversation)
        self._whole = SessionPart("session", session.id)
        self._parts: dict[ExportScope, SessionPart | None] = {
            "session": self._whole,
            "turn": turn_at_cursor(view),
            "branch": branch_at_cursor(view),
        }
        self._wanted = {
            "Format": "markdown",
            "Scope": "session",
            "Content": "winning" if view.is_winning_only else "full",
            "Secrets": "mask",
        }
        self.name = ""
        self.name = self._suggestion()

    @property
    def form(self) -> str:
        """The format that the name's suffix stands for, or else the one that was last chosen."""
        form = formats.form_of(Path(self.name.strip()))
        return form if self._has_suffix(form) else self._wanted["Format"]

    @property
    def is_name_ours(self) -> bool:
        return self.name == self._suggestion()

    @property
    def settings(self) -> list[ExportSetting]:
        form, wanted = self.form, self._wanted
        forms = {each: _FORM_NAMES.get(each, each.capitalize()) for each in formats.SUFFIXES}
        scopes: dict[str, str] = {scope: part.name if part else scope for scope, part in self._parts.items()}
        return [
            ExportSetting("Format", forms, form, {}, "the suffix picks it too"),
            ExportSetting("Scope", scopes, wanted["Scope"], self._barred_scopes(), "at the cursor"),
            ExportSetting(
                "Content",
                {"full": "full", "winning": "winning"},
                wanted["Content"],
                {},
                "winning suits a pull request",
            ),
            ExportSetting(
                "Secrets",
                {"mask": "mask", "keep": "keep"},
                wanted["Secrets"],
                {} if Choices(form=form).is_masked else {"mask": "JSON is exact"},
                "well-known kinds only",
            ),
            ExportSetting(
                "Private",
                {"omit": "leave out", "include": "include"},
                wanted.get("Private", "include" if form == "json" else "omit"),
                {},
                "private notes, and marks",
            ),
        ]

    @property
    def order(self) -> ExportRequest:
        chosen = {each.name: each.chosen for each in self.settings}
        scope = next(each for each in self._parts if each == chosen["Scope"])
        part = self._parts[scope] or self._whole
        choices = Choices(
            form=chosen["Format"],
            winning=chosen["Content"] == "winning",
            scope=scope,
            at=part.at,
            with_private=chosen["Private"] == "include",
            redact=chosen["Secrets"] == "mask",
        )
        return ExportRequest(part.session, choices)

    @property
    def part(self) -> SessionPart:
        return self._parts[self.order.choices.scope] or self._whole

    def choose(self, setting: ExportSetting, option: str) -> None:
        was_ours, before = self.is_name_ours, self.form
        self._wanted[setting.name] = option
        if setting.name == "Format":
            name = self.name.strip()
            stem = name[: -len(formats.SUFFIXES[before])] if self._has_suffix(before) else name
            self.name = (stem or self._stem) + formats.SUFFIXES[option]
        if was_ours:
            self.name = self._suggestion()

    def step(self, setting: ExportSetting, by: int) -> None:
        if len(options := setting.open) > 1:
            self.choose(setting, options[(options.index(setting.chosen) + by) % len(options)])

    def _has_suffix(self, form: str) -> bool:
        return self.name.strip().lower().endswith(formats.SUFFIXES[form])

    def _barred_scopes(self) -> dict[str, str]:
        if self.form == "json":
            return dict.fromkeys(("turn", "branch"), "JSON is whole")
        barred: dict[str, str] = {scope: f"no {scope} here" for scope, part in self._parts.items() if part is None}
        return barred if self._is_conversation else barred | {"turn": "no turns here"}

    def _suggestion(self) -> str:
        choices = self.order.choices
        part = "-" + formats.slug(self.part.name) if choices.scope != "session" else ""
        return self._stem + part + "-winning" * choices.winning + formats.SUFFIXES[choices.form]
