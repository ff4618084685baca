"""A card's blocks as Markdown."""

from collections.abc import Iterator
from dataclasses import replace

from think_tui.export.flowchart import flowchart
from think_tui.session.blocks import Block, Cell, Graph, Items, Meter, Prose, Toned
from think_tui.text.markdown import block, cell, fenced, inline, item
from think_tui.text.paths import relative_text

_TONE_MARKS = {"good": "✓ ", "bad": "✗ ", "doubt": "? ", "plain": ""}


def text_of(value: Cell) -> str:
    if isinstance(value, Meter):
        return f"{'█' * round(value.share * 10)} {value.text}".strip()
    return _TONE_MARKS[value.tone] + value.text if isinstance(value, Toned) else value


def drawn(shape: Block, directory: str | None = None) -> Iterator[str]:
    def told(value: Cell) -> str:
        return relative_text(text_of(value), directory)

    yield f"**{inline(told(shape.label))}**"
    if isinstance(shape, Prose):
        yield block(told(shape.text))
    elif isinstance(shape, Items):
        marks = (f"{at}." if shape.numbered else "-" for at in range(1, len(shape.items) + 1))
        yield "\n".join(f"{mark} {item(told(entry))}" for mark, entry in zip(marks, shape.items, strict=True))
    elif isinstance(shape, Graph):
        yield fenced(flowchart(replace(shape, nodes={key: told(text) for key, text in shape.nodes.items()})), "mermaid")
    else:
        header, *rows = (
            "| " + " | ".join(cell(told(each)) for each in row) + " |" for row in (shape.header, *shape.rows)
        )
        yield "\n".join([header, "|" + " --- |" * len(shape.header), *rows])
