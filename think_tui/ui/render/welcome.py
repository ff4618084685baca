"""The empty screen."""

from rich.text import Text

from think_tui.clients.registry import followed_titles, known_clients
from think_tui.ui.bindings import Bindings
from think_tui.ui.render.page import Page


def draw_welcome(page: Page, keymap: Bindings, command: str, address: str, is_following: bool) -> None:
    styles = page.styles

    def run(words: str) -> None:
        page.add(Text.assemble(("  $ ", styles.faint), (f"{command} {words}", styles.strong)))

    page.text("No thoughts yet. They will appear here as your agent thinks.", styles.strong)
    page.heading("Connect an agent")
    first, *others = known_clients()
    run(f"setup {first} --all")
    page.text(
        f"Or {', '.join(others)}. Then restart both it and think-tui, and give it a task.",
        styles.muted,
    )
    page.heading("Or watch the agent that you already run")
    if is_following:
        page.text("Following. Waiting for a conversation.", styles.good)
    else:
        key = (keymap.label("follow_transcripts"), styles.accent)
        page.add(Text.assemble("  Press ", key, f" to read this project's {followed_titles('and')} logs."))
    page.heading("Or look around first")
    run("demo")
    page.gap()
    page.text(f"Any other MCP client can start `{command} serve` (stdio). {address}", styles.muted)
