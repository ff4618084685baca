"""The stored vectors in memory, a byte to a number, and which lie nearest to a query."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from think_tui.store.vectors import StoredVectors

# A block of this many, as floats, still fits in the processor's cache.
_BLOCK = 1024
_RERANKED = 160
_NEIGHBOURS = 10
_CROWD_WEIGHT = 1 / 3


class _Block(NamedTuple):
    """For each vector: the id of its stored row, a code for its session, its numbers, and 1 over their length."""

    ids: NDArray[np.int64]
    sessions: NDArray[np.int32]
    numbers: NDArray[np.int8]
    scales: NDArray[np.float32]


def packed(vectors: NDArray[np.float32]) -> bytes:
    """Return the vectors as they are stored. Only a vector's direction counts, so each fills the range of a byte."""
    scaled: NDArray[np.float32] = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True)))
    return scaled.astype(np.int8).tobytes()


class Matrix:
    """One thread may add to it while others search."""

    def __init__(self, size: int) -> None:
        self.last_id = 0
        self._size = size
        self._blocks: list[_Block] = []
        self._codes: dict[str, int] = {}

    def add(self, rows: Sequence[StoredVectors]) -> None:
        counts = [len(each.vectors) // self._size for each in rows]
        codes = [self._codes.setdefault(each.session, len(self._codes)) for each in rows]
        numbers = np.frombuffer(b"".join(each.vectors for each in rows), np.int8).reshape(-1, self._size)
        ids, sessions = np.repeat([each.id for each in rows], counts), np.repeat(np.array(codes, np.int32), counts)
        new = _Block(ids, sessions, numbers, 1 / np.linalg.norm(numbers.astype(np.float32), axis=1))
        joined = _Block._make(map(np.concatenate, zip(*self._blocks[-1:], new, strict=True)))
        parts = [_Block._make(each[at : at + _BLOCK] for each in joined) for at in range(0, len(joined.ids), _BLOCK)]
        self._blocks, self.last_id = [*self._blocks[:-1], *parts], rows[-1].id

    def nearest(
        self, query: NDArray[np.float32], sessions: Collection[str] | None, least: float
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Return the ids of those sessions' vectors that are at least that similar, and how similar, best first."""
        if not (blocks := self._blocks):
            return np.empty(0, np.int64), np.empty(0, np.float32)
        # Not `@`, whose threads would spin beside the agent.
        similar = np.concatenate(
            [np.einsum("ij,j", each.numbers.astype(np.float32), query) * each.scales for each in blocks]
        )
        is_kept = similar >= least
        if sessions is not None:
            wanted = [self._codes[each] for each in sessions if each in self._codes]
            is_kept &= np.isin(np.concatenate([each.sessions for each in blocks]), wanted)
        places = np.flatnonzero(is_kept)
        places = places[np.argsort(-similar[places], kind="stable")]
        if len(best := places[:_RERANKED]):
            merits = similar[best] - _CROWD_WEIGHT * _crowding(blocks, best)
            places[:_RERANKED] = best[np.argsort(-merits, kind="stable")]
        return np.concatenate([each.ids for each in blocks])[places], similar[places]


def _crowding(blocks: list[_Block], places: NDArray[np.int64]) -> NDArray[np.float32]:
    """Return how like its nearest neighbours among them each of those vectors is.

    Stock phrases such as "Let me run the tests" lie near any query and near each other, and would fill the top places.
    """
    found = (divmod(each, _BLOCK) for each in places.tolist())
    vectors = np.stack([blocks[block].numbers[at] * blocks[block].scales[at] for block, at in found])
    alike = np.einsum("ij,kj", vectors, vectors)
    np.fill_diagonal(alike, 0)
    crowding: NDArray[np.float32] = np.sort(alike, axis=1)[:, -_NEIGHBOURS:].sum(axis=1) / _NEIGHBOURS
    return crowding
