"""The page's tree: a conversation's turns and struggles, or a thinking session's branches, each a fold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from think_tui.costs import parts
from think_tui.export.material import Material
from think_tui.export.page.markup import Html, badges, fold, join, tag
from think_tui.export.page.rows import PageRow, RowWriter
from think_tui.session.activity import ToolCall
from think_tui.session.blocks import TONE_GLYPHS
from think_tui.session.projection import Session
from think_tui.session.records import Branch, Thought
from think_tui.session.turns import Struggle, Turn
from think_tui.session.winning_path import standing
from think_tui.text.display import counted, first_sentence
from think_tui.text.paths import relative_text

# With more turns than this, all start folded, as a table of contents.
_MOST_OPEN_TURNS = 3
# Past this depth a branch follows its parent's fold, as a phone has no room to indent it.
_DEEPEST = 5


def turns(material: Material, writer: RowWriter) -> Iterator[Html]:
    session, in_scope = material.session, set(material.thoughts)
    numbers = {turn: number for number, turn in enumerate(session.story.turns, 1)}
    for turn in material.turns:
        thoughts = [each for each in turn.thoughts if each in in_scope]
        before = list(writer.remarks(session, 0)) if numbers[turn] == 1 else []
        rows = _with_struggles(session, turn, [*before, *_with_subagents(session, turn, thoughts, writer)])
        is_open = len(material.turns) <= _MOST_OPEN_TURNS and not (turn.is_rewound or turn.is_inherited)
        yield fold("turn", _turn_summary(session, turn, numbers[turn]), rows, is_open, f"turn-{numbers[turn]}")


def struggle_summary(session: Session, struggle: Struggle) -> Html:
    cost = parts.of_struggle(session, struggle).brief
    ending = badges(f"{TONE_GLYPHS[struggle.tone]} {struggle.outcome}", tone=struggle.tone)
    return join(relative_text(struggle.name, session.directory), ending, badges(cost))


def branches(session: Session, thoughts: Sequence[Thought], writer: RowWriter) -> list[Html]:
    """Return the thoughts, with each branch folded under the thought that it starts from."""
    lines: dict[str | None, list[Thought]] = defaultdict(list)
    for thought in thoughts:
        lines[thought.branch].append(thought)
    shown = {each.id: each for each in thoughts}
    depths: dict[str | None, int] = {None: 0}
    under: dict[int | None, list[Html]] = defaultdict(list)
    places: dict[str | None, int | None] = {}
    for name in (each for each in lines if each is not None):
        fork = shown.get(session.branches[name].fork or 0)
        depth = depths.get(fork.branch, 0) + 1 if fork else 1
        places[name] = places.get(fork.branch) if fork and depth > _DEEPEST else fork.id if fork else None
        depths[name] = min(depth, _DEEPEST)

    def rows_of(name: str | None) -> list[Html]:
        return [
            part
            for each in lines[name]
            for part in (*(row.html for row in writer.thought(session, each)), *under[each.id][::-1])
        ]

    # A branch starts after the one that it hangs on, so going backwards has each inner one ready.
    for inner, place in reversed(places.items()):
        under[place].append(_branch(session, session.branches[inner], rows_of(inner)))
    return [*rows_of(None), *under[None][::-1]]


def _branch(session: Session, branch: Branch, rows: list[Html]) -> Html:
    fork, is_dead = session.thoughts.get(branch.fork or 0), branch.thoughts[-1] in session.dead
    about = badges(f"from {fork.number}" if fork else "", counted(len(branch.thoughts), "step"))
    ending = badges(standing(session, branch), tone="bad" * is_dead)
    return fold("branch", [tag("strong", f"Branch {branch.name}"), about, ending], rows, is_open=True)


def _turn_summary(session: Session, turn: Turn, number: int) -> list[str]:
    title = first_sentence(relative_text(turn.prompt.text, session.directory), 140) if turn.prompt else ""
    verdict, steps = session.story.verdict_after(turn), sum(each.kind != "prompt" for each in turn.thoughts)
    about = badges(
        counted(steps, "step") * bool(steps), parts.of_turn(session, turn).brief, "inherited" * turn.is_inherited
    )
    standing = verdict and verdict.label and badges(f"{TONE_GLYPHS[verdict.tone]} {verdict.label}", tone=verdict.tone)
    return [
        tag("span.voice", f"Turn {number}"),
        f" {title} ",
        about,
        standing or "",
        badges("rewound" * turn.is_rewound, tone="bad"),
    ]


def _with_subagents(session: Session, turn: Turn, thoughts: list[Thought], writer: RowWriter) -> Iterator[PageRow]:
    agents: dict[str | None, list[Thought]] = defaultdict(list)
    for thought in thoughts:
        agents[thought.agent].append(thought)
    own = agents.pop(None, [])
    placed = {each.id for each in own}
    under: dict[int | None, list[PageRow]] = defaultdict(list)
    for first, *rest in agents.values():
        rows = _with_struggles(session, turn, [row for each in (first, *rest) for row in writer.thought(session, each)])
        task = first_sentence(relative_text(first.text, session.directory))
        summary = [tag("strong", "Subagent"), f" {task} ", badges(counted(1 + len(rest), "step"))]
        under[first.parent if first.parent in placed else None].append(PageRow(fold("branch", summary, rows, not own)))
    for thought in own:
        yield from (*writer.thought(session, thought), *under[thought.id])
    yield from under[None]


def _with_struggles(session: Session, turn: Turn, rows: list[PageRow]) -> list[Html]:
    """Return the rows, with those of each struggle in a fold. One that starts inside another stays in that fold."""
    places: dict[ToolCall | None, int] = {row.call: at for at, row in enumerate(rows)}
    done, folded = 0, []
    for struggle in turn.struggles:
        start, end = places.get(struggle.checks[0].call, -1), places.get(struggle.checks[-1].call, -1)
        if done <= start < end:
            summary = [tag("strong", "Struggle "), struggle_summary(session, struggle)]
            inside = fold("struggle", summary, (row.html for row in rows[start : end + 1]), not struggle.is_fixed)
            folded += [*(row.html for row in rows[done:start]), inside]
            done = end + 1
    return [*folded, *(row.html for row in rows[done:])]
