"""The compiled chart parser behind `GrammarPredictor`.

An item is a dot (a place in a rule), the column where the rule began, and the probability of
the words since then. Each word's probability is divided out as it is read, so that long
prefixes do not underflow. Items that have read no word yet are not stored: `expected[j, X]`
holds the mean number of X that begin at column j.
"""

from typing import NamedTuple

import numpy as np

from .._kernels import compiled


class Sparse(NamedTuple):
    """A matrix in compressed sparse rows."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray


class Tables(NamedTuple):
    awaited: np.ndarray  # by dot: the next symbol, or -1 at a rule's end
    owner: np.ndarray  # by dot: the rule's left side, or -1 for the root
    empty: np.ndarray  # by symbol: the probability of deriving nothing
    corner_chains: Sparse  # [X, Y]: an X begins with a Y, through any number of rules
    first_words: Sparse  # [X, w]: a rule of X begins with the word w
    unit_chains: Sparse  # [Y, X]: an X is just a Y, through any number of rules
    word_units: Sparse  # [w, X]: a rule of X is just the word w
    openings: Sparse  # [symbol, dot]: a rule begins with the symbol and goes on at the dot


@compiled
def _add_row(target: np.ndarray, table: Sparse, row: int, weight: float) -> None:
    for i in range(table.starts[row], table.starts[row + 1]):
        target[table.columns[i]] += weight * table.values[i]


@compiled
def _advance(t: Tables, column: dict, dot: int, origin: int, weight: float) -> float:
    """Store an item and those that skip empty symbols; return the weight that finishes."""
    while weight > 0 and t.awaited[dot] >= 0:
        key = origin * len(t.awaited) + dot
        column[key] = column.setdefault(key, 0.0) + weight
        weight *= t.empty[t.awaited[dot]]
        dot += 1
    return weight


@compiled
def _read(
    t: Tables,
    items: list,
    starts: np.ndarray,
    expected: np.ndarray,
    finished: np.ndarray,
    column: dict,
    depth: int,
    word: int,
    scale: float,
) -> None:
    """Scan a word, and complete every constituent that it ends, shortest first."""
    n = expected.shape[1]
    inside = np.zeros(n)
    pending = np.zeros(depth, np.bool_)
    pending[depth - 1] = True
    _add_row(finished[depth - 1], t.word_units, word, scale)
    for origin in range(depth - 1, -1, -1):
        if not pending[origin]:
            continue
        inside[:] = 0
        for symbol in range(n):
            if finished[origin, symbol] > 0:
                _add_row(inside, t.unit_chains, symbol, finished[origin, symbol])
                finished[origin, symbol] = 0
        scanned = scale if origin == depth - 1 else 0.0
        for i in range(starts[origin], starts[origin + 1]):
            dot, began, weight = items[i]
            symbol = t.awaited[dot]
            weight *= inside[symbol] if symbol < n else scanned * (symbol == n + word)
            weight = _advance(t, column, dot + 1, began, weight)
            if weight > 0 and t.owner[dot] >= 0:
                finished[began, t.owner[dot]] += weight
                pending[began] = True
        for slot in range(n + 1):
            symbol, weight = (slot, inside[slot]) if slot < n else (n + word, scanned)
            if weight > 0:
                for i in range(t.openings.starts[symbol], t.openings.starts[symbol + 1]):
                    dot = t.openings.columns[i]
                    if expected[origin, t.owner[dot]] > 0:
                        # If this finishes the rule it is a unit chain, and already counted.
                        _advance(t, column, dot, origin, weight * t.openings.values[i])


@compiled
def parse(t: Tables, depths: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Next-word probabilities for prefixes in depth-first order; the chart is their stack."""
    n = len(t.corner_chains.starts) - 1
    rows = np.zeros((len(depths), len(t.empty) - n))
    size = depths.max() + 1
    expected, finished, wanted = np.zeros((size, n)), np.zeros((size, n)), np.zeros(n)
    starts, path = np.zeros(size + 1, np.int64), np.zeros(size, np.int64)
    items = [(0, 0, 1.0)]
    column = {0: 1.0}
    for node in range(len(depths)):
        depth = depths[node]
        row = rows[node]
        path[depth] = node
        column.clear()
        if depth == 0:
            _advance(t, column, 0, 0, 1.0)
        elif rows[path[depth - 1], words[node]] > 1e-290:
            scale = 1 / rows[path[depth - 1], words[node]]
            _read(t, items, starts, expected, finished, column, depth, words[node], scale)
        del items[starts[depth] :]
        for key, weight in column.items():
            began, dot = divmod(key, len(t.awaited))
            items.append((dot, began, weight))
            forward = weight * (expected[began, t.owner[dot]] if t.owner[dot] >= 0 else 1.0)
            if t.awaited[dot] < n:
                wanted[t.awaited[dot]] += forward
            else:
                row[t.awaited[dot] - n] += forward
        starts[depth + 1] = len(items)
        expected[depth] = 0
        for symbol in range(n):
            if wanted[symbol] > 0:
                _add_row(expected[depth], t.corner_chains, symbol, wanted[symbol])
                wanted[symbol] = 0
        for symbol in range(n):
            if expected[depth, symbol] > 0:
                _add_row(row, t.first_words, symbol, expected[depth, symbol])
    return rows
