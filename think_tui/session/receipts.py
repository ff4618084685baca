"""What came of the person's steering: the calls that were stopped, those that had run, and what followed a note."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from think_tui.session.activity import ToolCall
from think_tui.session.facts import CallStopped
from think_tui.session.links import may_call_us
from think_tui.session.projection import Session
from think_tui.session.records import Note, Thought
from think_tui.session.turns import Step
from think_tui.text.display import one_line

# How long a call's time may lie before or after its stop: clients stamp it before the hook, or after its batch.
_LONGEST_HOLD, _LONGEST_BATCH = 25 * 3600, 15 * 60
_LAG_SECONDS = 2
_HARMLESS = ("read", "search", "plan")
_matched: WeakKeyDictionary[Session, tuple[int, dict[int, CallStopped]]] = WeakKeyDictionary()


def find_call(steps: Iterable[Step], session: Session, call_id: str | None, tool: str, subject: str) -> list[Step]:
    """The steps that may be the call that a hook saw. Not every client gives its hook the id that it logs."""
    steps = list(steps)
    if call_id and (exact := [each for each in steps if each.call_id == call_id]):
        return exact
    root = f"{session.directory}/" if session.directory else ""

    def plain(text: str) -> str:
        return one_line(text[:2000]).replace(root, "")

    wanted = plain(subject.removeprefix(f"{tool} ") if subject != tool else "")

    def fits(step: Step) -> bool:
        if not wanted:
            return step.call.tool == tool
        names = [plain(each) for each in (step.subject, step.call.text, " ".join(step.paths), *step.paths)]
        return wanted in names or (wanted.endswith("…") and any(each.startswith(wanted[:-1]) for each in names))

    return list(filter(fits, steps))


def stops_told_by_calls(session: Session) -> set[int]:
    """The ids of the stops that show on their call, and so need no row of their own."""
    return {stop.id for stop in stopped_calls(session).values()}


def stopped_calls(session: Session) -> dict[int, CallStopped]:
    """Map the id of each logged call that the gate refused to its stop."""
    if not session.story.stops:
        return {}
    seq, found = _matched.get(session, (-1, {}))
    if seq == session.seq:
        return found
    steps = session.story.steps
    # Until the log has gone past a stop, a better match may still come.
    past = {key: stop for key, stop in found.items() if session.remarks[stop.id].at + _LAG_SECONDS < session.updated}
    found = {key: stop for key, stop in past.items() if key in steps and steps[key].call.state == "refused"}
    settled = {stop.id for stop in found.values()}
    unrun = [each for each in steps.values() if each.call.state in ("refused", "running")]
    for stop in session.story.stops.values():
        if stop.id in settled or (notice := session.remarks.get(stop.id)) is None:
            continue
        free = (each for each in unrun if each.call.id not in found)
        near = [
            (step.call.state != "refused", abs(step.call.at - notice.at), step.call.id)
            for step in find_call(free, session, stop.call_id, stop.tool, stop.subject)
            if (stop.call_id and step.call_id == stop.call_id) or _is_near(step.call, notice.at)
        ]
        if near:
            found[min(near)[2]] = stop
    _matched[session] = session.seq, found
    return found


def _is_near(call: ToolCall, stopped_at: float) -> bool:
    """Whether the call's time fits a stop at `stopped_at`. A later call that still runs is a second attempt."""
    latest = _LONGEST_BATCH if call.state == "refused" else _LAG_SECONDS
    return -_LONGEST_HOLD <= call.at - stopped_at <= latest


def stops_by(session: Session, veto: Note) -> list[CallStopped]:
    stops = session.story.stops.values()
    return [each for each in stops if each.note == veto.id and each.note_session in (None, session.id)]


def calls_under(session: Session, thoughts: Collection[int], host: Session | None = None) -> list[Step]:
    """The calls that those thoughts led to and that were not refused, with those that only look things up last.

    A thinking session's calls are in `host`, its conversation, between each thought and the next.
    """
    if host is None or host is session:
        host = session
        calls = (call for each in thoughts for call in session.on(each, ToolCall))
        steps = [session.story.steps[each.id] for each in calls]
    else:
        steps = _calls_between(session, thoughts, host)
    stopped = stopped_calls(host)
    ran = [each for each in steps if each.call.state in ("running", "done", "failed") and not _is_ours(each.call)]
    return sorted((each for each in ran if each.call.id not in stopped), key=lambda each: each.kind in _HARMLESS)


def _calls_between(session: Session, thoughts: Collection[int], host: Session) -> list[Step]:
    if not thoughts:
        return []
    start, after = session.thoughts[min(thoughts)].at, session.thoughts.get(max(thoughts) + 1)
    turn = next((each for each in reversed(host.story.turns) if not each.prompt or each.prompt.at <= start), None)
    steps = turn.steps if turn else ()
    return [each for each in steps if start <= each.call.at and (after is None or each.call.at < after.at)]


def _is_ours(call: ToolCall) -> bool:
    return call.link is not None or may_call_us(call)


class VetoEffect(NamedTuple):
    stopped: Sequence[CallStopped] = ()
    ran: Sequence[Step] = ()


def effect_of(session: Session, veto: Note, host: Session | None = None) -> VetoEffect:
    """Return the calls that a veto stopped, and those under its thoughts that ran before the model got it."""
    if veto.kind != "veto":
        return VetoEffect()
    covered = [each for end in session.vetoed_by(veto) for each in end.thoughts]
    calls = calls_under(session, dict.fromkeys(filter(None, [veto.on, *covered])), host)
    # The call that a veto names is the one that the person cares about.
    calls.sort(key=lambda each: f"`{each.subject}`" not in veto.text)
    heard = veto.delivered_at
    return VetoEffect(stops_by(session, veto), [each for each in calls if heard is None or each.call.at <= heard])


def what_followed(session: Session, note: Note, most: int, host: Session | None = None) -> list[Thought | ToolCall]:
    """Return the thoughts and calls after a note's delivery, in order. The note need not have caused them.

    With `host`, it is what followed in that conversation.
    """
    if (heard := note.delivered_at) is None:
        return []
    source, about = host or session, session.thoughts.get(note.on or 0)
    agent = about.agent if about and source is session else None
    stopped = {key for key, stop in stopped_calls(source).items() if stop.note == note.id}

    def follows(item: Thought | ToolCall) -> bool:
        if isinstance(item, Thought):
            return item.at > heard and item.agent == agent and item.kind != "prompt"
        thought = source.thoughts.get(item.anchor)
        is_own = (thought.agent if thought else None) == agent
        return item.at > heard and is_own and not item.is_gone and item.id not in stopped

    items = (each for each in source.arrivals if isinstance(each, Thought | ToolCall))
    return list(islice(filter(follows, items), most))
