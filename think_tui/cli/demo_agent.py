"""The demo's agent: a real MCP client that follows a script."""

import asyncio
import logging
import time
import tomllib
from collections.abc import Callable
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import mcp_types as types
from mcp import Client

from think_tui.cli.demo_breakage import play_breakage
from think_tui.cli.demo_conversation import play_conversation
from think_tui.cli.demo_gate import DemoGate
from think_tui.config.settings import Settings
from think_tui.steering.commands import Steering
from think_tui.store.repository import SessionRepository
from think_tui.text.json import Json

_DELAYS_HELD = 8
_DELAYS_BETWEEN = 3


def script() -> list[Json]:
    steps: list[Json] = tomllib.loads(files("think_tui").joinpath("data", "demo.toml").read_text(encoding="utf-8"))[
        "step"
    ]
    return steps


async def play(home: Path, url: str, delay: float, steps: list[Json]) -> None:
    """Make the script's calls over MCP. A step with a `note` plays the person, to show a note being delivered."""
    identity = types.Implementation(name="demo-agent", version="1")
    async with Client(f"{url}&agent=demo", client_info=identity) as client:
        session = ""
        for step in steps:
            if "note" in step:
                with closing(SessionRepository(home)) as repository:
                    Steering(repository, "cli").note(session, repository.require(session).last_id, step["note"])
            else:
                arguments = {name: value for name, value in step.items() if name != "tool"}
                reply = (await client.call_tool(step.get("tool", "sequentialthinking"), arguments)).structured_content
                while reply.get("paused"):
                    reply = (await client.call_tool("ask_human", {})).structured_content
                session = reply["session"]
            await asyncio.sleep(delay)


def play_quietly(home: Path, settings: Settings, url: str, delay: float, is_busy: Callable[[], bool]) -> bool:
    """Play the demo's scripts, and return whether they ran to their ends. An error is only logged."""
    try:
        play_conversation(home, settings, delay, gate=DemoGate(home, delay * _DELAYS_HELD, is_busy))
        asyncio.run(play(home, url, delay, script()))
        time.sleep(delay * _DELAYS_BETWEEN)
        play_breakage(home, settings, delay)
    except Exception:
        # The person has quit, or deleted the session, in the middle of the story.
        logging.getLogger(__name__).debug("The demo's agent stopped", exc_info=True)
        return False
    return True
