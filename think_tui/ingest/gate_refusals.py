"""Recognising our hook's words in a log: a refusal that is logged as a failure, a note that is logged as a prompt."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from think_tui.clients.entries import Result
from think_tui.ingest.fitting import safe
from think_tui.session.facts import BY_THE_PERSON, DID_NOT_RUN, OUR_OPENING, CallEnded
from think_tui.session.projection import Session
from think_tui.session.story import Story
from think_tui.text.display import shorten

_FRAMING_CHARS = 200
_RECENT_STOPS = 20
_RECENT_CALLS = 20
_OURS = re.compile(rf"\s*(?:{OUR_OPENING})")
# Notes and lessons may follow the reason.
_REASON = re.compile(
    rf"(?s)The user, watching in think-tui,(?:[^\n]{{0,400}}?\. Their reason|[^:\n]{{0,400}}): "
    rf"(.*?)(?=\n(?:{OUR_OPENING})|\Z)"
)


class Refused(NamedTuple):
    """Why the gate refused a call. The reason is not the person's if the hold timed out, or the words are ours."""

    reason: str
    is_the_persons: bool


def is_ours(prompt: str) -> bool:
    return _OURS.match(prompt) is not None


def read(result: Result, story: Story) -> Refused | None:
    """The gate's refusal in a failed result, or None. A result with an exit code ran, and only printed the words."""
    if not result.failed or result.exit_code:
        return None
    if (at := result.output.find(DID_NOT_RUN, 0, _FRAMING_CHARS + len(DID_NOT_RUN))) < 0:
        return None
    text = result.output[at + len(DID_NOT_RUN) :][:10_000].strip()
    # A stored stop gives the exact reason, without the words around it.
    stops = islice(reversed(story.stops.values()), _RECENT_STOPS)
    if known := [each for each in stops if each.cause != "timeout" and each.reason and f": {each.reason}" in text]:
        stop = max(known, key=lambda each: len(each.reason))
        return Refused(stop.reason, stop.cause in BY_THE_PERSON)
    lead_in = _REASON.match(text)
    return Refused(lead_in[1], True) if lead_in else Refused(text, False)


def left_unanswered(session: Session, now: float | None) -> Iterator[tuple[int, Refused]]:
    """Yield the running calls that the gate stopped though the log never says so, as when a script hides errors."""
    story = session.story
    if not (story.stops and now):
        return
    steps = list(islice(reversed(story.steps.values()), _RECENT_CALLS))
    running, known = [each for each in steps if each.call.state == "running"], {each.call_id for each in steps}
    for stop in list(islice(reversed(story.stops.values()), _RECENT_STOPS)):
        if stop.call_id in known or (notice := session.remarks.get(stop.id)) is None:
            continue
        for step in running:
            if step.subject == stop.subject and step.call.state == "running" and step.call.at <= notice.at <= now:
                yield step.call.id, Refused(stop.reason, stop.cause in BY_THE_PERSON)


def ending(action: int, refused: Refused) -> CallEnded:
    reason = safe(refused.reason, 2000)
    return CallEnded(action, "refused", shorten(reason, 300), refusal=reason if refused.is_the_persons else "")
