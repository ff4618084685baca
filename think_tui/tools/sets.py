"""The names of the tools in each set. Apart from the registry, so that reading `--tools` imports nothing heavy."""

from think_tui.errors import Refusal

SETS: dict[str, tuple[str, ...]] = {
    "core": (
        "sequentialthinking",
        "think",
        "extend_thought",
        "consolidate_and_verify",
        "recall_thought",
        "ask_human",
        "reset_session",
        "export_session",
    ),
    "think": ("think",),
    "advanced": ("criticize", "plan", "search"),
    "stages": ("process_thought", "generate_summary", "clear_history"),
    "methods": (
        "trace",
        "model",
        "pattern",
        "paradigm",
        "debug",
        "council",
        "decide",
        "reflect",
        "hypothesis",
        "debate",
        "map",
    ),
}
SETS["all"] = tuple(dict.fromkeys(name for names in SETS.values() for name in names))


def tool_names(sets: str) -> tuple[str, ...]:
    """The tools of comma-separated sets."""
    chosen = [name.strip().lower() for name in sets.split(",") if name.strip()]
    if not chosen or any(name not in SETS for name in chosen):
        raise Refusal(f"unknown tool set in {sets!r}; choose from {', '.join(SETS)}")
    return tuple(dict.fromkeys(tool for name in chosen for tool in SETS[name]))
