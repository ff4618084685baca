from random import Random

from think_tui.store import log_progress
from think_tui.store.log_progress import Ledger, Seen


def test_a_ledger_answers_as_the_table_does(repository):
    db, random = repository.db, Random(1)
    for _ in range(10):
        with repository.writing():
            ledger = Ledger(db, "batched")
            for _ in range(20):
                key, seen = random.choice("abcdefgh"), Seen(random.choice("vwxyz"), 1, random.randrange(3))
                ledger.remember(key, seen)
                log_progress.remember(db, "direct", key, seen)
                assert ledger.versions(key) == log_progress.versions(db, "direct", key)
            ledger.flush()
    for key in "abcdefgh":
        assert log_progress.versions(db, "batched", key) == log_progress.versions(db, "direct", key) != []
