"""A person's search: every kind of row, narrowed, counted and in an order that pages can rely on."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from think_tui.search.blending import LEAST_SIMILAR, blended, worth_adding
from think_tui.search.hits import Hits
from think_tui.search.index import Groups, Index
from think_tui.search.meaning.index import MeaningIndex, Wanted
from think_tui.search.query import ALL_KINDS, SearchQuery
from think_tui.search.recall import DEFAULT_THRESHOLD
from think_tui.search.scope import SearchScope
from think_tui.search.speller import QueryWords, Spellings, likeness_to, score_of
from think_tui.session.step_rows import kind_tag
from think_tui.store import events, step_rebuild, steps
from think_tui.store.repository import SessionRepository

# With this many hits, no looser ones are added.
_ENOUGH = 20
# This many of a tier's newest hits are ranked by score. The rest stay newest first.
_RANKED = 60
_MOST_PATHS = 4
_PATH = re.compile(r"/[^/]|\w\.[^\W\d]\w*$|^\.\w")
_LINE_NUMBER = re.compile(r"(?::\d+){1,2}$")


class _Tier(NamedTuple):
    """Hits that match equally well, newest first."""

    keys: list[int]
    is_near: bool = False
    is_ranked: bool = True


class Finder:
    """Searches for a person. Its connection is its own, so that it pushes no session on screen out of memory."""

    def __init__(self, home: Path, clients: Sequence[str] = (), patience: float | None = None) -> None:
        self.repository = SessionRepository(home)
        self.db = self.repository.db
        self.db.patience = patience
        # With this, a search also finds what means the same.
        self.meaning: MeaningIndex | None = None
        self._scope = SearchScope(self.repository, clients)
        self._index = Index(self.db)
        self._scope_read_at: tuple[int, int] | None = None

    def close(self) -> None:
        self.repository.close()

    def catch_up(self) -> Iterator[None]:
        """Rebuild the rows that are due, as after an upgrade, in short steps. Until then a search may miss some."""
        self.db.check_format()
        yield from step_rebuild.rebuild(self.repository, step_rebuild.sessions_due(self.db))

    def load_speller(self) -> Iterator[None]:
        """Read the speller's words in short steps, so that the first typo does not wait for them."""
        return self._index.read_words()

    def search(self, query: SearchQuery) -> Hits:
        """Return the query's hits, best first. Each page is a new search, so new rows shift the later pages."""
        if (now := (self.db.generation, events.head(self.db))) != self._scope_read_at:
            self._scope.read()
            self._scope_read_at = now
        labels, sessions = self._scope.labels, self._scope.sessions(query)
        text, paths, projects = self._read_paths(query.text)
        if projects and not query.projects:
            sessions = {each for each in sessions if (at := labels[each].place) and at.project in projects}
        hits, asked = Hits(self.db, labels, query), QueryWords.of(text)
        hits.terms, hits.common = ([{word: 1.0} for word in each] for each in (asked.main, asked.common))
        if asked.main:
            tiers = self._tiers(hits, asked, paths, sessions)
        elif query.is_narrowed and not query.text:
            every = self._holding([], query.kinds or ALL_KINDS)
            tiers = iter([_Tier(self._narrowed(every, query, sessions), is_ranked=False)])
        else:
            return hits
        for keys, is_near, is_ranked in tiers:
            if hits.keys and keys:
                taken = set(hits.keys)
                keys = [each for each in keys if each not in taken]
            if is_ranked and keys:
                keys[:_RANKED] = self._ranked(keys[:_RANKED], asked.phrase, hits.terms, hits.common)
            hits.keys += keys
            hits.near += len(keys) * is_near
        return hits

    def _holding(self, groups: Groups, kinds: Collection[str] = ()) -> list[int]:
        return self._index.holding([*groups, [kind_tag(each) for each in kinds]] if kinds else groups)

    def _read_paths(self, text: str) -> tuple[str, list[str], set[str]]:
        """Return the text with each path as it is from its worktree, those paths, and the projects that they lie in."""
        words, paths, projects = [], [], set()
        for word in text.split():
            bare = _LINE_NUMBER.sub("", word.strip("\"'`(),?"))
            if _PATH.search(bare.replace("\\", "/")):
                word, project = self._scope.from_worktree(bare)
                paths.append(word.replace("\\", "/").lstrip("/").lower())
                projects.update([project] if project else [])
            words.append(word)
        return " ".join(words), paths[:_MOST_PATHS], projects

    def _tiers(self, hits: Hits, asked: QueryWords, paths: list[str], sessions: set[str]) -> Iterator[_Tier]:
        """Yield ever looser hits. How loose depends on the whole store, so that a filter does not let in worse ones."""
        index, query = self._index, hits.query
        narrowed = partial(self._narrowed, query=query, sessions=sessions)

        def holding(groups: Groups) -> tuple[list[int], list[int]]:
            every = self._holding(groups)
            return every, narrowed(self._holding(groups, query.kinds) if query.kinds and every else every)

        exact = [[word] for word in asked.main]
        every, kept = holding(exact)
        if paths and any(touching := index.touching(every, paths, is_whole=True)):
            yield from _of_paths(touching, kept, is_near=False)
            return
        if paths and not every:
            hits.terms = self._spellings(asked)
            for groups, meant in self._guesses(asked, hits.terms, paths):
                named, named_kept = holding(groups)
                if any(touching := index.touching(named, meant, is_whole=False)):
                    yield from _of_paths(touching, named_kept, is_near=True)
                    return
        common = [[word] for word in asked.common]
        if common and kept:
            yield _Tier(holding(exact + common)[1])
        yield _Tier(kept)
        if len(every) >= _ENOUGH and kept:
            yield self._blended(hits, asked.phrase, [], sessions)
            return
        hits.terms = self._spellings(asked)
        widened = [list(term) for term in hits.terms]
        as_typed = [group[:1] if index.speller.knows(group[0]) else group for group in widened]
        for tighter, groups in ((exact, as_typed), (as_typed, widened)):
            if groups != tighter and (len(every) < _ENOUGH or not kept):
                every, kept = holding(groups)
                if common and kept:
                    yield _Tier(holding(groups + common)[1], is_near=True)
                yield _Tier(kept, is_near=True)
        spare = 0 if every else math.floor(len(widened) * DEFAULT_THRESHOLD + 1e-9)
        partial_hits = narrowed(self._with_most_of(as_typed, spare, query.kinds)) if spare else []
        yield self._blended(hits, asked.phrase, partial_hits, sessions)

    def _blended(self, hits: Hits, phrase: str, partial_hits: list[int], sessions: set[str]) -> _Tier:
        """Return the last tier: the rows that have only some of the words, and those that mean the same."""
        query = hits.query
        wanted = Wanted(sessions, query.kinds or ALL_KINDS, LEAST_SIMILAR, query.since, query.until)
        nearest = self.meaning.nearest(self.db, query.text, wanted, _ENOUGH) if self.meaning else {}
        if not (similar := worth_adding(nearest, bool(hits.keys))):
            return _Tier(partial_hits, is_near=True)
        taken = {*hits.keys, *partial_hits}
        hits.similar = {key: each for key, each in similar.items() if key not in taken}
        by_words = self._ranked(partial_hits[:_RANKED], phrase, hits.terms, hits.common)
        order = dict.fromkeys([*blended(by_words, similar), *partial_hits[_RANKED:]])
        return _Tier(list(order), is_near=True, is_ranked=False)

    def _spellings(self, asked: QueryWords) -> list[Spellings]:
        for _ in self._index.read_words():
            pass
        return [self._index.speller.spellings(word) for word in asked.main]

    def _guesses(
        self, asked: QueryWords, terms: list[Spellings], paths: list[str]
    ) -> Iterator[tuple[list[list[str]], list[str]]]:
        """Yield the words and paths that were meant, if the last word is typed only in part, or if there is a typo."""
        if len(asked.main) > 1:
            yield [[word] for word in asked.main[:-1]], paths
        best = (next(filter(self._index.speller.knows, term), next(iter(term))) for term in terms)
        mended = dict(zip(asked.main, best, strict=True))
        meant = [re.sub(r"[^\W_]+", lambda word: mended.get(word[0], word[0]), path) for path in paths]
        yield [[word] for word in mended.values()], meant

    def _with_most_of(self, groups: list[list[str]], spare: int, kinds: Collection[str]) -> list[int]:
        """Return the rows that lack the fewest groups, if they lack no more than `spare`."""
        votes: Counter[int] = Counter()
        for group in groups:
            votes.update(self._holding([group], kinds))
        least = max(len(groups) - spare, max(votes.values(), default=0))
        return [key for key, count in votes.items() if count >= least]

    def _narrowed(self, keys: list[int], query: SearchQuery, sessions: set[str]) -> list[int]:
        return self._index.by_time(keys, sessions, query.since, query.until) if keys else []

    def _ranked(self, keys: list[int], phrase: str, terms: list[Spellings], common: list[Spellings]) -> list[int]:
        words = {each.id: each.words for each in steps.fetch(self.db, keys)}

        def merit(key: int) -> tuple[float, float]:
            return score_of(words.get(key, ""), terms, common), likeness_to(phrase, words.get(key, ""))

        return sorted(keys, key=merit, reverse=True)


def _of_paths(touching: Sequence[list[int]], kept: list[int], is_near: bool) -> Iterator[_Tier]:
    for keys in map(set, touching):
        yield _Tier([each for each in kept if each in keys], is_near, is_ranked=False)
