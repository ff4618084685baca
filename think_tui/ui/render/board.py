"""The board's entries, and the page on the agent that is selected."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from think_tui.agents.activity import Condition, State
from think_tui.agents.progress import WorkProgress
from think_tui.agents.status import AgentStatus
from think_tui.agents.wording import count_by_state, shows_pause, words_for
from think_tui.clients.registry import client_logged_as
from think_tui.session.activity import ToolCall
from think_tui.session.answer import BriefAnswer
from think_tui.session.records import Note, Thought
from think_tui.text.display import counted, first_sentence, one_line, relative, shorten
from think_tui.ui.bindings import Bindings
from think_tui.ui.render.bars import tone_of
from think_tui.ui.render.lines import StyledLine, cut, cut_left, fitted, rough_duration, spread, width_of, wrap
from think_tui.ui.render.steps import line_counts, look_of, subject_of
from think_tui.ui.render.styles import Styles

_LEADS: dict[Condition, str] = {"answer": "asks: ", "permission": "wants: "}
_THOUGHT_GLYPHS = {"prompt": "›", "native": "≈", "said": "«", "card": "▪"}
_GAP = Segment("  ")


class BoardEntry(NamedTuple):
    """What the board shows of one agent. `progress` is None while it is being read."""

    agent: AgentStatus
    progress: WorkProgress | None = None
    new: int = 0
    queued: int = 0


class BoardRenderer:
    """Draws the board's entries, in columns that fit all of `agents`. If `is_stacked`, the task has its own line."""

    def __init__(self, agents: Sequence[AgentStatus], styles: Styles, is_stacked: bool) -> None:
        self._styles = styles
        self._is_stacked = is_stacked
        self._place_cells = min(20, max((cell_len(_place(each)) for each in agents), default=0))
        self._client_cells = min(12, max((cell_len(_client(each)) for each in agents), default=0))

    def entry(self, entry: BoardEntry, now: float, width: int) -> list[StyledLine]:
        agent, styles = entry.agent, self._styles
        is_over = not agent.is_running
        glyph, _, word = words_for(agent)
        tone = tone_of(agent, styles)
        head = [
            Segment(f"{glyph} ", tone),
            Segment(_column(_place(agent), self._place_cells), styles.muted if is_over else styles.strong),
            Segment(_column(_client(agent), self._client_cells), styles.muted if is_over else styles.card),
        ]
        task = Segment(one_line(agent.title), styles.muted if is_over else styles.text)
        word += f" {rough_duration(now - agent.since)}" * (agent.state != "working")
        paused = [Segment("paused ", styles.doubt)] * (agent.is_paused and shows_pause(agent))
        state = Segment(f" {word} ", styles.chip(tone) if agent.needs_person else tone)
        figures = self._figures(entry, width * 3 // 5 - (10 if self._is_stacked else 6))
        doing = spread(
            [_GAP, *self._doing(entry, width - width_of(figures) - 5)], [Segment(" "), *figures, Segment(" ")], width
        )
        if self._is_stacked:
            return [spread(head, [*paused, state], width), spread([_GAP, task], [], width - 1), doing]
        return [spread([*head, task], [*paused, state], width), doing]

    def _doing(self, entry: BoardEntry, room: int) -> StyledLine:
        agent, styles = entry.agent, self._styles
        if agent.needs_person and agent.condition != "loop":
            doing = _doing_text(agent) or "its reply waits"
            return [Segment(_LEADS.get(agent.condition, ""), styles.muted), Segment(doing, styles.doubt)]
        rows = _latest_rows(entry.progress, agent, styles, room) if entry.progress else iter(())
        last = next((line for line, _, item in rows if not isinstance(item, Note)), None)
        return last or [Segment(_doing_text(agent), styles.muted)]

    def _figures(self, entry: BoardEntry, room: int) -> StyledLine:
        styles, progress = self._styles, entry.progress
        answer = progress.answer if progress else BriefAnswer()
        struggle = progress.struggle if progress and entry.agent.state != "ended" else None
        stuck = struggle and f"! {counted(struggle.tries, 'failed try', 'failed tries')}"
        parts: list[tuple[int, StyledLine]] = [
            (4, [Segment(f"{entry.new:,} new", styles.accent)] * bool(entry.new)),
            (5, [Segment(f"✎ {entry.queued} queued", styles.human)] * bool(entry.queued)),
            (4, [Segment(stuck, styles.bad)] if stuck else []),
            (6, [Segment(cut(answer.marked_label, room), styles.tone(answer.tone))] * bool(answer.label)),
            (3, [Segment(counted(answer.files, "file"), styles.muted)] * bool(answer.files)),
            (1, line_counts(*answer.lines, styles) if answer.lines else []),
        ]
        return fitted(parts, room, _GAP)


def totals(agents: Sequence[AgentStatus], styles: Styles, room: int) -> StyledLine:
    tones: dict[State, Style] = {"held": styles.doubt, "waiting": styles.doubt, "working": styles.good}
    counts = enumerate(count_by_state(agents).items())
    parts = [(-at, [Segment(f"{count} {state}", tones.get(state, styles.muted))]) for at, (state, count) in counts]
    return fitted(parts, room, Segment(" · ", styles.muted))


def page(
    entry: BoardEntry, keymap: Bindings, is_ours: bool, styles: Styles, width: int, height: int
) -> list[StyledLine]:
    """The page on an agent: where it works, its last rows, and what it waits for.

    `is_ours` says that its question came through `ask_human`, and so can be answered here.
    """
    agent, progress = entry.agent, entry.progress
    branch = f" @{shorten(agent.git_branch, 30)}" if agent.git_branch else ""
    home, folder = os.path.expanduser("~"), agent.directory or "It did not say where it works."
    folder = f"~/{inside}" if (inside := relative(folder, home)) != folder else folder
    top = [[Segment(cut_left(one_line(folder), width - cell_len(branch)), styles.muted), Segment(branch, styles.card)]]
    plan = progress.session.story.plan if progress else ()
    if active := next((each for each in plan if each.state == "active"), None):
        done = f"≡ {sum(each.state == 'done' for each in plan)} of {len(plan)} done, now: "
        top.append(spread([Segment(done, styles.muted), Segment(shorten(active.text, 200), styles.text)], [], width))
    foot: list[StyledLine] = []
    if agent.condition in _LEADS:
        asked = f"It {_LEADS[agent.condition]}{_doing_text(agent)}"
        how = f"{keymap.label('answer')} answers it." if is_ours else f"Answer it in {_client(agent)}'s own window."
        how = f"Its log ends in this question. {how}" if agent.is_inferred else how
        foot += [[Segment(each, styles.doubt)] for each in wrap(asked, width, width, 4)]
        foot += [[Segment(each, styles.muted)] for each in wrap(how, width, width, 2)]
    gap: list[StyledLine] = [[]] if height >= 10 else []
    foot = [*gap, *foot] if foot else []
    room = max(0, height - len(top) - len(gap) - len(foot))
    rows = islice(_latest_rows(progress, agent, styles, width * 3 // 4), room) if progress else ()
    return [*top, *gap, *reversed([spread(line, tag, width) for line, tag, _ in rows]), *foot]


def no_agents(all_projects: bool, reads_logs: bool, keymap: Bindings, styles: Styles, width: int) -> list[StyledLine]:
    said = f"No agent{'' if all_projects else ' of this project'} was active in the last day."
    hints = [
        *([] if reads_logs else [("follow_transcripts", "follows the clients' own logs")]),
        *([] if all_projects else [("all_projects", "shows every project")]),
        ("back", "goes back"),
    ]
    lines: list[StyledLine] = [[], *([Segment(each, styles.text)] for each in wrap(said, width, width, 3)), []]
    for action, hint in hints:
        if key := keymap.label(action):
            lines.append([Segment(f"{key:<4} ", styles.accent), Segment(hint, styles.muted)])
    return lines


def _latest_rows(
    progress: WorkProgress, agent: AgentStatus, styles: Styles, room: int
) -> Iterator[tuple[StyledLine, StyledLine, Thought | ToolCall | Note]]:
    """The session's rows, newest first, each as its line, its tag and the item that it shows."""
    session = progress.session
    waiting = "running" if agent.state == "working" else "waits" if agent.needs_person else "no result"
    for item in reversed(session.arrivals):
        if isinstance(item, Thought):
            glyph = Segment(_THOUGHT_GLYPHS.get(item.kind, "∙"), styles.human if item.kind == "prompt" else styles.card)
            yield [glyph, Segment(f" {first_sentence(item.text, 200)}", styles.muted)], [], item
        elif isinstance(item, Note) and not item.is_gone:
            text = f"✎ {first_sentence(item.text, 200)}"
            yield [Segment(text, styles.human)], [Segment(item.state, styles.muted)], item
        elif isinstance(item, ToolCall) and not item.is_gone and (step := session.story.steps.get(item.id)):
            look = look_of(step, waiting, styles)
            is_question = agent.condition == "answer" and item.state == "running" and step.kind == "plan"
            text = one_line(item.tool) if is_question else subject_of(step, session.directory, room - 2)
            tag = look.tag if width_of(look.tag) <= room // 2 else [Segment(item.state, look.glyph.style)]
            yield [look.glyph, Segment(f" {text}", look.style)], tag, item


def _doing_text(agent: AgentStatus) -> str:
    inside = (agent.directory or "").rstrip("/")
    return one_line(agent.doing.replace(f"{inside}/", "") if inside else agent.doing)


def _place(agent: AgentStatus) -> str:
    return one_line(agent.place)


def _client(agent: AgentStatus) -> str:
    client = client_logged_as(agent.client)
    return client.name if client else shorten(agent.client, 40)


def _column(text: str, cells: int) -> str:
    return set_cell_size(cut(text, cells), cells + 2) if cells else ""
