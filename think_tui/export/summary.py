"""What a reviewer wants to know of a conversation, in a size that a pull request takes.

About 200 words stand above a fold, which holds the quotations and the full lists.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from think_tui.export import summary_attempts, summary_dropped, summary_notes, summary_work
from think_tui.export.budget import GAP, FlexibleBlock, fit, listing, phrase, quotation, size
from think_tui.export.coverage import Coverage
from think_tui.export.material import Material
from think_tui.session.changes import line_totals
from think_tui.session.endings import Ending, ending_of, is_only_assent
from think_tui.session.outcome import gist_of_task, tasks_among
from think_tui.session.records import Thought
from think_tui.session.review_order import review_order
from think_tui.text.display import counted
from think_tui.text.paths import relative_text

MOST_BYTES = 10_000
_FOR_A_CLOSING_LINE = 200
_SHORT_ANSWER = 200
_LATER_TASKS = 2
_LEVEL = "###"
_TABLE_OR_CODE = re.compile(r"(?<=\S)\n+(?:\||```)")
# An earlier turn tells little if the last one changed this many times its lines.
_DWARFED = 8

SummaryPart = str | FlexibleBlock


def document(material: Material) -> str:
    coverage = Coverage(material)
    title = f"## {phrase(relative_text(material.session.title, material.session.directory), 200)}"
    parts = [title, *_parts(coverage), f"_{_about(material, coverage)}_"]
    return GAP.join(fit(parts, MOST_BYTES - _FOR_A_CLOSING_LINE)) + "\n"


def sections(material: Material) -> list[str]:
    """The summary's Markdown blocks, to be joined by blank lines."""
    return fit(_parts(Coverage(material)), MOST_BYTES - _FOR_A_CLOSING_LINE)


def asked_and_said(coverage: Coverage) -> list[str]:
    """The Markdown paragraphs on how the conversation stands, what was asked, and what the agent said of its work."""
    endings, spoken, quoted = _closings(coverage)
    return [*_warnings(coverage, endings), *_tasks(coverage), *_account(coverage, spoken, quoted)]


def _closings(coverage: Coverage) -> tuple[dict[int, Ending], dict[int, Thought], dict[int, str]]:
    """By the turn's number: how it ended, its last words, and why it is worth quoting."""
    endings = {number: ending_of(coverage.session, turn, coverage.agent) for number, turn in coverage.turns.items()}
    spoken = {number: each.words for number, each in endings.items() if each.words}
    return endings, spoken, _turns_worth_quoting(coverage, endings, spoken) if spoken else {}


def _parts(coverage: Coverage) -> list[SummaryPart]:
    endings, spoken, quoted = _closings(coverage)
    files, dropped = review_order(coverage.session, coverage.work), summary_dropped.found_in(coverage)
    standing = [*summary_work.verdict(coverage), *_warnings(coverage, endings)]
    parts: list[SummaryPart] = [
        *_tasks(coverage),
        *(["\n".join(f"- {each}" for each in standing)] if standing else []),
        *_account(coverage, spoken, quoted),
        *summary_work.first_files(coverage, files),
        *summary_dropped.in_brief(coverage, dropped),
        *summary_attempts.in_brief(coverage, coverage.attempts),
        *summary_work.commits(coverage),
    ]
    if not (coverage.turns or coverage.session.thoughts):
        parts.append("_No prompt, message or call of this conversation has been read from its log._")
    below: dict[str, Sequence[SummaryPart]] = {
        "Asked": list(_asked(coverage)),
        "Outcome": list(_outcome(coverage, endings, spoken, quoted)),
        "Files changed": summary_work.all_files(files),
        "Checks that stand": summary_work.checks(coverage),
        "Tried and dropped": summary_dropped.in_full(coverage, dropped),
        "Notes and marks": summary_notes.parts(coverage),
    }
    folded = [part for heading, body in below.items() if body for part in (f"{_LEVEL} {heading}", *body)]
    label = "In full, with notes and marks" if below["Notes and marks"] else "In full"
    return [*parts, f"<details>\n<summary>{label}</summary>", *folded, "</details>"] if folded else parts


def _tasks(coverage: Coverage) -> Iterator[str]:
    if not (tasks := tasks_among(list(coverage.turns.values()))):
        return
    first, *later = map(gist_of_task, tasks)
    if not later and first == coverage.session.title:
        return
    text = f"**Asked:** {coverage.phrase(first, 130 if later else 220)}"
    if later:
        more = f"; and {len(later) - _LATER_TASKS:,} more" if len(later) > _LATER_TASKS else ""
        text += f" **Then:** {'; '.join(f'“{coverage.phrase(each, 80)}”' for each in later[:_LATER_TASKS])}{more}"
    yield text


def _account(coverage: Coverage, spoken: dict[int, Thought], quoted: dict[int, str]) -> Iterator[str]:
    """The start of the closing words that tell most of the work."""
    if not spoken:
        return
    has_changes = any(each.has_changed_files for each in coverage.steps)
    turn = next((number for number, why in quoted.items() if why or not has_changes), max(spoken))
    prose = _TABLE_OR_CODE.split(spoken[turn].text, maxsplit=1)[0]
    yield f"**The agent said**{coverage.at(turn)}: {coverage.opening(prose, 200)}"


