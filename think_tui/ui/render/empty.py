"""What shows in place of a tree: the welcome, and the words for a conversation that has no rows."""

from rich.segment import Segment
from rich.text import Text

from think_tui.clients.registry import followed_titles, known_clients
from think_tui.session.projection import Session
from think_tui.text.display import shorten
from think_tui.ui.bindings import Bindings
from think_tui.ui.render.lines import StyledLine, wrap
from think_tui.ui.render.page import TextPage
from think_tui.ui.render.styles import Styles


def draw_welcome(
    page: TextPage, keymap: Bindings, command: str, address: str, is_following: bool, is_looking: bool
) -> None:
    """Draw how to get a first session. While the first logs are being found and read, it says only that."""
    styles = page.styles

    def run(words: str) -> None:
        page.add(Text.assemble(("  $ ", styles.faint), (f"{command} {words}", styles.strong)))

    if is_looking:
        page.text("Looking for conversations in your agents' logs…", styles.strong)
        return
    page.text("No thoughts yet. They will appear here as your agent thinks.", styles.strong)
    page.heading("Watch an agent")
    if is_following:
        page.text(f"Start {followed_titles()} in this project. It needs no setup.", styles.good)
    else:
        key = (keymap.label("follow_transcripts"), styles.accent)
        page.add(Text.assemble("  Press ", key, f" to read this project's {followed_titles('and')} logs."))
    page.heading("Steer it too")
    first, *others = known_clients()
    run(f"setup {first} --all")
    page.text(f"Or {', '.join(others)}. Then restart it.", styles.muted)
    page.heading("Or look around first")
    run("demo")
    page.gap()
    page.text(f"Any other MCP client can start `{command} serve` (stdio). {address}", styles.muted)


def bare_conversation(
    session: Session, reads_logs: bool, keymap: Bindings, styles: Styles, width: int
) -> list[StyledLine]:
    known = f"This {shorten(session.client, 30)} conversation is known by its hook, so you can steer it."
    how = f"Its log is not being read: {keymap.label('follow_transcripts')} follows it."
    text = f"{known} {'Nothing has been read from its log yet.' if reads_logs else how}"
    return [*([Segment(f" {piece}", styles.muted)] for piece in wrap(text, width - 2, width - 2, 6)), []]
