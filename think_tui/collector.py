"""All tuning of the garbage collector."""

import gc


def pause() -> None:
    """Call before heavy imports: collecting during them finds nothing, and delays the first paint or reply."""
    gc.disable()


def resume(objects_between_collections: int | None = None) -> None:
    """What the imports made lives as long as the process, so the collector need not walk it again."""
    gc.freeze()
    if objects_between_collections:
        gc.set_threshold(objects_between_collections)
    gc.enable()


def collect_and_freeze() -> None:
    """Collect once, and never again walk what is left, since a long walk freezes the screen."""
    gc.collect()
    gc.freeze()
