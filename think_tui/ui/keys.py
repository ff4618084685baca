"""The one table of commands. The key bindings, the footer, help, the palette and the docs are all made from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from think_tui.ui.actions import (
    agents,
    annotating,
    commands,
    forking,
    jumping,
    moving,
    output,
    project,
    reading,
    searching,
    sessions,
    steering,
    travel,
)
from think_tui.ui.bindings import Bindings, KeyCommand
from think_tui.ui.context import Context


@dataclass(frozen=True)
class Runnable(KeyCommand):
    run: Callable[[Context], None]


def _group(group: str, *entries: tuple[Callable[[Context], None], str, str, str]) -> list[Runnable]:
    """The commands of one group. A function's name is its name under `[keys]` in the config, so it must not change."""
    return [
        Runnable(run.__name__, tuple(keys.split()), group, summary, hint, run) for run, keys, summary, hint in entries
    ]


COMMANDS: dict[str, Runnable] = {
    action.id: action
    for action in (
        *_group(
            "Move",
            (moving.down, "j down", "Next row, or scroll down", "move"),
            (moving.up, "k up", "Previous row, or scroll up", "up"),
            (moving.page_down, "ctrl+d pagedown", "Half a page down", "page"),
            (moving.page_up, "ctrl+u pageup", "Half a page up", "page up"),
            (moving.first, "g home", "First row", "first"),
            (moving.latest, "G end", "Newest row, and stay live", "live"),
        ),
        *_group(
            "Fold",
            (moving.fold, "h left", "Fold this branch, turn, struggle or list of reads", "fold"),
            (moving.unfold, "l right", "Unfold", "unfold"),
            (moving.toggle, "space", "Fold or unfold", "fold"),
            (moving.fold_all, "z", "Fold or unfold everything", "fold all"),
        ),
        *_group(
            "Jump",
            (jumping.next_event, ">", "Next failure, refusal, dead end, nudge, note or mark, or what is new", "event"),
            (jumping.previous_event, "<", "Previous failure, refusal, dead end, nudge, note or mark", "event"),
            (jumping.what_followed, "t", "What the agent thought or did after a delivered note", "then"),
            (jumping.earlier_error, "E", "Where this error came up in an earlier conversation", "seen before"),
            (jumping.next_turn, "J", "Next turn", "turn"),
            (jumping.previous_turn, "K", "Previous turn", "turn"),
            (moving.next_branch, "]", "Next branch, struggle or fork", "branch"),
            (moving.previous_branch, "[", "Previous branch, struggle or fork", "branch"),
            (moving.revision, "r", "Between a revision and its original", "revision"),
            (moving.winning, "w", "Show only the winning path", "winning path"),
            (searching.search, "/", "Search all sessions", "find"),
            (agents.attention, "!", "Go to a session that needs you", "go there"),
        ),
        *_group(
            "Read",
            (reading.open, "enter", "Full text, or the linked session", "open"),
            (moving.back, "escape", "Back to the live tree", "back"),
            (moving.next_pane, "tab", "Next pane", "pane"),
            (reading.summary, "S", "The answer: does it work, and what changed. Again, the tree", "summary"),
            (reading.changes, "d", "The net diff, with the thought behind each hunk", "diff"),
            (reading.compare, "c", "Compare two branches, or a fork and its original, side by side", "compare"),
            (moving.playback, "P", "Playback: see the tree as it stood, from the cursor on", "playback"),
            (moving.step_back, ",", "One event back in playback", "back"),
        ),
        *_group(
            "Time travel",
            (forking.fork, "F", "Fork: start again from this row, with a new instruction", "fork"),
            (forking.rewind, "ctrl+r", "Rewind: put the files back as they stood before this row", "rewind"),
            (forking.undo_rewind, "V", "Undo the last rewind", "undo rewind"),
            (travel.bisect, "B", "Bisect: find the call that broke a failing check", "find where"),
            (travel.since_pass, "X", "What changed since a failing check last passed", "since pass"),
            (travel.diff_between, "=", "The diff between two rows: press it on each", "diff from here"),
            (travel.why, "@", "Why is this line here? Go to the call that wrote FILE:LINE", "why"),
            (travel.snapshots, "Z", "The disk that snapshots use", "snapshots"),
        ),
        *_group(
            "Annotate",
            (annotating.mark, "m", "Mark this row: bookmark, good, bad, then none. A mark is never sent", "mark"),
            (annotating.annotations, "M", "List your notes, vetoes and marks", "notes and marks"),
        ),
        *_group(
            "Steer",
            (steering.note, "n", "Write a note on this thought", "note"),
            (steering.think_aloud, "W", "Ask the model to think aloud, with alternatives and confidence", "why"),
            (steering.edit_note, "N", "Edit a note that has not been sent", "edit"),
            (steering.withdraw, "u", "Withdraw an unsent note or veto, or lift a dead end", "withdraw"),
            (steering.veto, "x", "Veto this thought and what follows it, or refuse a held call", "veto"),
            (steering.answer, "a", "Answer the model's question", "answer"),
            (steering.pause, "p", "Pause or resume the agent, or let all held calls go", "pause"),
            (steering.step, ".", "Step: let one held call go, or one event on in playback", "step"),
            (steering.review, "v", "Review: hold the agent at its final thought, or the end of its turn", "review"),
            (project.breakpoints, "b", "Breakpoints: list them, or make one from this row", "breakpoints"),
            (project.lessons, "L", "Lessons: list them, see suggested ones, or keep this dead end as one", "lessons"),
        ),
        *_group(
            "Output",
            (output.export, "e", "Export: preview, then write a file or copy", "export"),
            (output.copy, "y", "Copy this thought", "copy"),
            (output.copy_branch, "Y", "Copy this branch", "copy branch"),
            (
                output.copy_session,
                "ctrl+y",
                "Copy the session, or just the winning path when that is shown",
                "copy all",
            ),
            (output.copy_address, "U", "Copy the HTTP address, with its token", "copy address"),
            (agents.copy_resume, "C", "Copy the command that resumes this conversation", "copy resume"),
            (output.editor, "o", "Read this thought in $EDITOR", "editor"),
        ),
        *_group(
            "Sessions",
            (agents.agents, "A", "The board: every agent, and which need you", "agents"),
            (agents.all_projects, "*", "The board for every project, or for this one again", "all projects"),
            (project.stats, "$", "Stats: cost, tokens and time by day, and the costliest struggles", "stats"),
            (sessions.sessions, "s", "List and filter sessions", "sessions"),
            (sessions.older_session, "}", "Older session", "older"),
            (sessions.newer_session, "{", "Newer session", "newer"),
            (sessions.rename, "R", "Rename the session", "rename"),
            (sessions.delete, "D", "Delete the session", "delete"),
            (
                sessions.follow_transcripts,
                "f",
                "Follow this project's agent conversations, or stop",
                "follow transcripts",
            ),
        ),
        *_group(
            "App",
            (commands.help, "?", "Help", "help"),
            (commands.palette, "ctrl+p :", "Command palette", "commands"),
            (commands.theme, "T", "Switch between the dark and light themes", "theme"),
            (commands.quit, "q", "Quit", "quit"),
        ),
    )
}


class Keymap(Bindings):
    """The bindings of the commands above."""

    def __init__(self, rebound: Mapping[str, Sequence[str]]) -> None:
        super().__init__(COMMANDS, rebound)
