"""What a reviewer wants to know of a conversation, in a size that a pull request takes."""

from collections.abc import Iterator, Sequence
from functools import partial

from think_tui.export import summary_dropped, summary_notes, summary_work
from think_tui.export.budget import GAP, FlexibleBlock, fit, listing, phrase, quotation, size
from think_tui.export.coverage import Coverage
from think_tui.export.material import Material
from think_tui.session.endings import Ending, ending_of, is_only_assent
from think_tui.session.outcome import kept_changes
from think_tui.session.records import Thought
from think_tui.text.display import counted
from think_tui.text.paths import relative_text

MOST_BYTES = 10_000
_FOR_A_CLOSING_LINE = 200
_SHORT_ANSWER = 200
# An earlier turn tells little if the last one changed this many times its lines.
_DWARFED = 8

SummaryPart = str | FlexibleBlock


def document(material: Material) -> str:
    coverage = Coverage(material)
    head = [
        f"## {phrase(relative_text(material.session.title, material.session.directory), 200)}",
        _about(material, coverage),
    ]
    parts = [*head, *_parts(coverage, "###")]
    return GAP.join(fit(parts, MOST_BYTES - _FOR_A_CLOSING_LINE)) + "\n"


def sections(material: Material, level: str = "##") -> list[str]:
    """The summary's Markdown blocks, to be joined by blank lines."""
    return fit(_parts(Coverage(material), level), MOST_BYTES - _FOR_A_CLOSING_LINE)


def _parts(coverage: Coverage, level: str) -> list[SummaryPart]:
    endings = {number: ending_of(coverage.session, turn, coverage.agent) for number, turn in coverage.turns.items()}
    found: dict[str, Sequence[SummaryPart]] = {
        "Asked": list(_asked(coverage, len(level))),
        "Outcome": list(_outcome(coverage, endings, len(level))),
        "Files changed": summary_work.files(coverage),
        "Checks, as last run": summary_work.checks(coverage),
        "Tried and dropped": summary_dropped.parts(coverage),
        "Notes and marks": summary_notes.parts(coverage),
    }
    standing = [*summary_work.verdict(coverage), *_warnings(coverage, endings)]
    parts: list[SummaryPart] = ["\n".join(f"- {each}" for each in standing)] if standing else []
    if not (coverage.turns or coverage.session.thoughts):
        parts.append("_No prompt, message or call of this conversation has been read from its log._")
    for heading, body in found.items():
        parts += [f"{level} {heading}", *body] if body else []
    return parts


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
    if endings[last].was_interrupted:
        yield "⚠ **The last turn was interrupted.**"
    elif not endings[last].is_closed:
        yield "⚠ **The last turn has no closing message.** It was cut short, or is still running."


def _quote(coverage: Coverage, thought: Thought, below: int, weight: int, most: int) -> FlexibleBlock:
    text = relative_text(thought.text, coverage.session.directory)
    return FlexibleBlock(partial(quotation, text, below=below), weight, most)


def _asked(coverage: Coverage, below: int) -> Iterator[SummaryPart]:
    prompts = {number: turn.prompt for number, turn in coverage.turns.items() if turn.prompt}
    if not prompts:
        return
    # Prompts such as "yes", "continue" and "commit" are only counted.
    first, *later = [number for number, each in prompts.items() if not is_only_assent(each.text)] or [min(prompts)]
    yield _quote(coverage, prompts[first], below, 2, 1500)

    def line(number: int, width: int) -> str:
        return f"Turn {number}: {coverage.phrase(prompts[number].text, min(width, 200))}"

    def rank(number: int) -> tuple[float, ...]:
        return not any(each.is_applied_edit for each in coverage.turns[number].steps), -number

    if between := later[:-1]:
        yield FlexibleBlock(
            lambda room: listing(between, line, lambda rest: counted(len(rest), "more prompt"), room, rank), 1, 1000
        )
    if later:
        yield f"The latest request, in turn {later[-1]}:"
        yield _quote(coverage, prompts[later[-1]], below, 2, 1200)
    if (silent := len(prompts) - 1 - len(later)) > 0:
        yield f"_Not shown: {counted(silent, 'prompt')} that only agreed, or said to go on or commit._"


def _outcome(coverage: Coverage, endings: dict[int, Ending], below: int) -> Iterator[SummaryPart]:
    spoken = {number: each.words for number, each in endings.items() if each.words}
    if not spoken:
        yield from ["_The model wrote no message._"] if endings else []
        return
    last = max(spoken)
    earlier = _turns_worth_quoting(coverage, endings, spoken)
    for number, why in sorted(earlier.items()):
        yield f"At the end of turn {number}{why}:"
        yield _quote(coverage, spoken[number], below, 2, 2000)
    ending = endings[last]
    lead = "The model's last words" + (f", in turn {last}" if earlier or last != max(endings) else "")
    if ending.calls_after:
        lead += f", before {counted(ending.calls_after, 'more call')}"
    yield f"{lead}:"
    yield _quote(coverage, spoken[last], below, 4, 5000)


def _turns_worth_quoting(coverage: Coverage, endings: dict[int, Ending], spoken: dict[int, Thought]) -> dict[int, str]:
    """Earlier turns whose closing words tell of the work, as the last words may be only “Committed.”"""
    last = max(spoken)
    closed = [number for number in spoken if endings[number].is_closed and number != last]
    changes = {number: kept_changes(coverage.session, coverage.turns[number].steps) for number in [*closed, last]}
    lines = {number: sum(each.added + each.removed for each in files) for number, files in changes.items()}
    if edited := [number for number in closed if changes[number] and lines[number] * _DWARFED >= lines[last]]:
        largest = max(edited, key=lines.__getitem__)
        chosen = [largest] if changes[last] else [largest, edited[-1]]
        return {number: f", which edited {counted(len(changes[number]), 'file')}" for number in chosen}
    if endings[last].is_closed and (changes[last] or size(spoken[last].text) >= _SHORT_ANSWER):
        return {}
    answers = [number for number in closed if size(spoken[number].text) >= _SHORT_ANSWER] or closed
    return dict.fromkeys(answers[-1:], "")
