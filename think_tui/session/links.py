"""Which call of a conversation wrote each thought of a thinking session."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence

from think_tui.session.activity import ToolCall
from think_tui.session.projection import Session
from think_tui.session.records import Thought


def may_call_us(call: ToolCall) -> bool:
    """Whether a running call may be of one of our tools. Its `link` says so only once it has ended."""
    return call.state == "running" and "think" in call.tool.lower()


def calls_that_wrote(session: Session, calls: Sequence[ToolCall]) -> dict[int, ToolCall]:
    """Map each thought's id to the call that wrote it. `calls` link to the session, are in order, and not empty."""
    matched = match_by_time([each.at for each in calls], [each.at for each in session.thoughts.values()])
    return {thought: calls[index] for thought, index in zip(session.thoughts, matched, strict=True)}


def thoughts_by_call(conversation: Session, linked: Mapping[str, Session]) -> dict[ToolCall, list[Thought]]:
    calls: dict[str, list[ToolCall]] = {}
    for step in conversation.story.steps.values():
        if step.call.link and step.call.link in linked:
            calls.setdefault(step.call.link, []).append(step.call)
    written: dict[ToolCall, list[Thought]] = {}
    for link, its_calls in calls.items():
        for thought, call in calls_that_wrote(linked[link], its_calls).items():
            written.setdefault(call, []).append(linked[link].thoughts[thought])
    return written


def match_by_time(calls: Sequence[float], thoughts: Sequence[float]) -> Iterator[int]:
    """For each thought, the index of its call. Clients stamp a call before it runs, after it, or not at all."""
    used = -1
    for at in thoughts:
        if (before := bisect_right(calls, at) - 1) > used:
            used = before
        elif used + 1 < len(calls) and (used < 0 or calls[used] > at or calls[used + 1] - at < at - calls[used]):
            used += 1
        yield used
