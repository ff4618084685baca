"""The words for thoughts and remarks, so that the screen and the exports say the same."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, assert_never

from think_tui.session.activity import Notice, ToolCall
from think_tui.session.blocks import Toned
from think_tui.session.facts import BY_THE_PERSON, CallStopped, StopCause
from think_tui.session.projection import Session
from think_tui.session.records import Audit, DeadEnd, Extension, Note, Nudge, Question, Remark, Thought
from think_tui.session.turns import Step
from think_tui.text.display import listed, shorten
from think_tui.text.json import to_json

Mood = Literal["muted", "accent", "human", "good", "doubt", "urgent", "bad"]

_NOTES = {"note": "You", "veto": "Your veto", "answer": "Your answer"}
_KINDS = {"thought": "Thought", "native": "Native thought", "prompt": "Prompt", "said": "Message"}
_DEAD_ENDS = {
    "model": "Dead end",
    "audit": "Failed audit",
    "veto": "Vetoed",
    "hypothesis": "Refuted",
    "undo": "Undone",
    "refusal": "Refused",
    "rewind": "Rewound",
}
_STOPS: dict[StopCause, tuple[str, str]] = {
    "veto": ("vetoed", "Your veto stopped it"),
    "person": ("refused", "You refused it"),
    "breakpoint": ("breakpoint", "A breakpoint refused it"),
    "timeout": ("held too long", "It was held for longer than the client waits, so it was refused"),
    "rewind": ("rewound", "It was issued before your rewind, which stopped it"),
    "fork": ("old folder", "It named the folder that this fork has left"),
}


def stop_tag(stop: CallStopped) -> str:
    word = _STOPS[stop.cause][0]
    return f'{word}: "{shorten(stop.reason, 80)}"' if stop.reason and stop.cause in BY_THE_PERSON else word


def stop_sentence(stop: CallStopped) -> str:
    told = f"It did not run. {_STOPS[stop.cause][1]}"
    return f"{told}: {stop.reason}" if stop.reason and stop.cause in BY_THE_PERSON else f"{told}."


def caption(thought: Thought) -> str:
    return (
        f"Card {thought.number}: {thought.tool}"
        if thought.kind == "card"
        else f"{_KINDS[thought.kind]} {thought.number}"
    )


def facts(session: Session, thought: Thought) -> list[tuple[str, str]]:
    def number(thought_id: int | None) -> str | None:
        return str(session.thoughts[thought_id].number) if thought_id else None

    is_card = thought.kind == "card"
    dead_end = session.dead.get(thought.id)
    known = {
        "Confidence": thought.confidence and f"{thought.confidence}/10",
        "Stage": thought.stage,
        "Tags": ", ".join(thought.tags),
        "Label": thought.label,
        "Updates" if is_card else "Revises": number(thought.revises),
        "Updated by" if is_card else "Superseded by": number(session.revised_by.get(thought.id)),
        "Sent": thought.repeats > 1 and f"{thought.repeats} times",
        "Path": thought.id in session.winning and "winning",
        "Dead end": dead_end and dead_end.reason,
    }
    return [(name, value) for name, value in known.items() if isinstance(value, str) and value]


def side_lists(thought: Thought) -> list[tuple[str, Sequence[str]]]:
    custom = [
        f"{key}: {value if isinstance(value, str) else to_json(value)}" for key, value in (thought.custom or {}).items()
    ]
    lists = {
        "Sub-steps": thought.sub_steps,
        "Alternatives": thought.alternatives,
        "Axioms": thought.axioms,
        "Assumptions challenged": thought.assumptions,
        "Other arguments": custom,
    }
    return [(label, entries) for label, entries in lists.items() if entries]


class Description(NamedTuple):
    """A remark, as the tree, the detail pane and the documents all tell it.

    `brief` is the label and text of its row, where those are shorter. `is_verbatim` text is not Markdown.
    """

    label: str
    text: str
    glyph: str = "·"
    mood: Mood = "muted"
    tag: str = ""
    brief: tuple[str, str] | None = None
    findings: Sequence[Toned] = ()
    is_verbatim: bool = False


def describe(remark: Remark) -> Description:
    match remark:
        case Note():
            label = "To the agent" if remark.rewind else _NOTES[remark.kind]
            return Description(label, remark.text, "✎", "human", is_verbatim=True)
        case Extension():
            return _extension(remark)
        case Nudge():
            label, is_loop = f"Coach ({remark.rule.replace('_', ' ')})", remark.rule == "loop"
            return Description(label, remark.text, "!", "bad" if is_loop else "doubt", brief=("coach", remark.text))
        case DeadEnd():
            return Description(_DEAD_ENDS[remark.source], remark.reason, "✗", "bad")
        case Audit():
            return _audit(remark)
        case Question():
            text = "\n".join([remark.text, *(f"- {each}" for each in remark.options)])
            mood: Mood = "urgent" if remark.state == "open" else "muted"
            return Description(f"Question ({remark.state})", text, "?", mood, remark.state, ("asks you", remark.text))
        case ToolCall():
            return _tool_call(remark)
        case Notice():
            return Description("Notice", remark.text)
        case _:
            assert_never(remark)


def _extension(extension: Extension) -> Description:
    name, is_critique = extension.type.replace("_", " "), extension.type == "critique"
    state = ("open" if extension.is_open_critique else "resolved") if is_critique else None
    tag = ", ".join(filter(None, (extension.impact, state)))
    label = name.capitalize() + (f" ({tag})" if tag else "")
    mood: Mood = "doubt" if extension.is_open_critique else "muted"
    return Description(label, extension.text, "?" if is_critique else "+", mood, tag, (name, extension.text))


def _audit(audit: Audit) -> Description:
    label = "Audit " + ("passed" if audit.passed else "blocked" if audit.verdict == "ready" else "needs more work")
    checks = {"Constraints": audit.constraint_check, "Possible flaws": audit.potential_flaws}
    return Description(
        label,
        "\n\n".join([audit.summary, *(f"{name}: {text}" for name, text in checks.items() if text)]),
        "✓" if audit.passed else "✗",
        "good" if audit.passed else "doubt",
        brief=(label.lower(), audit.blockers[0]) if audit.blockers else None,
        findings=[*(Toned(each, "bad") for each in audit.blockers), *(Toned(each, "doubt") for each in audit.warnings)],
    )


def _tool_call(call: ToolCall) -> Description:
    if call.link:
        brief = ("thinks in session", call.link)
        return Description(call.tool, call.text, "→", "accent", "link", brief, is_verbatim=True)
    has_failed, tag = call.state == "failed", "" if call.state == "done" else call.state
    mood: Mood = "bad" if has_failed else "muted"
    return Description(call.tool, call.text, "✗" if has_failed else "⚙", mood, tag, (call.tool, call.text), (), True)


def culprit_in_a_sentence(step: Step) -> str:
    """The words in which a call that a bisect found is offered as a lesson or a veto."""
    found, files = step.bisected, listed(step.paths, 3)
    what = f"`{shorten(step.subject, 200)}`" if step.is_shell else f"An edit of {files}"
    broke = found and (found.broke or f"`{shorten(found.command, 120)}`")
    return f"{what} broke {broke}{f' by changing {files}' if step.is_shell and files else ''}."
