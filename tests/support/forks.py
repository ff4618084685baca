"""Stand-ins for the clients that a fork starts."""

import os
import shlex
import sys
from itertools import count
from pathlib import Path

from tests.support.data import read_jsonl
from tests.support.live_agent import LiveAgent, think

_RECORDS_ITS_START = """import json, os, sys
json.dump({"words": sys.argv[1:], "in": os.getcwd()}, open(os.path.expanduser("~/started.json"), "w"))
"""


def stand_in(monkeypatch, name, source=_RECORDS_ITS_START):
    program = Path.home() / "bin" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!{sys.executable}\n{source}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")


def take_up(line):
    """The agent that a printed command of Claude Code's would start."""
    words = shlex.split(line)
    agent = LiveAgent(words[words.index("--resume") + 1], Path(words[1]))
    agent.ids = (f"{agent.conversation}-{number}" for number in count())
    agent.parent = read_jsonl(agent.path)[-1]["uuid"]
    return agent


def forked(*words):
    ran = think("fork", *words, "--print")
    assert ran.code == 0, ran.err
    return take_up(ran.out)
