"""Remake the screenshots from the real app: `python screenshots/make.py`. The page's needs chromium."""

import asyncio
import os
import re
import shutil
import tempfile
import time
import tomllib
from collections.abc import Sequence
from contextlib import chdir, closing
from importlib import import_module
from itertools import chain, count
from pathlib import Path
from typing import Any
from unittest.mock import patch

from think_tui.cli.demo_agent import play, script
from think_tui.cli.demo_breakage import play_breakage
from think_tui.cli.demo_conversation import conversation, play_conversation
from think_tui.cli.demo_gate import DemoGate
from think_tui.config.http_address import full_url
from think_tui.config.settings import Settings, UiSettings
from think_tui.export.choices import Choices
from think_tui.export.formats import render
from think_tui.mcp.server.background import BackgroundServer
from think_tui.steering.commands import Steering
from think_tui.store import held_calls
from think_tui.store.held_calls import HeldCall
from think_tui.store.repository import SessionRepository
from think_tui.ui.app import ThinkApp

HERE = Path(__file__).resolve().parent
WIDE, NARROW = (132, 36), (80, 24)
HELD = (92, 30)
SECOND_ATTEMPT = "rm -r migrations/0042_line_totals"
STEP_SECONDS = 4
STORIES = tomllib.loads((HERE / "stories.toml").read_text(encoding="utf-8"))


async def shoot(
    home: Path,
    server: BackgroundServer,
    name: str,
    size: tuple[int, int],
    keys: Sequence[str] = (),
    theme: str = "dark",
    wait: float = 0.3,
) -> None:
    app = ThinkApp(home, Settings(ui=UiSettings(theme=theme)))
    app.serving = lambda: server.state
    async with app.run_test(size=size) as pilot:
        await pilot.pause(0.2)
        await pilot.press(*keys)
        await pilot.pause(wait)
        picture = app.export_screenshot(title="think-tui", simplify=True)
    app.release()
    # A picture in a README may not load a font, so it names ones that systems have.
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    picture = picture.replace("Fira Code,", "Fira Code, Menlo, DejaVu Sans Mono, Consolas,")
    (HERE / f"{name}.svg").write_text(re.sub(r"terminal-\d+", "t", picture), encoding="utf-8")


async def main(home: Path) -> None:
    server = BackgroundServer(home, Settings(), "all", int(os.environ.get("PORT", Settings().port)))
    if server.state.fault:
        raise SystemExit(f"Port {server.state.port} is taken. Set PORT to another.")
    server.start()
    url = full_url(home, server.state.port)
    await shoot(home, server, "welcome", NARROW)
    for steps in (STORIES["queue"], STORIES["login"], script()):
        await play(home, url, 0, steps)
    to_revision = ["k"] * 5
    await shoot(home, server, "tree", WIDE, to_revision)
    await shoot(home, server, "light", WIDE, to_revision, "light")
    await shoot(home, server, "narrow", NARROW, to_revision)
    await shoot(home, server, "decision", WIDE, ["k"])
    await shoot(home, server, "map", WIDE, ["k", "k"])
    server.stop()
    # It ends just now, so that it is the session that opens.
    play_conversation(
        home, Settings(), 0, times=count(time.time() - STEP_SECONDS * (2 * len(conversation()) - 4), STEP_SECONDS)
    )
    await shoot(home, server, "follow", (160, 33), ["k"] * 6)
    await shoot(home, server, "answer", (80, 24), ["S"])
    await shoot(home, server, "changes", (132, 24), ["d", "j"])
    with patch.dict(os.environ, HOME=str(home)), chdir(home):
        await shoot(home, server, "export", (100, 34), ["w", "e", "down", "down", "down"], wait=1)
    play_breakage(home / "bisect", Settings(), 0)
    await shoot(home / "bisect", server, "bisect", (132, 22), ["B", "enter"], wait=4)
    await shoot_held(home / "held", server)
    await shoot_board(home / "board", server)
    await shoot_attempts(home / "attempts", server)
    await shoot_stats(home / "stats", server)


def shoot_page(home: Path) -> None:
    """The page of the demo's conversation in a real browser: wide and light, beside a phone in the dark."""
    play_conversation(home, Settings(), 0, times=count(time.time() - 3600, STEP_SECONDS))
    with closing(SessionRepository(home)) as repository:
        session = repository.require(repository.resolve("latest"))
        (home / "page.html").write_text(render(repository, session, Choices(form="html")).text, encoding="utf-8")
    with import_module("tests.support.browser").chromium() as browser:
        for scheme, width, folds in (("light", 760, [".file"]), ("dark", 380, [".struggle", ".struggle .edit .call"])):
            page = browser.new_context(viewport={"width": width, "height": 760}, color_scheme=scheme).new_page()
            page.goto((home / "page.html").as_uri())
            for fold in folds:
                page.locator(f"{fold} > summary").first.click()
            if scheme == "dark":
                page.evaluate("document.querySelector('.struggle').scrollIntoView()")
            page.screenshot(path=home / f"{scheme}.png")
        (home / "both.html").write_text('<body style="margin:0;display:flex"><img src=light.png><img src=dark.png>')
        page = browser.new_page(viewport={"width": 1140, "height": 760})
        page.goto((home / "both.html").as_uri())
        page.screenshot(path=HERE / "page.png")


