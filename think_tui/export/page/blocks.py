"""The shapes that cards are made of, as HTML."""

from think_tui.export.cards import text_of
from think_tui.export.page.markup import Html, join, tag
from think_tui.export.page.prose import prose
from think_tui.session.blocks import Block, Cell, Graph, Items, Meter, Prose, Toned
from think_tui.text.paths import relative_text


def meter(share: float) -> Html:
    return tag("meter", value=f"{share:.2f}", low="0.45", high="0.65", optimum="1")


def drawn(shape: Block, directory: str | None) -> Html:
    def told(value: Cell) -> Html:
        if isinstance(value, Meter):
            return join(meter(value.share), f" {value.text}")
        text = relative_text(text_of(value), directory)
        return tag(f"span.{value.tone}", text) if isinstance(value, Toned) else join(text)

    if isinstance(shape, Prose):
        body = prose(relative_text(shape.text, directory))
    elif isinstance(shape, Items):
        body = tag("ol" if shape.numbered else "ul", (tag("li", told(each)) for each in shape.items))
    elif isinstance(shape, Graph):
        body = tag("ul", (tag("li", told(each)) for each in _lines_of(shape)))
    else:
        header = tag("tr", (tag("th", told(each)) for each in shape.header))
        body = tag("table", header, (tag("tr", (tag("td", told(each)) for each in row)) for row in shape.rows))
    return join(tag("p.heading", told(shape.label)), body)


def _lines_of(graph: Graph) -> list[str]:
    """Return a graph in words: its edges, the nodes that have none, and its groups."""
    names = {key: "; ".join([text, *graph.details.get(key, ())]) for key, text in graph.nodes.items()}
    edges = [
        f"{names[each.source]} → {names[each.target]}" + (each.label and f" ({each.label})") for each in graph.edges
    ]
    linked = {end for each in graph.edges for end in (each.source, each.target)}
    groups = [f"{name}: {', '.join(graph.nodes.get(each, each) for each in members)}" for name, members in graph.groups]
    return [
        *edges,
        *(text for key, text in names.items() if key not in linked),
        *groups,
        *filter(None, [graph.footnote]),
    ]
