from random import Random

from think_tui.store import log_progress
from think_tui.store.log_progress import EntryVersion, VersionCache


def test_the_cache_answers_as_the_table_does(repository):
    db, random = repository.db, Random(1)
    for _ in range(10):
        with repository.writing():
            cache = VersionCache(db, "batched")
            for _ in range(20):
                key, seen = random.choice("abcdefgh"), EntryVersion(random.choice("vwxyz"), 1, random.randrange(3))
                cache.remember(key, seen)
                log_progress.remember(db, "direct", key, seen)
                assert cache.versions(key) == log_progress.versions(db, "direct", key)
            cache.flush()
    for key in "abcdefgh":
        assert log_progress.versions(db, "batched", key) == log_progress.versions(db, "direct", key) != []
