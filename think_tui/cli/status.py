"""`think-tui status`."""

import math
import re
import sys
import time
from argparse import Namespace
from contextlib import closing
from dataclasses import replace

from think_tui.agents import status
from think_tui.agents.activity import DAY
from think_tui.agents.status import AgentStatus
from think_tui.agents.wording import count_by_state, how_many_need, shows_pause, words_for
from think_tui.cli.catch_up import catch_up
from think_tui.session.answer import BriefAnswer
from think_tui.store import session_list, step_rebuild, steps
from think_tui.store.database import Database
from think_tui.store.nearest import WorkingDirectory
from think_tui.text.display import one_line, shorten
from think_tui.text.json import Json, to_json
from think_tui.text.secrets import mask

# A status bar asks again soon, so `--line` leaves a long reading to its later runs.
_LINE_READING_SECONDS = 0.1
_MOST_CHECKS = 10


def run(args: Namespace) -> None:
    is_whole = catch_up(args, time.time() - DAY, _LINE_READING_SECONDS if args.line else math.inf)
    now = time.time()
    with closing(Database(args.home)) as db:
        found = status.of_agents(db, now, None if args.all_projects else WorkingDirectory(db))
        if args.line:
            summary = _for_tmux(_summary(found, now))
            print(summary if is_whole else f"{summary} (reading logs)".lstrip())
            return
        answered = [(_masked(each), _answer(db, each)) for each in found]
        if args.json:
            print(to_json([_described(db, *each) for each in answered], 2))
            return
    if not found:
        where = "" if args.all_projects else " of this project"
        print(f"No agent{where} was active in the last day.", file=sys.stderr)
    for each, answer in answered:
        print(_for_tmux(_line(each, answer, now)))


def _masked(agent: AgentStatus) -> AgentStatus:
    return replace(agent, title=mask(agent.title)[0], doing=mask(agent.doing)[0])


def _answer(db: Database, agent: AgentStatus) -> BriefAnswer:
    for _ in step_rebuild.rebuild_if_outdated(db, agent.session):
        pass
    return session_list.answer_of(db, agent.session)


def _summary(found: list[AgentStatus], now: float) -> str:
    running = [each for each in found if each.state != "ended"]
    if needing := [each for each in running if each.needs_person]:
        first = needing[0]
        who = shorten(first.place or first.client, 24)
        how_many = how_many_need(len(needing), len(running))
        return f"{how_many}: {who} {words_for(first).phrase} {_age(now - first.since)}"
    return ", ".join(f"{count} {state}" for state, count in count_by_state(running).items())


def _described(db: Database, agent: AgentStatus, answer: BriefAnswer) -> Json:
    return {
        "session": agent.session,
        "client": agent.client,
        "directory": agent.directory,
        "gitBranch": agent.git_branch,
        "doing": agent.doing,
        "state": agent.state,
        "waitsFor": agent.waits_for,
        "since": agent.since,
        "inferred": agent.is_inferred,
        "paused": agent.is_paused,
        "title": agent.title,
        "worktree": agent.worktree,
        "needsYou": agent.needs_person,
        "checks": steps.last_verdicts(db, agent.session, _MOST_CHECKS),
        **answer.json_keys(),
    }


def _line(agent: AgentStatus, answer: BriefAnswer, now: float) -> str:
    paused = ", paused" * (agent.is_paused and shows_pause(agent))
    place = "@".join(shorten(each, 24) for each in (agent.place, agent.git_branch) if each)
    head = f"{words_for(agent).phrase} {_age(now - agent.since)}{paused}{', needs you' * agent.needs_person}"
    command = f" ({shorten(mask(answer.command)[0], 40)})" if answer.state == "failing" else ""
    task = (shorten(agent.title, 40), answer.marked_label + command)
    parts = (head, *task, agent.session, shorten(agent.client, 20), place, shorten(agent.doing, 60))
    return "  ".join(filter(None, map(one_line, parts)))


def _for_tmux(line: str) -> str:
    """The line with `#[`, `#{`, `#(` and `#X` broken up, which tmux would take as its own."""
    return re.sub(r"#(?![\s\d])", "# ", line)


def _age(seconds: float) -> str:
    whole = max(0, int(seconds))
    return f"{whole}s" if whole < 60 else f"{whole // 60}m" if whole < 3600 else f"{whole // 3600}h"
