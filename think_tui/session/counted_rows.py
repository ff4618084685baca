"""The rows of the `steps` table that hold no words, and are there to be counted across conversations.

- `tokens`: a `Spend`. `under` is its spender's row, and `number` the size of its request.
- `turn`: `number` is its seconds.
- `struggle`: it lasts from its own row to the row `number`. `subject` is its name.
- `remedy`: `link` is its key, `signature` that of the error, `remark` the call that failed, and `subject` its texts.
"""

import json
from collections.abc import Iterable
from typing import Any

from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.session.records import Remark, Thought
from think_tui.session.spending import Spender
from think_tui.session.step_rows import REMEDY_SLOT, SLOTS, STRUGGLE_SLOT, TURN_SLOT, Rows, StepRow
from think_tui.session.turns import LONGEST_PAUSE_SECONDS, Step, Turn

_TOKEN_COLUMNS = [name for name in StepRow._fields if name.endswith("_tokens")]


def of_story(session: Session, records: Iterable[Thought | Remark]) -> tuple[Rows, bool]:
    """Return the rows of those records' turns and of the tokens of no record, and whether none needed what was shed."""
    story, rows, is_whole = session.story, of_spends(session, None), True
    turns: dict[Turn, bool] = {}
    for record in records if session.conversation else ():
        if isinstance(record, Thought):
            turns.setdefault(story.turn_of(record.id), False)
        elif isinstance(record, ToolCall) and (step := story.steps.get(record.id)):
            turns[step.turn] = turns.get(step.turn, False) or step.kind == "command"
    for turn, has_new_command in turns.items():
        for made in (_of_turn(session, turn), _of_struggles(session, turn) if has_new_command else {}):
            if made is None:
                is_whole = False
            else:
                rows |= dict.fromkeys(made) if turn.is_inherited else made
    return rows, is_whole


def of_spends(session: Session, spender: Spender | None) -> Rows:
    under, agent = (spender.seq * SLOTS, session.agent_of(spender)) if spender else (0, "")
    rows: Rows = {}
    for spend in session.story.spending.on([spender]):
        counts: dict[str, Any] = dict(zip(_TOKEN_COLUMNS, spend.tokens, strict=True))
        place = (spend.seq * SLOTS, session.id, "tokens", spend.at, 0, under)
        rows[place[0]] = StepRow(*place, number=spend.context, agent=agent, model=spend.model, **counts)
    return rows


def of_remedy(session: Session, step: Step) -> StepRow | None:
    # Imported on first use, as it would slow the start of the UI and the server.
    from think_tui.session.remedies import error_signature, remedy_by

    if (remedy := remedy_by(session, step)) is None:
        return None
    return _on_call(session, step.call, REMEDY_SLOT, "remedy")._replace(
        remark=remedy.failure.call.id,
        link=remedy.key,
        signature=error_signature(session, remedy.failure),
        subject=json.dumps([remedy.failed, remedy.error, remedy.worked, remedy.first]),
    )


def _of_turn(session: Session, turn: Turn) -> Rows | None:
    """Return the turn's row, or None if its time cannot be told: what was shed would look like a pause."""
    if turn.is_cut and (turn.prompt is None or session.updated - turn.prompt.at > LONGEST_PAUSE_SECONDS):
        return None
    if (first := turn.prompt or next(iter(turn.thoughts), None)) is None:
        return {}
    model = next((each.model for each in reversed(turn.thoughts) if each.model and not each.agent), "")
    place = (first.seq * SLOTS + TURN_SLOT, session.id, "turn", first.at, first.id, first.seq * SLOTS)
    return {place[0]: StepRow(*place, number=round(turn.seconds), model=model)}


def _of_struggles(session: Session, turn: Turn) -> Rows | None:
    """Return the rows of the turn's struggles, or None if the start of one, or its thought, was shed."""
    if turn.has_cut_struggle:
        return None
    failed = (each for each in turn.steps if each.kind == "command" and each.verdict == "failed")
    rows: Rows = dict.fromkeys(each.call.seq * SLOTS + STRUGGLE_SLOT for each in failed)
    # Of those that one command starts, the longest is written last.
    for struggle in sorted(turn.struggles, key=lambda each: each.checks[-1].call.seq):
        if len(struggle.checks) > 1:
            first, last = struggle.checks[0].call, struggle.checks[-1].call
            if first.anchor and first.anchor not in session.thoughts:
                return None
            row = _on_call(session, first, STRUGGLE_SLOT, "struggle")
            rows[row.id] = row._replace(
                number=last.seq * SLOTS, subject=struggle.name, outcome="fixed" * struggle.is_fixed
            )
    return rows


def _on_call(session: Session, call: ToolCall, slot: int, kind: str) -> StepRow:
    thought = session.thoughts.get(call.anchor)
    place = (call.seq * SLOTS + slot, session.id, kind, call.at, call.anchor, thought.seq * SLOTS if thought else 0)
    return StepRow(*place, remark=call.id, agent=session.agent_of(call))
