"""Every tool, by name."""

from collections.abc import Iterable
from typing import Any

from think_tui.tools import asking, history, review, thoughts
from think_tui.tools.tool import Tool

_WITHOUT_CARDS: tuple[Tool[Any], ...] = (
    thoughts.SEQUENTIAL_THINKING,
    thoughts.THINK,
    thoughts.TRACE,
    thoughts.PROCESS_THOUGHT,
    review.EXTEND_THOUGHT,
    review.CRITICIZE,
    review.CONSOLIDATE_AND_VERIFY,
    history.RECALL_THOUGHT,
    history.EXPORT_SESSION,
    history.GENERATE_SUMMARY,
    history.RESET_SESSION,
    history.CLEAR_HISTORY,
    asking.ASK_HUMAN,
)


def load_tools(names: Iterable[str]) -> dict[str, Tool[Any]]:
    wanted = list(names)
    known = {tool.name: tool for tool in _WITHOUT_CARDS}
    if any(name not in known for name in wanted):
        # The methods' many models would slow the start of every server that does not offer them.
        from think_tui.tools import cards

        known |= {tool.name: tool for tool in (*cards.METHOD_TOOLS, cards.PLAN, cards.SEARCH)}
    return {name: known[name] for name in wanted}