def _about(material: Material, coverage: Coverage) -> str:
    session, scope = material.session, material.choices.scope
    turns = counted(len(coverage.turns), "turn") if coverage.turns else ""
    rewound = sum(turn.is_rewound for number, turn in enumerate(session.story.turns, 1) if number not in coverage.turns)
    if scope == "session" and rewound:
        turns += f", and {rewound:,} rewound"
    elif scope == "turn" and coverage.turns:
        turns = f"turn {min(coverage.turns)} of {len(session.story.turns):,}"
    elif scope == "branch":
        name = session.thoughts[material.choices.at].branch
        turns = f"only the branch “{phrase(name, 80)}”" if name else f"only the main line, {turns}"
    calls = counted(len(coverage.steps), "call") if coverage.steps else ""
    return " · ".join(filter(None, [f"Session {phrase(session.id, 40)}", phrase(session.client, 40), turns, calls]))


def _warnings(coverage: Coverage, endings: dict[int, Ending]) -> Iterator[str]:
    if not endings:
        return
    last = max(endings)
    if coverage.turns[last].is_rewound:
        yield "⚠ **All of this was rewound.** The conversation went on without it."
    words = endings[last].words
    if (
        words
        and (dead_end := coverage.session.dead.get(words.id))
        and dead_end.evidence in coverage.session.story.rewinds
    ):
        yield "⚠ **The files were rewound after the agent's last words.**"
    if endings[last].was_interrupted:
        yield "⚠ **The last turn was interrupted.**"
    elif not endings[last].is_closed:
        yield "⚠ **The last turn has no closing message.** It was cut short, or is still running."


def _quote(coverage: Coverage, thought: Thought, weight: int, most: int) -> FlexibleBlock:
    text = relative_text(thought.text, coverage.session.directory)
    return FlexibleBlock(partial(quotation, text, below=len(_LEVEL)), weight, most)


def _asked(coverage: Coverage) -> Iterator[SummaryPart]:
    prompts = {number: turn.prompt for number, turn in coverage.turns.items() if turn.prompt}
    if not prompts:
        return
    # Prompts such as "yes", "continue" and "commit" are only counted.
    first, *later = [number for number, each in prompts.items() if not is_only_assent(each.text)] or [min(prompts)]
    yield _quote(coverage, prompts[first], 2, 1500)

    def line(number: int, width: int) -> str:
        return f"Turn {number}: {coverage.phrase(prompts[number].text, min(width, 200))}"

    def rank(number: int) -> tuple[float, ...]:
        return not any(each.has_changed_files for each in coverage.turns[number].steps), -number

    if between := later[:-1]:
        yield FlexibleBlock(
            lambda room: listing(between, line, lambda rest: counted(len(rest), "more prompt"), room, rank), 1, 1000
        )
    if later:
        yield f"The latest request, in turn {later[-1]}:"
        yield _quote(coverage, prompts[later[-1]], 2, 1200)
    if (silent := len(prompts) - 1 - len(later)) > 0:
        yield f"_Not shown: {counted(silent, 'prompt')} that only agreed, or said to go on or commit._"


def _outcome(
    coverage: Coverage, endings: dict[int, Ending], spoken: dict[int, Thought], earlier: dict[int, str]
) -> Iterator[SummaryPart]:
    if not spoken:
        yield from ["_The model wrote no message._"] if endings else []
        return
    last = max(spoken)
    for number, why in sorted(earlier.items()):
        yield f"At the end of turn {number}{why}:"
        yield _quote(coverage, spoken[number], 2, 2000)
    ending = endings[last]
    lead = "The model's last words" + (f", in turn {last}" if earlier or last != max(endings) else "")
    if ending.calls_after:
        lead += f", before {counted(ending.calls_after, 'more call')}"
    yield f"{lead}:"
    yield _quote(coverage, spoken[last], 4, 5000)


def _turns_worth_quoting(coverage: Coverage, endings: dict[int, Ending], spoken: dict[int, Thought]) -> dict[int, str]:
    """Earlier turns whose closing words tell of the work, as the last words may be only “Committed.”"""
    last = max(spoken)
    closed = [number for number in spoken if endings[number].is_closed and number != last]
    changes = {
        number: coverage.session.changes(coverage.work_of(coverage.turns[number].steps).changes)
        for number in [*closed, last]
    }
    lines = {number: sum(line_totals(files)[:2]) for number, files in changes.items()}
    if edited := [number for number in closed if changes[number] and lines[number] * _DWARFED >= lines[last]]:
        largest = max(edited, key=lines.__getitem__)
        chosen = [largest] if changes[last] else [largest, edited[-1]]
        return {number: f", which changed {counted(len(changes[number]), 'file')}" for number in chosen}
    if endings[last].is_closed and (changes[last] or size(spoken[last].text) >= _SHORT_ANSWER):
        return {}
    answers = [number for number in closed if size(spoken[number].text) >= _SHORT_ANSWER] or closed
    return dict.fromkeys(answers[-1:], "")
