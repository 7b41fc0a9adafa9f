"""Exact next-word probabilities of a PCFG, by Stolcke's probabilistic Earley parser.

This file sums, once per grammar, the three kinds of endless chain that would stall a parser:
empty derivations, left recursion and unit rules. `earley.py` does the parsing.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from nltk import PCFG
from scipy import sparse
from scipy.sparse.linalg import splu, spsolve

from ..prefixes import END, Predictor, Prefixes, Sentence, Word, batches, word_ids
from .check import Rules, derivable, matrix
from .earley import Sparse, Tables, parse

Rule = tuple[int, tuple[int, ...], float]


class GrammarPredictor(Predictor):
    """The true next-word distribution of a grammar.

    `P(w | prefix)` is the probability of all sentences that start with `prefix + [w]`, divided
    by that of all sentences that start with `prefix`. Nothing is sampled or cut off.

    >>> from systematicity import GrammarPredictor, parse_grammar
    >>> grammar = parse_grammar("NP -> NP 'too' [0.25] | 'owls' [0.75]")
    >>> GrammarPredictor(grammar).next_word(["owls"]).round(9).to_dict()
    {'too': 0.25, 'owls': 0.0, '[end]': 0.75}
    """

    def __init__(self, grammar: PCFG) -> None:
        rules = Rules.of(grammar)
        self.vocabulary = rules.vocabulary
        self._tables = _tables(rules)

    def distributions(self, prefixes: Prefixes) -> np.ndarray:
        rows = self.distributions_or_zeros(prefixes)
        impossible = np.flatnonzero(~rows.any(axis=1))
        if len(impossible):
            *before, word = prefixes[impossible[0]]
            raise ValueError(
                f"impossible prefix: the grammar does not allow {word!r} "
                + (f"after {' '.join(before[-12:])!r}" if before else "as the first word")
            )
        return rows

    def distributions_or_zeros(self, prefixes: Prefixes) -> np.ndarray:
        """As `distributions`, with a row of zeros for a prefix that the grammar cannot make."""
        return parse(self._tables, prefixes.depth, word_ids(prefixes.words, self.vocabulary))

    def chances(self, sentences: Iterable[Sentence]) -> dict[Sentence, np.ndarray]:
        """For each sentence, each word's probability there: 0 once it has left the grammar."""
        found = dict[Sentence, np.ndarray]()
        for batch in batches(sentences, len(self.vocabulary)):
            following = word_ids(chain.from_iterable(batch.sentences), self.vocabulary)
            each = self.distributions_or_zeros(batch)[batch.tokens, following]
            found.update(
                zip(batch.sentences, np.split(each, np.flatnonzero(batch.tokens == 0)[1:]))
            )
        return found

    def allows(self, prefixes: Sequence[Sentence], words: Sequence[Word]) -> np.ndarray:
        """Whether each word may follow each prefix. Any of them may lie outside the grammar."""
        known = set(self.vocabulary[:-1])
        found = dict[Sentence, np.ndarray]()
        present = [word in known or word == END for word in words]
        columns = word_ids((w if p else END for w, p in zip(words, present)), self.vocabulary)
        for batch in batches(((*p, END) for p in prefixes if known.issuperset(p)), len(known)):
            last = batch.tokens[np.cumsum([*map(len, batch.sentences)]) - 1]
            rows = self.distributions_or_zeros(batch)[np.ix_(last, columns)]
            found |= dict(zip(batch.sentences, (rows > 0) & np.array(present, bool)))
        nothing = np.zeros(len(words), bool)
        return np.array([found.get((*prefix, END), nothing) for prefix in prefixes])


def _empty_probabilities(rules: list[Rule], symbols: int) -> np.ndarray:
    """P(symbol derives no words): the least fixed point of the rules, by Newton's method."""
    empty = np.zeros(symbols)
    nullable = derivable([(lhs, rhs) for lhs, rhs, _ in rules])
    rules = [rule for rule in rules if nullable.issuperset(rule[1])]
    for _ in range(100 if rules else 0):
        value = np.zeros(symbols)
        slopes = []
        for lhs, rhs, p in rules:
            before, after = _products(empty[list(rhs)])
            value[lhs] += p * before[-1]
            slopes += [(lhs, s, p * before[i] * after[i + 1]) for i, s in enumerate(rhs)]
        jacobian = sparse.eye_array(symbols) - matrix(slopes, symbols, symbols)
        step = spsolve(sparse.csc_array(jacobian), value - empty)
        empty[list(nullable)] += step[list(nullable)]
        if np.all(np.abs(step) <= 1e-14 * empty):
            break
    return empty


def _products(factors: np.ndarray) -> tuple[list[float], list[float]]:
    """The products of `factors[:i]` and of `factors[i:]`, for each i."""
    before, after = [1.0], [1.0]
    for first, last in zip(factors.tolist(), factors[::-1].tolist()):
        before.append(before[-1] * first)
        after.append(after[-1] * last)
    return before, after[::-1]


def _closure(step: sparse.csr_array) -> sparse.csr_array:
    """I + step + step^2 + ..., with exact zeros where no chain exists."""
    n = step.shape[0]
    # Pivoting on the diagonal alone never subtracts off it, so rounding cannot invent a chain.
    factors = splu(
        sparse.csc_array(sparse.eye_array(n) - step),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    blocks = [np.eye(n, min(256, n - first), -first) for first in range(0, n, 256)]
    return sparse.hstack([sparse.csr_array(factors.solve(block)) for block in blocks], "csr")


def _rows(table: sparse.sparray) -> Sparse:
    table = sparse.csr_array(table)
    return Sparse(table.indptr.astype(np.int64), table.indices.astype(np.int64), table.data)


def _tables(checked: Rules) -> Tables:
    n = len(checked.nonterminals)
    symbols = len(checked.nonterminals) + len(checked.vocabulary)
    rules = list(checked)
    empty = _empty_probabilities(rules, symbols)
    corners, units, openings = [], [], []
    # The first three dots belong to the root rule, start [end]; -1 marks a finished rule.
    awaited = [0, symbols - 1 if checked.end_is_implied else -1, -1]
    owner = [-1, -1, -1]
    for lhs, rhs, p in rules:
        before, after = _products(empty[list(rhs)])
        for i, symbol in enumerate(rhs):
            if not before[i]:
                break
            corners.append((lhs, symbol, p * before[i]))
            if after[i + 1]:
                units.append((symbol, lhs, p * before[i] * after[i + 1]))
            if i + 1 < len(rhs):
                openings.append((symbol, len(awaited) + i + 1, p * before[i]))
        awaited += [*rhs, -1]
        owner += [lhs] * (len(rhs) + 1)
    corner = matrix(corners, n, symbols)
    unit = matrix(units, symbols, n)
    return Tables(
        awaited=np.array(awaited),
        owner=np.array(owner),
        empty=empty,
        corner_chains=_rows(_closure(corner[:, :n])),
        first_words=_rows(corner[:, n:]),
        unit_chains=_rows(_closure(unit[:n])),
        word_units=_rows(unit[n:]),
        openings=_rows(matrix(openings, symbols, len(awaited))),
    )