async def shoot_stats(user: Path, server: BackgroundServer) -> None:
    """A week of made-up conversations, counted and priced as real ones are."""
    (user / "shop").mkdir(parents=True)
    priced, files = (import_module(f"tests.support.{each}") for each in ("priced", "files"))
    with patch.dict(os.environ, HOME=str(user)), chdir(user / "shop"):
        for number, (age, model, task, test, tries) in enumerate(STORIES["week"]):
            log = priced.Priced(f"c{number}")
            log.model, log.seconds = model, count(int(time.time()) - age * 86400 - 3000, 25)
            log.usage = {"input_tokens": 4000, "cache_read_input_tokens": 90_000, "output_tokens": 2500}
            log.prompt(task)
            log.tests(test)
            for attempt in range(tries, 0, -1):
                log.reason("Try another way.")
                log.edit("cart.py", f"a{attempt}", f"a{attempt - 1}")
                log.tests(*[test] * (attempt > 1))
            for part in range(3 * tries):
                log.edit("notes.md", f"b{part}", f"b{part + 1}")
            files.bring_in(user / ".think-tui", log.path)
        await shoot(user / ".think-tui", server, "stats", (92, 30), ["$"], wait=2)


async def shoot_attempts(user: Path, server: BackgroundServer) -> None:
    """A conversation that breaks a test, and a real fork of it that does not. Both run their commands."""
    live, forks, shop = (import_module(f"tests.support.{each}") for each in ("live_agent", "forks", "shop"))
    (user / "shop").mkdir(parents=True)
    (user / "claude").symlink_to(shutil.which("true") or "")
    environment = {"HOME": str(user), "PATH": f"{user}{os.pathsep}{os.environ['PATH']}"}
    with patch.dict(os.environ, environment, clear=True), chdir(shop.make_repository(user / "shop")):
        original = live.LiveAgent()
        original.prompt("Add coupons to the shop.")
        original.run("python3 -B -m unittest", "First make sure that the tests pass.")
        original.run("python3 tidy.py", "The project has a script that tidies amounts. I will run it.")
        add_coupons(original)
        fork = forks.forked("3")
        fork.prompt("Leave the rate alone.")
        add_coupons(fork)
        live.think("sessions")
        await shoot(user / ".think-tui", server, "attempts", (100, 24), ["c"], wait=1)


def add_coupons(agent: Any) -> None:
    agent.reason("A coupon takes a share off.")
    agent.put("coupons.py", "def percent(net, share):\n    return net * (1 - share / 100)\n")
    agent.run("python3 -B -m unittest")
    agent.say("Coupons are in.")


async def shoot_board(user: Path, server: BackgroundServer) -> None:
    """The scene of the board's tests: real worktrees, and logs in three clients' formats, in a home of its own."""
    user.mkdir()
    home = user / ".think-tui"
    environment = {"HOME": str(user), "PATH": os.environ["PATH"]}
    with patch.dict(os.environ, environment, clear=True), closing(SessionRepository(home)) as repository:
        four = import_module("tests.support.four_agents").FourAgents(repository).work()
        with chdir(four.shop), four.hooked.holding("rm -r migrations"):
            await shoot(home, server, "board", (100, 24), ["A", "j", "j"], wait=3)


async def shoot_held(home: Path, server: BackgroundServer) -> None:
    """The demo's call waits at the real gate, and is refused from the keyboard. A second attempt is then held."""
    steps = conversation()
    at = next(at for at, step in enumerate(steps) if "breakpoint" in step)
    again = {"because": "Only the last migration rounds the old way, so that one can go.", "run": SECOND_ATTEMPT}
    steps = [*steps[:at], steps[at] | {"if_refused": "The history stays, then."}, steps[at] | again]
    start = time.time() - STEP_SECONDS * 2 * at
    times = chain((start + STEP_SECONDS * each for each in range(2 * at)), iter(time.time, None))
    with closing(SessionRepository(home)) as repository:

        async def until_held() -> HeldCall:
            while not (calls := held_calls.undecided(repository.db)):
                await asyncio.sleep(0.05)
            return calls[0]

        gate = DemoGate(home, 60)
        playing = asyncio.create_task(asyncio.to_thread(play_conversation, home, Settings(), 0, steps, times, gate))
        await until_held()
        await shoot(home, server, "held", HELD, ["x", *"Production needs them.", "enter"], wait=2)
        Steering(repository, "cli").deny((await until_held()).session, "No.")
        await playing


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
        shoot_page(Path(scratch, "page"))
