"""Remake the screenshots from the real app: `python screenshots/make.py`."""

import asyncio
import json
import os
import re
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path

from think_tui.cli.demo_agent import play, script
from think_tui.config.http_address import full_url
from think_tui.config.settings import Settings, UiSettings
from think_tui.importing.files import import_file
from think_tui.server.background import BackgroundServer
from think_tui.tools.sets import SETS
from think_tui.ui.app import ThinkApp

HERE = Path(__file__).parent
WIDE, NARROW = (132, 36), (80, 24)
STORIES = tomllib.loads((HERE / "stories.toml").read_text(encoding="utf-8"))


async def shoot(
    home: Path,
    server: BackgroundServer,
    name: str,
    size: tuple[int, int],
    keys: Sequence[str] = (),
    theme: str = "dark",
) -> None:
    app = ThinkApp(home, Settings(ui=UiSettings(theme=theme)))
    app.serving = lambda: server.state
    async with app.run_test(size=size) as pilot:
        await pilot.pause(0.2)
        await pilot.press(*keys)
        await pilot.pause(0.3)
        picture = app.export_screenshot(title="think-tui", simplify=True)
    app.release()
    # A picture in a README may not load a font, so it names ones that systems have.
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    picture = picture.replace("Fira Code,", "Fira Code, Menlo, DejaVu Sans Mono, Consolas,")
    (HERE / f"{name}.svg").write_text(re.sub(r"terminal-\d+", "t", picture), encoding="utf-8")


def claude_transcript(folder: Path) -> Path:
    path = folder / "conversation.jsonl"
    records = [
        {"type": entry["role"], "sessionId": "example", "uuid": str(at), "message": {"content": entry["content"]}}
        for at, entry in enumerate(STORIES["conversation"])
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


async def main(home: Path) -> None:
    server = BackgroundServer(home, Settings(), SETS["all"], int(os.environ.get("PORT", Settings().port)))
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
    import_file(home, Settings(), claude_transcript(home), lambda done: None)
    await shoot(home, server, "follow", NARROW)
    server.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
