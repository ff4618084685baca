"""Small icons, as `data:` URIs."""

import base64

import mcp_types as types

from think_tui.mcp.tools.tool import Icon

_SHAPES: dict[Icon, str] = {
    "tree": "M4 2v12M4 5h8M4 10h5",
    "check": "M3 8l3 4 7-8",
    "lens": "M10 10l4 4M11 7a4 4 0 1 1-8 0 4 4 0 0 1 8 0",
    "speech": "M2 3h12v8H7l-3 3v-3H2z",
    "page": "M4 2h8v12H4zM6 6h4M6 9h4",
}


def icon_for(shape: Icon) -> types.Icon:
    path = f'<path d="{_SHAPES[shape]}" fill="none" stroke="#4c8dd6" stroke-width="1.6"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">{path}</svg>'
    return types.Icon(
        src=f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}", mime_type="image/svg+xml"
    )
