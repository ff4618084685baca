"""A held call in full: what it would do, what led to it, and the keys that decide."""

import re

from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text

from think_tui.store.held_calls import HeldKind
from think_tui.text.display import clean, counted, one_line, relative
from think_tui.text.hunks import parse_hunks
from think_tui.ui.bindings import Bindings
from think_tui.ui.render.diff import digits_of, hunk_lines
from think_tui.ui.render.lines import StyledLine, width_of, wrap
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.held import ShownHeldCall

_TITLES: dict[HeldKind, str] = {
    "command": "shell command",
    "edit": "edit",
    "reply": "the reply to a thought",
    "turn_end": "the end of the turn",
}
_BECAUSE_LINES = 2
# The highlighter is slow on a long diff, and cuts a line that wraps very often.
_MOST_HIGHLIGHTED = 1500
_MOST_WRAPS = 15


class HeldPanel:
    def __init__(
        self, held: ShownHeldCall, others: int, directory: str | None, keymap: Bindings, styles: Styles
    ) -> None:
        self._held = held
        self._call = held.call
        self._others = others
        self._directory = directory
        self._key = keymap.label
        self._styles = styles

    @property
    def title(self) -> str:
        if self._call.trip:
            return "Held after the last call"
        return f"Held: {_TITLES.get(self._call.kind, self._call.tool)}"

    def body(self, width: int) -> list[StyledLine]:
        call, page = self._call, TextPage(self._styles, width)
        if call.trip:
            sentence, _, diffs = call.trip.partition("\n")
            page.text(sentence, self._styles.bad)
            self._diffs(page, diffs)
            page.heading("The call that waits")
        if call.kind == "turn_end":
            page.prose(call.text or call.because or "The client did not pass on its last message.")
        elif call.kind == "edit" and call.text.startswith("+++ "):
            self._diffs(page, call.text)
        elif call.kind == "command":
            command = clean(call.text or call.subject).expandtabs(4).strip()
            page.pairs([(Text("$", self._styles.accent), Text(command, self._styles.strong))])
        else:
            page.text(call.text or call.subject or call.tool)
        if self._has_because and self._because(width)[0].startswith("Because: …"):
            page.heading("Because, in full")
            page.text(call.because)
        return page.lines

    def foot(self, width: int) -> list[StyledLine]:
        styles, lines = self._styles, list[StyledLine]()
        if self._has_because:
            first, *rest = self._because(width)
            lines.append([Segment(first[:8], styles.muted), Segment(first[8:], styles.text)])
            lines += [[Segment(each, styles.text)] for each in rest]
        lines += [[Segment(each, styles.doubt)] for each in wrap(self._why(), width, width, 3)]
        lines.append([])
        for key, hint in self._keys():
            if width_of(lines[-1]) + cell_len(f"{key} {hint}") > width:
                lines.append([])
            lines[-1] += [Segment(key, styles.accent), Segment(f" {hint}  ", styles.muted)]
        return lines

    @property
    def _has_because(self) -> bool:
        return bool(self._call.because.strip()) and self._call.kind != "turn_end"

    def _because(self, width: int) -> tuple[str, ...]:
        """The lines that quote what led to the call. A long thought keeps its end, which is nearest to the call."""
        text = one_line(self._call.because)
        words = text[-_BECAUSE_LINES * width :].split(" ")
        for start in range(len(words)):
            kept = " ".join(words[start:])
            lines = wrap(f"Because: {'…' * (kept != text)}{kept}", width, width, _BECAUSE_LINES + 1)
            if len(lines) <= _BECAUSE_LINES and (start or kept == text):
                return lines
        return wrap(f"Because: …{text[-width // 2 :]}", width, width, _BECAUSE_LINES)

    def _why(self) -> str:
        why = {
            "pause": "Held because the agent is paused.",
            "breakpoint": f"Held by breakpoint {self._call.breakpoint}."
            if self._call.breakpoint
            else "At a breakpoint.",
            "review": "Held for review.",
            "behind": "Held behind an earlier call.",
        }[self._call.cause]
        if self._call.kind == "turn_end":
            why += " A note keeps the turn going."
        more = f" {counted(self._others, 'more call waits', 'more calls wait')}." if self._others else ""
        return why + more

    def _keys(self) -> list[tuple[str, str]]:
        if self._call.kind == "turn_end":
            keys = [("note", "write a note"), ("pause", "let it go")]
        else:
            refuse = "refuse with a reason" if self._held.can_be_refused else "veto the thought"
            keys = [("veto", refuse), ("step", "let this one go"), ("pause", "let all go")]
        return [(self._key(action), hint) for action, hint in keys if self._key(action)]

    def _diffs(self, page: TextPage, files: str) -> None:
        styles, room = self._styles, _MOST_HIGHLIGHTED
        # An added line that begins with "++ " looks like a header. It then shows as one, with all its text.
        _, *parts = re.split(r"(?m)^\+\+\+ (.*)\n?", files)
        for path, diff in zip(parts[::2], parts[1::2], strict=True):
            page.gap()
            page.text(f"± {relative(path, self._directory)}", styles.strong)
            hunks = parse_hunks(diff)
            digits = digits_of(hunks)
            for at, hunk in enumerate(hunks):
                page.lines += [[Segment("╌" * page.width, styles.faint)]] if at else []
                room -= len(hunk)
                if room >= 0 and all(cell_len(row.text.expandtabs(4)) < _MOST_WRAPS * page.width // 3 for row in hunk):
                    page.lines += hunk_lines(path, hunk, styles, page.width, digits)
                    continue
                for row in hunk:
                    text, style = f"{row.sign} {row.text.expandtabs(4)}", {"+": styles.good, "-": styles.bad}
                    pieces = wrap(text, page.width, page.width, len(text) + 1)
                    page.lines += [[Segment(each, style.get(row.sign, styles.text))] for each in pieces]
