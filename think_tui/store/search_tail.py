"""The end of the log that the search index has not reached, searched in memory so that a search takes no lock."""

from collections.abc import Sequence

from think_tui.session.events import Deleted, Rewritten
from think_tui.session.records import DeadEnd
from think_tui.store import events, search_index, session_list
from think_tui.store.database import Database
from think_tui.store.search_index import BEARS_ON_INDEX, MOST_AT_ONCE, SLOTS, TAG, Passage


class Tail:
    """Answers for the index and the events after it together."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._start: tuple[int, int] | None = None
        self._seq = 0
        self._passages: dict[int, Passage] = {}
        self._holding: dict[str, list[int]] = {}
        self._gone: set[int] = set()
        self._given_up: set[tuple[str, int]] = set()

    def catch_up(self) -> list[str]:
        """Returns the words that are new to it."""
        indexed = search_index.reached(self._db)
        if self._start != (start := (self._db.generation, indexed)):
            self._start, self._seq = start, indexed
            self._passages, self._holding, self._gone, self._given_up = {}, {}, set(), set()
        new_words, head = [], events.head(self._db)
        while self._seq < head:
            last = min(head, self._seq + MOST_AT_ONCE)
            for session, (seq, _, event, _) in events.of_all_sessions(self._db, self._seq, last, BEARS_ON_INDEX):
                if isinstance(event, Rewritten):
                    self._gone.add(event.replaces * SLOTS)
                elif isinstance(event, DeadEnd):
                    self._given_up.update((session, each) for each in event.thoughts)
                elif isinstance(event, Deleted):
                    self._gone.update(rowid for rowid, each in self._passages.items() if each.session == session)
                for passage in search_index.passages_of(session, seq, event):
                    new_words += self._add(passage)
            self._seq = last
        return new_words

    def matching(
        self, groups: Sequence[Sequence[str]], sessions: Sequence[str], kinds: Sequence[str] | None, most: int
    ) -> list[int]:
        """The newest passages that hold a word of every group, in those sessions or, given none, in any."""
        required, wanted = [*groups, *search_index.tags_for((), kinds)], set(sessions)
        recent = set.intersection(*map(self._holding_any, required)) - self._gone
        found = {each for each in recent if not wanted or self._passages[each].session in wanted}
        found.update(search_index.matching(self._db, required, most, sessions))
        return sorted(found - self._gone, reverse=True)[:most]

    def fetch(self, rowids: Sequence[int]) -> list[Passage]:
        own = [self._passages[each] for each in rowids if each in self._passages]
        shown = {session for session in {each.session for each in own} if session_list.find(self._db, session)}
        indexed = search_index.fetch(self._db, [each for each in rowids if each not in self._passages])
        return [each for each in own if each.session in shown] + indexed

    def was_given_up(self, session: str, thought: int) -> bool:
        """Its dead end may have been lifted since."""
        return (session, thought) in self._given_up or search_index.is_dead_end(self._db, session, thought)

    def _holding_any(self, words: Sequence[str]) -> set[int]:
        return set().union(*filter(None, map(self._holding.get, words)))

    def _add(self, passage: Passage) -> list[str]:
        self._passages[passage.rowid] = passage
        words = passage.words.split()
        new_words = [word for word in words if word not in self._holding and not word.startswith(TAG)]
        for word in words:
            self._holding.setdefault(word, []).append(passage.rowid)
        return new_words
