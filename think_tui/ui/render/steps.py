"""The words and colours for a conversation's calls, struggles and turns."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from think_tui.session.activity import FileChange
from think_tui.session.changes import Change, line_totals
from think_tui.session.turns import CHECK_GLYPHS, Step
from think_tui.text.display import counted, first_sentence, one_line, shorten
from think_tui.ui.render.lines import StyledLine, cut, cut_left, rough_duration
from think_tui.ui.render.styles import Styles

_LEADING_CD = re.compile(r"""^cd +("[^"]*"|'[^']*'|\S+) *(?:&&|;) *""")
_GLYPHS = {"read": "┊", "search": "┊", "edit": "±", "command": "$", "plan": "≡", "agent": "→", "other": "⚙"}
_SLOW_SECONDS = 10
_MOST_NAMED = 3


class StepLook(NamedTuple):
    glyph: Segment
    style: Style
    tag: StyledLine


def check_mark(step: Step, styles: Styles) -> Segment:
    state = step.check or "unknown"
    return Segment(CHECK_GLYPHS[state], {"passed": styles.good, "failed": styles.bad}.get(state, styles.muted))


def lines_changed(files: Sequence[FileChange], styles: Styles) -> StyledLine:
    return line_counts(sum(each.added for each in files), sum(each.removed for each in files), styles)


def line_counts(added: int, removed: int, styles: Styles) -> StyledLine:
    parts = [Segment(f" +{added:,}", styles.good)] * bool(added) + [Segment(f" −{removed:,}", styles.bad)] * bool(
        removed
    )
    return [Segment(parts[0].text[1:], parts[0].style), *parts[1:]] if parts else []


def files_changed(files: Sequence[Change], styles: Styles) -> StyledLine:
    """The number of files, and of their lines if the log tells all of those."""
    added, removed, is_all = line_totals(files)
    lines = line_counts(added, removed, styles) if is_all else []
    return [Segment(counted(len(files), "file") + " " * bool(lines), styles.muted), *lines] if files else []


def look_of(step: Step, waiting: str, styles: Styles) -> StepLook:
    """The glyph, style and tag of a call's row. `waiting` is the tag for a call that has no result."""
    look = _look_of(step, waiting, styles)
    tags = [look.tag, _what_snapshots_add(step, look, styles)]
    if found := step.bisected:
        what = f"{'may have broken' if found.rivals else 'broke'} {shorten(found.broke, 40) or 'the check'}"
        tags.append([Segment(f"◆ {what}", styles.bad + Style(bold=True))])
        look = look._replace(style=styles.text)
    return look._replace(tag=[each for tag in tags if tag for each in (Segment("  "), *tag)][1:])


def _what_snapshots_add(step: Step, look: StepLook, styles: Styles) -> StyledLine:
    """What the tag lacks: the changes of a check or of a call that failed, and any doubt about who made them."""
    if step.seen is None:
        return []
    files = step.seen.files
    if any(each.rivals or each.is_shared for each in files):
        return [Segment("or by another call", styles.doubt)]
    if files and look.glyph.text != _GLYPHS["edit"]:
        return [Segment(f"± {counted(len(step.files), 'file')}", styles.doubt)]
    if step.rival_of:
        return [Segment("may have changed files", styles.doubt)]
    moved = step.seen.checked_out
    return [Segment(f"brought in {counted(moved, 'file')}", styles.muted)] if moved else []


def _look_of(step: Step, waiting: str, styles: Styles) -> StepLook:
    state, glyph = step.call.state, _GLYPHS[step.kind]
    if state == "running":
        style = styles.muted if waiting == "no result" else styles.doubt
        return StepLook(Segment("‖" if waiting == "held" else glyph, style), styles.text, [Segment(waiting, style)])
    if state == "refused":
        why = f'refused: "{shorten(step.refusal, 80)}"' if step.refusal else "refused"
        return StepLook(Segment("⊘", styles.human), styles.muted, [Segment(why, styles.human)])
    if step.check:
        mark = check_mark(step, styles)
        tag = _check_tag(step)
        return StepLook(mark, styles.text, [Segment(tag, mark.style)] if tag else _time(step, styles))
    if state == "failed":
        tag = f"exit {step.exit_code}" if step.exit_code else "failed"
        return StepLook(Segment("✗", styles.bad), styles.muted, [Segment(tag, styles.bad)])
    if step.kind == "edit" or step.has_changed_files:
        glyph = _GLYPHS["edit"]
        word = "undone" if step.undone_by else "undo" if step.undoes else ""
        said = [Segment(f"{word} ", styles.doubt)] if word else []
        style = styles.muted if step.undone_by else styles.text
        return StepLook(Segment(glyph, styles.doubt), style, [*said, *lines_changed(step.files, styles)])
    return StepLook(Segment(glyph, styles.muted), styles.muted, _time(step, styles))


