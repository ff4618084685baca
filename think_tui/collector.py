"""All tuning of the garbage collector."""

import gc


def pause() -> None:
    """Stop collecting before heavy imports, where it finds nothing and delays the first paint or reply."""
    gc.disable()


def resume(objects_between_collections: int | None = None) -> None:
    """Collect again, but never the objects that the imports made, which live as long as the process."""
    gc.freeze()
    if objects_between_collections:
        gc.set_threshold(objects_between_collections)
    gc.enable()


def collect_and_freeze() -> None:
    """Collect once, and leave the survivors out of later collections, since a long one freezes the screen."""
    gc.collect()
    gc.freeze()
