"""The whole page, with the policy that lets it load nothing but its own style."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from importlib.resources import files

from think_tui.costs import parts
from think_tui.export.material import Material
from think_tui.export.page import answer, tree
from think_tui.export.page.markup import Html, join, tag
from think_tui.export.page.rows import RowWriter
from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.session.records import Thought
from think_tui.session.winning_path import winning_path
from think_tui.text.display import counted, one_line
from think_tui.text.paths import relative_text

# No text can match this, since it would have its `<` escaped.
_ID = re.compile(r'<div class="row[^"<>]*" id="([^"<>]+)">')


def document(material: Material, closing_words: Callable[[str], str]) -> str:
    """Return the page. `closing_words` gives its last line, from the markup of all that stands above."""
    session = material.session
    thoughts = list(material.thoughts)
    if material.choices.winning:
        on_path = set(() if session.conversation else winning_path(session))
        thoughts = [each for each in thoughts if each in on_path]
    writer = RowWriter(material, thoughts)
    heading, rows = _tree(material, thoughts, writer)
    anchors = set(_ID.findall(rows))

    def link_to(owner: Session, record: Thought | ToolCall | None) -> Html:
        thought = owner.thoughts.get(record.anchor) if isinstance(record, ToolCall) else record
        if record is None or (anchor := writer.anchor(owner, record)) not in anchors:
            return Html()
        return tag("a.go", f"step {thought.number}" if thought else "the call", href=f"#{anchor}")

    title = one_line(relative_text(session.title, session.directory))
    top = (answer.of_conversation if session.conversation else answer.of_thinking)(material, writer, link_to)
    main = join(
        tag("header", tag("h1", title), tag("p.muted", _about(material)), _cost(material)),
        tag("section.answer", top),
        tag("section.tree", tag("h2", heading), rows) if rows else "",
    )
    head = tag("head", _policy_and_style(), tag("title", title))
    body = tag("body", tag("main", main), tag("footer", f"Made by think-tui. {closing_words(head + main)}"))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _tree(material: Material, thoughts: list[Thought], writer: RowWriter) -> tuple[str, Html]:
    session, is_winning = material.session, material.choices.winning
    if session.conversation:
        return "The conversation", Html() if is_winning else _in_lines(tree.turns(material, writer))
    if is_winning:
        heading = "The winning path" if session.verdict else "The line to the latest thought, which no audit has passed"
        return heading, _in_lines(row.html for each in thoughts for row in writer.thought(session, each))
    before = [row.html for row in writer.remarks(session, 0)] * (len(thoughts) == len(session.thoughts))
    return "The thoughts", _in_lines([*before, *tree.branches(session, thoughts, writer)])


def _in_lines(rows: Iterable[Html]) -> Html:
    return Html("\n".join(rows))


def _about(material: Material) -> str:
    session, choices = material.session, material.choices
    turns = session.story.turns
    size = counted(len(turns), "turn") if session.conversation else counted(session.steps, "thought")
    if choices.scope == "turn" and session.conversation:
        size = f"turn {turns.index(session.story.turn_of(choices.at)) + 1} of {len(turns)}"
    elif choices.scope == "branch":
        name = session.thoughts[choices.at].branch
        size = f"only the branch {name}" if name else "only the main line"
    day = datetime.fromtimestamp(session.created or material.now, UTC).strftime("%Y-%m-%d %H:%M UTC")
    return " · ".join(filter(None, [session.client, session.story.git_branch, day, size, f"session {session.id}"]))


def _cost(material: Material) -> Html:
    session = material.session
    if material.choices.scope == "session":
        cost = parts.of_session(session)
    else:
        calls = (call for each in material.thoughts for call in session.on(each.id, ToolCall))
        cost = parts.of_rows(session, [*material.thoughts, *calls])
    return tag("p.muted", f"Cost: {cost.sentence}") if cost.sentence else Html()


def _policy_and_style() -> Html:
    style = " ".join(files("think_tui").joinpath("data/page.css").read_text(encoding="utf-8").split())
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    return Html(
        '<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<style>{style}</style>\n"
    )
