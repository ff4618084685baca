"""A session in any of the export formats."""

import re
import time
from pathlib import Path
from typing import NamedTuple

from think_tui.config.home import write_atomically
from think_tui.errors import ThinkError
from think_tui.export import atif, conversation, markdown, mermaid, summary
from think_tui.export import json as json_export
from think_tui.export.choices import Choices
from think_tui.export.material import Material, gather
from think_tui.session.projection import Session
from think_tui.session.winning_path import winning_path
from think_tui.store.repository import SessionRepository
from think_tui.text.display import counted
from think_tui.text.json import to_json
from think_tui.text.secrets import mask

SUFFIXES = {"markdown": ".md", "json": ".json", "mermaid": ".mmd", "atif": ".atif.json", "html": ".html"}
_CLOSING_LINES = {"markdown": "\n_{}. Secrets of other kinds may remain._\n", "mermaid": "%% {}\n"}
# What stands for a masked secret, in text or in a Mermaid label. A private key's many lines count as one.
_STAND_IN = re.compile(r"(?<=KEY-----)(?:(?:\\[nr]|[^A-Za-z\[]){0,40}\[secret\])+|\[secret\]|#91;secret#93;")


class Document(NamedTuple):
    """An export's text. `masked` counts the places where a secret was masked, for this export or when it was stored."""

    text: str
    masked: int = 0


def render(repository: SessionRepository, session: Session, choices: Choices) -> Document:
    return document_of(gather(repository, session, choices, time.time()))


def document_of(material: Material) -> Document:
    if material.choices.form == "atif":
        return _trajectory(material)
    if material.choices.form == "html":
        return _page(material)
    text, choices = _text(material), material.choices
    count = len(_STAND_IN.findall(text))
    if count and choices.is_masked and choices.form in _CLOSING_LINES:
        text += _CLOSING_LINES[choices.form].format(masking_told(count))
    return Document(text, count)


def _trajectory(material: Material) -> Document:
    trajectory = atif.trajectory(material)
    count = len(_STAND_IN.findall(to_json(trajectory)))
    if material.choices.is_masked:
        trajectory["notes"] += f" {masking_told(count)}. Secrets of other kinds may remain."
        trajectory["extra"]["think_tui"]["masked"] = count
    return Document(to_json(trajectory, indent=2) + "\n", count)


def _page(material: Material) -> Document:
    # Imported here, as no other format needs the Markdown renderer.
    from think_tui.export.page.document import document

    def closing_words(text: str) -> str:
        count = len(_STAND_IN.findall(text))
        return (
            f"{masking_told(count)}. Secrets of other kinds may remain." if count and material.choices.is_masked else ""
        )

    text = document(material, closing_words)
    return Document(text, len(_STAND_IN.findall(text)))


def masking_told(count: int) -> str:
    return f"{counted(count, 'secret')} masked{', counting repeats' if count > 1 else ''}"


def _text(material: Material) -> str:
    session, choices, now = material.session, material.choices, material.now
    if choices.form == "mermaid":
        return mermaid.session_chart(material)
    if choices.form == "json":
        if choices.winning:
            exported = json_export.export_path(session, winning_path(session), now, choices.with_private)
        else:
            exported = json_export.export(session, now, choices.with_private)
        return to_json(exported, indent=2) + "\n"
    if choices.winning and session.conversation:
        return summary.document(material)
    if choices.winning:
        return markdown.winning_document(material)
    return conversation.document(material) if session.conversation else markdown.document(material)


def form_of(path: Path) -> str:
    """The format that a file's name stands for. The longest suffix wins, as `.atif.json` ends like `.json`."""
    name = re.sub(r"\.htm$", ".html", path.name.lower())
    fitting = (form for form, suffix in SUFFIXES.items() if name.endswith(suffix))
    return max(fitting, key=lambda form: len(SUFFIXES[form]), default="markdown")


def slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower())[:6])[:48]


def suggested_name(session: Session) -> str:
    return f"{slug(mask(session.title)[0])}-{session.id}".lstrip("-")


def save(path: Path, content: str) -> None:
    try:
        if path.exists() and not path.is_file():
            # Such as /dev/stdout or a pipe, which must be written to and not replaced.
            path.write_text(content, encoding="utf-8")
        else:
            write_atomically(path.resolve(), content.encode(), path.stat().st_mode & 0o777 if path.exists() else 0o666)
    except (OSError, ValueError) as error:
        raise ThinkError(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.") from error
