"""The empty screen."""

from rich.text import Text

from think_tui.ui.keys import Keymap
from think_tui.ui.render.page import Page


def draw_welcome(page: Page, keymap: Keymap, command: str, address: str, is_following: bool) -> None:
    look = page.look

    def run(words: str) -> None:
        page.add(Text.assemble(("  $ ", look.faint), (f"{command} {words}", look.strong)))

    page.text("No thoughts yet. They will appear here as your agent thinks.", look.strong)
    page.heading("Connect an agent")
    run("setup claude")
    page.text(
        "Or codex, gemini, cursor, vscode, claude-desktop, opencode. "
        "Then restart it, and ask it to think something through.",
        look.muted,
    )
    page.heading("Or watch the agent that you already run")
    if is_following:
        page.text("Following. Waiting for a conversation in this directory.", look.good)
    else:
        key = (keymap.label("follow_transcripts"), look.accent)
        page.add(Text.assemble("  Press ", key, " to read this project's Claude Code, Codex and Gemini CLI logs."))
    page.heading("Or look around first")
    run("demo")
    page.gap()
    page.text(f"Any other MCP client can start `{command} serve` (stdio). {address}", look.muted)
