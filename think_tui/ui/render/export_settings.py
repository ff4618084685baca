"""The export dialog's rows of choices, and what it says of the document."""

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from think_tui.ui.render.lines import StyledLine, cut, fitted, spread, width_of
from think_tui.ui.render.styles import Styles
from think_tui.ui.state.export_drafts import Draft
from think_tui.ui.state.export_form import ExportSetting

_LABEL_CELLS = 9
_LONGEST_OPTION = 24


def label(name: str, is_current: bool, styles: Styles) -> StyledLine:
    return [
        Segment("❯ " if is_current else "  ", styles.accent),
        Segment(name.ljust(_LABEL_CELLS), styles.strong if is_current else styles.muted),
    ]


def setting_line(
    setting: ExportSetting, is_current: bool, styles: Styles, width: int
) -> tuple[StyledLine, dict[str, range]]:
    """A setting's row, and the columns of each option. An option that does not apply has no button."""
    line, columns = label(setting.name, is_current, styles), {}
    for option, name in setting.options.items():
        if option in setting.barred:
            glyph, style = Segment("– ", styles.faint), styles.faint
        elif option == setting.chosen:
            glyph, style = Segment("● ", styles.accent), styles.accent + Style(bold=True)
        else:
            glyph, style = Segment("○ ", styles.muted), styles.text
        start = width_of(line)
        line += [glyph, Segment(cut(name, min(_LONGEST_OPTION, width - start - 3)), style), Segment("  ")]
        columns[option] = range(start, width_of(line))
    remark = f"{setting.remark} " if is_current or setting.barred else ""
    fits = width_of(line) + cell_len(remark) < width
    return spread(line[:-1], [Segment(remark, styles.muted)] if remark and fits else [], width), columns


def facts(draft: Draft, styles: Styles, width: int) -> StyledLine:
    secrets, private = draft.secrets, f"with {draft.private}" if draft.private else "no private notes or marks"
    if len(f"{draft.size} · {secrets} · {private}") > width:
        secrets = f"{draft.masked:,} masked" if draft.choices.is_masked else secrets
    parts = [
        (1, [Segment(draft.size, styles.strong)]),
        (3, [Segment(secrets, styles.muted if draft.choices.is_masked and not draft.masked else styles.doubt)]),
        (2, [Segment(private, styles.doubt if draft.private else styles.muted)]),
    ]
    return fitted(parts, width, Segment(" · ", styles.muted))