def _time(step: Step, styles: Styles) -> StyledLine:
    return (
        [Segment(rough_duration(step.seconds), styles.muted)] if step.seconds and step.seconds >= _SLOW_SECONDS else []
    )


def _check_tag(step: Step) -> str:
    if step.check == "unknown":
        return "unclear"
    if step.try_number:
        how = {"passed": "", "failed": ": same failure"}.get(step.try_outcome or "", ": new failure")
        return f"try {step.try_number}{how if step.check == 'failed' else ''}"
    return "failed" if step.check == "failed" else ""


def subject_of(step: Step, directory: str | None, room: int) -> str:
    """What a call acts on, in that many cells. A path keeps its end, and anything else its start."""
    paths = [each.path for each in step.files] or step.paths
    if paths and (step.kind == "edit" or (step.kind == "read" and not step.is_shell)):
        return _paths(paths, room)
    text = shorten(step.subject or step.call.text, 600)
    if directory and directory != "/":
        if (cd := _LEADING_CD.match(text)) and cd[1].strip("\"'").rstrip("/") == directory:
            text = text[cd.end() :]
        text = text.replace(directory.rstrip("/") + "/", "")
    if step.is_shell and step.has_changed_files and not step.check:
        named = _paths([posixpath.basename(each.path) for each in step.effects if each.is_certain], room // 2)
        return cut(f"{named}  by {text}", room)
    if step.check and step.check_key and cell_len(text) > room:
        text = shorten(step.check_key, 600)
    if step.kind in ("read", "edit") and not step.is_shell and text:
        return cut_left(text, room)
    if step.kind == "search" and not step.is_shell:
        return cut(f'"{text}"', room)
    if step.kind == "plan":
        return cut(f"plan: {first_sentence(step.subject, 200)}" if text else "plan", room)
    return cut(text if step.is_shell else f"{one_line(step.call.tool)} {text}".strip(), room)


def _paths(paths: Sequence[str], room: int) -> str:
    names = [one_line(each) for each in paths[:20]]
    if len(names) == 1:
        return cut_left(names[0], room)
    for listed in (", ".join(names), ", ".join(map(posixpath.basename, names))):
        if cell_len(listed) <= room and len(names) == len(paths):
            return listed
    more = f" and {len(paths) - 1} more"
    return cut(cut_left(names[0], max(8, room - len(more))) + more, room)


def lookups_text(steps: Sequence[Step], directory: str | None, room: int) -> str:
    """The fullest account of some reads and searches that fits."""
    reads, searches = ([each for each in steps if each.kind == kind] for kind in ("read", "search"))
    paths = list(dict.fromkeys(one_line(path) for each in reads for path in each.paths))
    patterns = list(dict.fromkeys(shorten(each.pattern, 80) for each in searches if each.pattern))
    if not (paths or patterns):
        return cut("; ".join(subject_of(each, directory, room) for each in steps[:10]), room)
    if len(paths) == 1 and not searches:
        return "read " + cut_left(paths[0], room - 5)
    counted_reads = f"read {counted(len(paths), 'file')}" if paths else counted(len(reads), "read") * bool(reads)
    named_reads = (
        f"read {', '.join(map(posixpath.basename, paths))}" if 0 < len(paths) <= _MOST_NAMED else counted_reads
    )
    counted_searches = counted(len(searches), "search", "searches") * bool(searches)
    more = f" and {len(searches) - 1} more" if len(searches) > 1 else ""
    named_searches = f'searched for "{patterns[0]}"{more}' if patterns else counted_searches
    choices = [(named_reads, named_searches), (counted_reads, named_searches)]
    choices += [(named_reads, counted_searches), (counted_reads, counted_searches)] if len(steps) > 1 else []
    texts = [", ".join(filter(None, each)) for each in choices]
    return next((text for text in texts if cell_len(text) <= room), cut(texts[-1], room))
