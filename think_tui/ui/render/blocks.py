"""Drawing the blocks that a card is made of."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from rich import table as rich_table
from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text

from think_tui.session.blocks import TONE_GLYPHS, Block, Cell, Graph, Items, Meter, Prose, Table, Toned
from think_tui.text.display import clean, one_line
from think_tui.ui.render.page import TextPage

_LONGEST_UNBROKEN = 16
_MOST_DRAWN_NODES = 24
_MOST_DRAWN_EDGES = 36
_LAYOUTS = (("LR", 24), ("TD", 24), ("TD", 12))


def draw_blocks(page: TextPage, blocks: Iterable[Block]) -> None:
    for block in blocks:
        page.heading(block.label)
        if isinstance(block, Prose):
            page.prose(block.text)
        elif isinstance(block, Items):
            _items(page, block)
        elif isinstance(block, Table):
            _table(page, block)
        else:
            _graph(page, block)


def _items(page: TextPage, block: Items) -> None:
    rows, widest = [], len(f"{len(block.items)}.")
    for at, entry in enumerate(page.until_cut(block.items), 1):
        text, tone = entry if isinstance(entry, Toned) else Toned(entry, "plain")
        style = page.styles.accent if tone == "plain" else page.styles.tone(tone)
        rows.append(
            (
                Text(f"{at}.".ljust(widest) if block.numbered else TONE_GLYPHS[tone], style),
                Text(clean(page.start_of(text))),
            )
        )
    page.pairs(rows)


def _cell(page: TextPage, value: Cell, bar_cells: int) -> Text:
    styles = page.styles
    if isinstance(value, Meter):
        filled = round(value.share * bar_cells)
        return Text.assemble(
            ("▰" * filled, styles.accent), ("▱" * (bar_cells - filled), styles.faint), f" {one_line(value.text)}"
        )
    if isinstance(value, Toned) and value.tone != "plain":
        return Text(f"{one_line(value.text)} {TONE_GLYPHS[value.tone]}", styles.tone(value.tone))
    return Text(one_line(value.text if isinstance(value, Toned) else value))


def _start_of_row(page: TextPage, row: Sequence[Cell]) -> Sequence[Cell]:
    """A table row with its cells cut to the room that is left on the page."""
    longest = max((each if isinstance(each, str) else each.text for each in row), key=len, default="")
    most = len(page.start_of(longest))
    return [each[:most] if isinstance(each, str) else each._replace(text=each.text[:most]) for each in row]


def _table(page: TextPage, block: Table) -> None:
    block = block._replace(rows=[_start_of_row(page, row) for row in page.until_cut(block.rows)])
    has_bars = [isinstance(value, Meter) for value in block.rows[0]]
    columns = zip(block.header, *block.rows, strict=True)
    longest_words = (
        max((cell_len(word) for value in column for word in _cell(page, value, 0).plain.split()), default=0)
        for column in columns
    )
    if sum(min(longest, _LONGEST_UNBROKEN) + 1 for longest in longest_words) > page.width:
        # Too many columns for the pane, so each row is told as a sentence.
        told = [
            ", ".join(
                f"{name} {_cell(page, value, 0).plain}".strip() for name, value in zip(block.header, row, strict=True)
            )
            for row in block.rows
        ]
        page.pairs((Text(TONE_GLYPHS["plain"], page.styles.accent), Text(clean(each))) for each in told)
        return
    shows_header = any(block.header) and has_bars != [False, True]
    grid = rich_table.Table(
        box=None, padding=(0, 1, 0, 0), pad_edge=False, header_style=page.styles.muted, show_header=shows_header
    )
    for name, is_bar in zip(block.header, has_bars, strict=True):
        grid.add_column(Text(one_line(name)), overflow="fold", no_wrap=is_bar)
    for row in block.rows:
        grid.add_row(*(_cell(page, value, max(3, min(24, page.width // (len(row) + 1)))) for value in row))
    page.add(grid)


def _graph(page: TextPage, graph: Graph) -> None:
    from think_tui.export.flowchart import flowchart

    is_small = len(graph.nodes) <= _MOST_DRAWN_NODES and len(graph.edges) <= _MOST_DRAWN_EDGES
    for direction, label_width in _LAYOUTS if is_small else ():
        drawing = _drawn(flowchart(graph, direction), label_width)
        if drawing and max(map(cell_len, drawing)) <= page.width:
            page.lines += [[Segment(line, page.styles.card)] for line in drawing]
            return
    links = [
        f"{graph.nodes[edge.source]} → {graph.nodes[edge.target]}" + (f" ({edge.label})" if edge.label else "")
        for edge in graph.edges
    ]
    _items(page, Items("", links or list(graph.nodes.values())))
    page.text("Too large to draw here. The export has it as Mermaid.", page.styles.muted)


@lru_cache(maxsize=32)
def _drawn(source: str, label_width: int) -> list[str]:
    import termaid

    return clean(termaid.render(source, padding_x=2, gap=2, max_label_width=label_width)).splitlines()
