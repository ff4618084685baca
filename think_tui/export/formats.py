"""A session in any of the export formats."""

import re
import time
from pathlib import Path

from think_tui.config.home import write_atomically
from think_tui.errors import ThinkError
from think_tui.export import json as json_export
from think_tui.export import markdown, mermaid
from think_tui.session.projection import Session
from think_tui.session.winning_path import winning_path
from think_tui.text.display import to_json

SUFFIXES = {"markdown": ".md", "json": ".json", "mermaid": ".mmd"}


def render(
    session: Session, form: str, winning: bool = False, with_graph: bool = True, with_private: bool = True
) -> str:
    now = time.time()
    if form == "mermaid":
        return mermaid.session_chart(session, winning_path(session) if winning else None)
    if form == "json":
        if winning:
            return to_json(json_export.export_path(session, winning_path(session), now), indent=2) + "\n"
        return to_json(json_export.export(session, now, with_private), indent=2) + "\n"
    return markdown.winning_document(session) if winning else markdown.document(session, now, with_graph, with_private)


def form_of(path: Path) -> str:
    return next((form for form, suffix in SUFFIXES.items() if path.suffix.lower() == suffix), "markdown")


def suggested_name(session: Session) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", session.title.lower())[:6])[:48]
    return f"{slug}-{session.id}".lstrip("-")


def save(path: Path, content: str) -> None:
    try:
        if path.exists() and not path.is_file():
            # Such as /dev/stdout or a pipe, which must be written to and not replaced.
            path.write_text(content, encoding="utf-8")
        else:
            write_atomically(path.resolve(), content.encode(), path.stat().st_mode & 0o777 if path.exists() else 0o666)
    except (OSError, ValueError) as error:
        raise ThinkError(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.") from error
