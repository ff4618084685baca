"""The demo's agent: a real MCP client that follows a script."""

import asyncio
import logging
import tomllib
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import mcp_types as types
from mcp import Client

from think_tui.session.records import Json
from think_tui.steering.commands import Steering
from think_tui.store.repository import SessionRepository


def script() -> list[Json]:
    steps: list[Json] = tomllib.loads(files("think_tui").joinpath("data", "demo.toml").read_text(encoding="utf-8"))[
        "step"
    ]
    return steps


async def play(home: Path, url: str, delay: float, steps: list[Json]) -> None:
    """A step with a `note` stands for the person, so that the demo shows one being delivered."""
    identity = types.Implementation(name="demo-agent", version="1")
    async with Client(f"{url}&agent=demo", client_info=identity) as client:
        session = ""
        for step in steps:
            if "note" in step:
                with closing(SessionRepository(home)) as library:
                    Steering(library, "cli").note(session, library.require(session).last_id, step["note"])
            else:
                arguments = {name: value for name, value in step.items() if name != "tool"}
                reply = (await client.call_tool(step.get("tool", "sequentialthinking"), arguments)).structured_content
                while reply.get("paused"):
                    reply = (await client.call_tool("ask_human", {})).structured_content
                session = reply["session"]
            await asyncio.sleep(delay)


def play_quietly(home: Path, url: str, delay: float) -> bool:
    """Returns whether the story was told to its end."""
    try:
        asyncio.run(play(home, url, delay, script()))
    except Exception:
        # The person has quit, or deleted the session, in the middle of the story.
        logging.getLogger(__name__).debug("The demo's agent stopped", exc_info=True)
        return False
    return True
