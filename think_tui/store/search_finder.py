"""A person's search: thoughts and findings together, narrowed, counted and in an order that pages can rely on."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from think_tui.store import events, search_catch_up, search_index
from think_tui.store.repository import SessionRepository
from think_tui.store.search import DEFAULT_THRESHOLD
from think_tui.store.search_hits import Hits
from think_tui.store.search_query import Query
from think_tui.store.search_rows import Rows
from think_tui.store.search_scope import Scope
from think_tui.store.search_words import Asked, Spellings, likeness_to, score_of

# With this many hits, no looser ones are added.
_ENOUGH = 20
# So many of a tier's newest hits are put in order of merit. The rest stay newest first.
_RANKED = 60
_PASSAGES_AT_ONCE = 200
_MOST_PATHS = 4
_PATH = re.compile(r"/[^/]|\w\.[^\W\d]\w*$|^\.\w")
_LINE_NUMBER = re.compile(r"(?::\d+){1,2}$")


class _Tier(NamedTuple):
    keys: list[int]
    is_near: bool = False
    is_ranked: bool = True


class Finder:
    """It has a connection of its own, so that its reading pushes no session on screen out of memory."""

    def __init__(self, home: Path, clients: Sequence[str] = (), patience: float | None = None) -> None:
        self._repository = SessionRepository(home)
        self.db = self._repository.db
        self.db.patience = patience
        self._scope = Scope(self._repository, clients)
        self._rows = Rows(self.db)
        self._generation = self.db.generation
        self._scope_read_at: int | None = None

    def close(self) -> None:
        self._repository.close()

    def catch_up(self) -> Iterator[None]:
        """Index what the log holds by now, in steps of a few milliseconds. Until then a search may miss rows."""
        self.db.check_format()
        head = events.head(self.db)
        while search_index.reached(self.db) < head:
            search_index.advance(self.db, _PASSAGES_AT_ONCE)
            yield
        yield from search_catch_up.steps(self._repository)

    def get_ready(self) -> Iterator[None]:
        """Read ahead, in short steps, what a search would otherwise read when it needs it."""
        yield from self._rows.read_words()
        yield from self._rows.date_ahead()

    def search(self, query: Query) -> Hits:
        self._refresh()
        rows, origins, sessions = self._rows, self._scope.origins, self._scope.sessions(query)
        text, paths, projects = self._read_paths(query.text)
        if projects and not query.projects:
            sessions = {each for each in sessions if (at := origins[each].place) and at.project in projects}
        hits, asked = Hits(self.db, rows, origins, query), Asked.of(text)
        hits.terms, hits.common = ([{word: 1.0} for word in each] for each in (asked.telling, asked.common))
        if asked.telling:
            tiers = self._tiers(hits, asked, paths, sessions)
        elif query.is_narrowed and not query.text:
            tiers = iter([_Tier(self._narrowed(rows.holding([], query.kinds), query, sessions), is_ranked=False)])
        else:
            return hits
        for keys, is_near, is_ranked in tiers:
            if hits.keys and keys:
                taken = set(hits.keys)
                keys = [each for each in keys if each not in taken]
            # Sorted twice, so that rows of the same moment also keep one order.
            keys.sort(key=abs, reverse=True)
            keys.sort(key=rows.at.__getitem__, reverse=True)
            if is_ranked and keys:
                keys[:_RANKED] = self._ranked(keys[:_RANKED], asked.phrase, hits.terms, hits.common)
            hits.keys += keys
            hits.near += len(keys) * is_near
        return hits

    def _refresh(self) -> None:
        head = events.head(self.db)
        if self._generation != self.db.generation:
            self._generation, self._rows, self._scope_read_at = self.db.generation, Rows(self.db), None
        if head != self._scope_read_at:
            self._scope.read()
            self._scope_read_at = head

    def _read_paths(self, text: str) -> tuple[str, list[str], set[str]]:
        """The text with each path as it is from its worktree, those paths, and the projects that they lie in."""
        words, paths, projects = [], [], set()
        for word in text.split():
            bare = _LINE_NUMBER.sub("", word.strip("\"'`(),?"))
            if _PATH.search(bare.replace("\\", "/")):
                word, project = self._scope.inside(bare)
                paths.append(word.replace("\\", "/").lstrip("/").lower())
                projects.update([project] if project else [])
            words.append(word)
        return " ".join(words), paths[:_MOST_PATHS], projects

    def _tiers(self, hits: Hits, asked: Asked, paths: list[str], sessions: set[str]) -> Iterator[_Tier]:
        """Ever looser hits. How loose depends on the whole store, so that a filter does not let in worse ones."""
        rows, query = self._rows, hits.query
        narrowed = partial(self._narrowed, query=query, sessions=sessions)

        def holding(groups: Sequence[Sequence[str]]) -> tuple[list[int], list[int]]:
            every = rows.holding(groups)
            return every, narrowed(rows.holding(groups, query.kinds) if query.kinds and every else every)

        exact = [[word] for word in asked.telling]
        every, kept = holding(exact)
        if paths and any(touching := rows.touching(every, paths, is_whole=True)):
            yield from _of_paths(touching, kept, is_near=False)
            return
        if paths and not every:
            hits.terms = self._spellings(asked)
            for groups, meant in self._guesses(asked, hits.terms, paths):
                named, named_kept = holding(groups)
                if any(touching := rows.touching(named, meant, is_whole=False)):
                    yield from _of_paths(touching, named_kept, is_near=True)
                    return
        common = [[word] for word in asked.common]
        if common and kept:
            yield _Tier(holding(exact + common)[1])
        yield _Tier(kept)
        if len(every) >= _ENOUGH and kept:
            return
        hits.terms = self._spellings(asked)
        widened = [list(term) for term in hits.terms]
        as_typed = [group[:1] if rows.speller.knows(group[0]) else group for group in widened]
        for tighter, groups in ((exact, as_typed), (as_typed, widened)):
            if groups != tighter and (len(every) < _ENOUGH or not kept):
                every, kept = holding(groups)
                if common and kept:
                    yield _Tier(holding(groups + common)[1], is_near=True)
                yield _Tier(kept, is_near=True)
        if not every and (spare := math.floor(len(widened) * DEFAULT_THRESHOLD + 1e-9)):
            yield _Tier(narrowed(self._with_most_of(as_typed, spare, query.kinds)), is_near=True)

    def _spellings(self, asked: Asked) -> list[Spellings]:
        for _ in self._rows.read_words():
            pass
        return [self._rows.speller.spellings(word) for word in asked.telling]

    def _guesses(
        self, asked: Asked, terms: list[Spellings], paths: list[str]
    ) -> Iterator[tuple[list[list[str]], list[str]]]:
        """The words and paths that were meant, if the last word is typed only in part, or if there is a typo."""
        if len(asked.telling) > 1:
            yield [[word] for word in asked.telling[:-1]], paths
        best = (next(filter(self._rows.speller.knows, term), next(iter(term))) for term in terms)
        mended = dict(zip(asked.telling, best, strict=True))
        meant = [re.sub(r"[^\W_]+", lambda word: mended.get(word[0], word[0]), path) for path in paths]
        yield [[word] for word in mended.values()], meant

    def _with_most_of(self, groups: list[list[str]], spare: int, kinds: Collection[str]) -> list[int]:
        """The keys that lack the fewest groups, if that is no more than `spare`."""
        votes: Counter[int] = Counter()
        for group in groups:
            votes.update(self._rows.holding([group], kinds))
        least = max(len(groups) - spare, max(votes.values(), default=0))
        return [key for key, count in votes.items() if count >= least]

    def _narrowed(self, keys: list[int], query: Query, sessions: set[str]) -> list[int]:
        self._rows.date(keys)
        session_of, at = self._rows.session.get, self._rows.at
        kept = [each for each in keys if session_of(each) in sessions]
        return [each for each in kept if query.since <= at[each] < query.until] if query.is_dated else kept

    def _ranked(self, keys: list[int], phrase: str, terms: list[Spellings], common: list[Spellings]) -> list[int]:
        words = self._rows.words_of(keys)

        def merit(key: int) -> tuple[float, float]:
            return score_of(words.get(key, ""), terms, common), likeness_to(phrase, words.get(key, ""))

        return sorted(keys, key=merit, reverse=True)


def _of_paths(touching: Sequence[list[int]], kept: list[int], is_near: bool) -> Iterator[_Tier]:
    wanted = set(kept)
    return (_Tier([each for each in keys if each in wanted], is_near, is_ranked=False) for keys in touching)
