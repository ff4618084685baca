"""Sound records changed by their structure, and everything that reads a session once it is stored."""

import copy
import json
import math
from contextlib import suppress

from tests.support.data import HOSTILE
from tests.support.strategies import places
from think_tui.export.choices import Choices
from think_tui.export.formats import SUFFIXES, render
from think_tui.ui.keys import Keymap
from think_tui.ui.render.answer import AnswerPage
from think_tui.ui.render.changes import net_pieces_of, piece_lines
from think_tui.ui.render.conversation_rows import ConversationRenderer
from think_tui.ui.render.details import Details, title_of
from think_tui.ui.render.frame import client_and_place, progress_line
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.rows import RowRenderer
from think_tui.ui.render.step_details import StepDetails
from think_tui.ui.render.styles import Styles
from think_tui.ui.render.summary import draw_summary
from think_tui.ui.state.conversation_outline import ConversationOutline
from think_tui.ui.state.costs import Costs
from think_tui.ui.state.outline import Outline
from think_tui.ui.themes import THEMES

_NUMBERS = (0, -1, 1.5, 2**63, -(2**63) - 1, 10**400, 1e308, 1e15, math.nan, math.inf, -math.inf, True, "1", "1e999")
_TEXTS = (
    "",
    " ",
    "\n",
    "\ud800",
    "a\udfffb",
    "\x00",
    "²",
    "9" * 5000,
    "0001-01-01T00:00:00",
    "9999-12-31T23:59:59-23:00",
)
_SHAPES = (None, False, [], {}, [None, [], {}], {"a": []}, [[]], ["\ud800"], {"\ud800": math.nan})
# Written as text, since the encoder has a limit of its own.
_DEEP = {f"<{depth} deep>": "[" * depth + "]" * depth for depth in (40, 400, 900, 3000)}


def mutate(records, chance, changes):
    """A copy of the list, with that many values dropped, retyped, moved or repeated at any depth."""
    records = copy.deepcopy(records)
    for _ in range(changes):
        if not (found := list(places(records))):
            break
        holder, key = (records, chance.randrange(len(records))) if chance.random() < 0.1 else chance.choice(found)
        value, (other, other_key) = holder[key], chance.choice(found)
        match chance.randrange(9):
            case 0:
                del holder[key]
            case 1 if isinstance(holder, list):
                holder.insert(chance.randrange(len(holder)), holder.pop(key))
            case 1:
                holder[key] = holder.pop(key)
            case 2 if isinstance(holder, list):
                holder.insert(chance.randrange(len(holder)), copy.deepcopy(value))
            case 2:
                holder[key] = copy.deepcopy(chance.choice([each[name] for each, name in found if name == key]))
            case 3:
                holder[key] = copy.deepcopy(other[other_key])
            case 4:
                holder[key] = copy.deepcopy(chance.choice([*_SHAPES, *_DEEP, [value], {"text": value}]))
            case _:
                holder[key] = _of_the_same_kind(value, chance)
    return records


def everywhere(records, chance):
    """A copy in which a few keys have odd values wherever they occur, so that ids that matched still do."""
    records = copy.deepcopy(records)
    found = list(places(records))
    names = sorted({key for holder, key in found if isinstance(holder, dict)})
    for name in chance.sample(names, 1 + len(names) // 25):
        number, text, shape = chance.choice(_NUMBERS), chance.choice(_TEXTS + HOSTILE), chance.choice([*_DEEP])
        text = chance.choice([text, "\ud800"])
        for holder in (holder for holder, key in found if key == name):
            match holder[name]:
                case str(value):
                    holder[name] = value + text
                case dict(value):
                    holder[name] = value | {text: shape, "more": number}
                case list(value):
                    holder[name] = value * 2
                case _:
                    holder[name] = number
    return records


def _of_the_same_kind(value, chance):
    if isinstance(value, dict):
        return value | {chance.choice([*value, "\ud800", ""]): chance.choice([*_NUMBERS, *_TEXTS, *_DEEP])}
    if not isinstance(value, str):
        return chance.choice(_NUMBERS)
    if value.startswith("{") and chance.random() < 0.7:
        with suppress(ValueError, RecursionError):
            return "".join(map(dumped, mutate([json.loads(value)], chance, 1)))
    at, odd = chance.randint(0, len(value)), chance.choice(_TEXTS + HOSTILE)
    return chance.choice([odd, value[:at], value[at:], value[:at] + odd + value[at:], value + odd])


def dumped(value):
    text = json.dumps(value)
    for mark, nested in _DEEP.items():
        text = text.replace(f'"{mark}"', nested)
    return text


def _no_constant(name):
    raise AssertionError(f"{name} is not JSON")


def export_every_way(repository, session):
    for form in SUFFIXES:
        for winning in (False, True)[: 1 if form == "atif" else 2]:
            text = render(repository, session, Choices(form=form, winning=winning)).text
            assert b"\x1b" not in text.encode()
            if form in ("json", "atif"):
                json.loads(text, parse_constant=_no_constant)


def draw_everything(session, width=70):
    styles, keys = Styles(THEMES["dark"]), Keymap({})
    page = TextPage(styles, width)
    if session.conversation:
        outline = ConversationOutline(session)
        outline.catch_up()
        painter = ConversationRenderer(outline, styles, width, lambda *_: None, (), "running")
        AnswerPage(page, session, Costs()).draw(8)
        for piece in (piece for change in session.changes() for piece in net_pieces_of(session, change)):
            page.lines += piece_lines(session, piece, styles, width, False)
        page.lines.append(progress_line(session, Costs().of_session(session), False, styles, width))
        page.text(client_and_place(session, width))
    else:
        outline = Outline(session)
        outline.catch_up()
        painter = RowRenderer(outline, styles, width, lambda *_: None)
        draw_summary(page, session, ())
    steps = StepDetails(page, session, keys, lambda _: None, False, Costs(), lambda *_: None)
    details = Details(page, session, keys, lambda _: None, steps)
    for row in outline.rows:
        page.lines += painter.paint(row, 2)
        page.text(title_of(session, row.item))
        details.draw(row.item)
    assert b"\x1b" not in "".join(segment.text for line in page.lines for segment in line).encode()
