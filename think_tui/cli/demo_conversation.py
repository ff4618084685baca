"""The demo's coding agent: it writes a client's log in the demo's own home, which is read as any followed log is."""

import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from think_tui.cli.demo_gate import DemoGate
from think_tui.clients.demo_log import DemoLog
from think_tui.clients.registry import log_readers
from think_tui.config.settings import Settings
from think_tui.ingest.transcript import Transcript
from think_tui.store.repository import SessionRepository
from think_tui.text.json import Json

# Shares of the delay. Words take longer to read than a call's row.
_FOR_WORDS, _FOR_HALF_A_CALL, _AT_THE_END = 1.0, 0.25, 3.0


def conversation() -> list[Json]:
    text = files("think_tui").joinpath("data", "demo-conversation.toml").read_text(encoding="utf-8")
    steps: list[Json] = tomllib.loads(text)["step"]
    return steps


def play_conversation(
    home: Path,
    settings: Settings,
    delay: float,
    steps: list[Json] | None = None,
    times: Iterator[float] | None = None,
    gate: DemoGate | None = None,
) -> None:
    """Log the steps and store them. `times` fakes the clock, two a step. With no `gate`, no call is held."""
    times = times or iter(time.time, None)
    with closing(SessionRepository(home)) as repository:
        log = DemoLog(home / "conversation.jsonl")
        transcript = None

        def write(half: Callable[[Json, float], None], step: Json) -> None:
            nonlocal transcript
            half(step, next(times))
            transcript = transcript or Transcript.recognise(log.path, log_readers())
            while transcript and transcript.catch_up(repository, settings):
                pass
            time.sleep(delay * (_FOR_WORDS / 2 if step.keys() & {"prompt", "think", "say"} else _FOR_HALF_A_CALL))

        def play(step: Json) -> None:
            write(log.begin, step)
            write(log.end, step)

        for step in steps or conversation():
            if "breakpoint" not in step:
                play(step)
            elif gate:
                play({"think": step["because"]})
                write(log.begin, step)
                refusal = gate.refusal(log, step)
                write(log.end, step | ({"stopped": refusal} if refusal else {}))
                play({"think": step["if_refused" if refusal else "if_run"]})
    time.sleep(delay * _AT_THE_END)
