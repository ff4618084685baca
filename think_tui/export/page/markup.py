"""HTML that is safe by construction: any `str` is escaped, and only what these functions make is not."""

from collections.abc import Iterable
from html import escape

from think_tui.text.display import clean
from think_tui.text.markdown import Code


class Html(str):
    """Markup of ours."""

    __slots__ = ()


def join(*parts: str | Iterable[str]) -> Html:
    """Return the parts in a row, with all that is not `Html` as text, and `Code` as code."""
    flat = (each for part in parts for each in ([part] if isinstance(part, str) else part))
    return Html("".join(map(_safe, flat)))


def tag(name: str, *parts: str | Iterable[str], **attributes: str | bool) -> Html:
    """Return an element. `name` may end in classes, as in `p.said.dead`. An attribute that is false is left out."""
    name, *classes = name.split(".")
    given = {"class": " ".join(filter(None, classes))} | attributes
    told = "".join(f" {key}" if value is True else f' {key}="{escape(value)}"' for key, value in given.items() if value)
    return Html(f"<{name}{told}>{join(*parts)}</{name}>")


def fold(classes: str, summary: Iterable[str], inside: Iterable[str], is_open: bool = False, id: str = "") -> Html:
    return tag(f"details.{classes}", tag("summary", summary), inside, open=is_open, id=id)


def badges(*texts: str, tone: str = "") -> Html:
    return join(tag(f"span.badge.{tone}", each) for each in texts if each)


def _safe(part: str) -> str:
    if isinstance(part, Html):
        return part
    text = escape(clean(part), quote=False)
    return f"<code>{text}</code>" if isinstance(part, Code) else text
