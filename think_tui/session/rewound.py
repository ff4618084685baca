"""Which thoughts and calls a rewind of the files takes back."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from think_tui.session.facts import CONTENT_CHARS, Rewound
from think_tui.session.points import END, START, Point, own_thoughts_from, steps_between
from think_tui.session.projection import Session
from think_tui.session.turns import Step
from think_tui.text.display import first_sentence, shorten


def to_point(session: Session, point: Point, taken_at: float, spared: Collection[str]) -> Rewound:
    """All that stands rewound once the files are as at a point, whose snapshot was taken at that time.

    Prompts stay, since the agent still has them. So does a call that changed only files which were `spared`.
    """
    earlier = as_of(session, taken_at)
    thoughts = {each.id for each in own_thoughts_from(session, point) if each.kind != "prompt"}
    own = (each for each in steps_between(session, point, END) if not each.turn.is_inherited)
    changed = {step.call.id: _files_of(session, step) for step in own}
    calls = {call for call, files in changed.items() if not (files and files.issubset(spared))}
    return Rewound(0, point.name, sorted({*earlier.thoughts, *thoughts}), sorted({*earlier.calls, *calls}))


def overwritten(session: Session, since: float, restored: Collection[str]) -> Rewound:
    """All that stands rewound once those files are `restored` as they were at the time `since`.

    Of the calls since then, it takes back those that changed one of them, and the checks, which ran on other files.
    """
    earlier = as_of(session, since)
    later = (each for each in session.story.steps.values() if each.call.at > since and not each.turn.is_inherited)
    calls = [step.call.id for step in later if step.results or not _files_of(session, step).isdisjoint(restored)]
    return replace(earlier, calls=sorted({*earlier.calls, *calls}))


def as_of(session: Session, at: float) -> Rewound:
    """What stood rewound at that time. It has the id 0 if there had been no rewind."""
    before = (each for key, each in reversed(session.story.rewinds.items()) if session.remarks[key].at < at)
    return next(before, Rewound(0, "an earlier state"))


def standing(session: Session) -> Rewound:
    return as_of(session, float("inf"))


def _files_of(session: Session, step: Step) -> set[str | None]:
    return {session.story.work.worktrees.within(each.path) for each in step.effects if each.is_certain}


def not_only_the_agents(session: Session, contents: Mapping[str, tuple[str, str]]) -> set[str]:
    """The files whose way from one content to another, by their paths, the conversation's calls do not explain."""
    within = session.story.work.worktrees.within
    sources: dict[tuple[str | None, str], set[str]] = {}
    for file in (each for step in session.story.steps.values() if step.seen for each in step.seen.files):
        if file.source:
            sources.setdefault((within(file.source), ""), set()).add(file.old)
        sources.setdefault((within(file.path), file.new), set()).add("" if file.source else file.old)

    def leads(path: str, start: str, end: str) -> bool:
        reached, waiting = {end}, [end]
        while waiting and start not in reached:
            earlier = sources.get((path, waiting.pop()), set()) - reached
            reached |= earlier
            waiting += earlier
        return start in reached

    trimmed = {path: (then[:CONTENT_CHARS], now[:CONTENT_CHARS]) for path, (then, now) in contents.items()}
    return {path for path, (then, now) in trimmed.items() if not (leads(path, then, now) or leads(path, now, then))}


def in_words(session: Session, point: Point) -> str:
    """A point as the model would know it."""
    if point in (START, END):
        return f"at the {point.name} of your work"
    if point.step:
        return f"before your call `{shorten(point.step.subject or point.step.call.tool, 120)}`"
    thought = session.thoughts[point.order[1]]
    return f'before {"the prompt" if thought.kind == "prompt" else "your words"} "{first_sentence(thought.text, 80)}"'
