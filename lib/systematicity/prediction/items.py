"""Test items: after a `prefix`, some words are `right` and others `wrong`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..prefixes import END, Predictor, Prefixes, Sentence, Word, as_corpus, batches, word_ids
from .ask import ask, check_reads, checked

CHANCE = 0.5
BLOCK = 400_000  # probabilities at a time; larger blocks are slower


def blocks_after(
    model: Any, prefixes: Iterable[Sentence], vocabulary: Sequence[Word]
) -> Iterator[tuple[list[Sentence], np.ndarray]]:
    """The distinct prefixes, a block at a time, with the model's checked distribution after each.

    A predictor with a method `after` is asked for these alone, and spared their shorter prefixes.
    """
    if isinstance(model, Predictor) and hasattr(model, "after"):
        ordered = sorted(prefixes, key=len)
        size = max(1, BLOCK // len(vocabulary))
        for start in range(0, len(ordered), size):
            block = ordered[start : start + size]
            yield block, checked((model.after(block), model.vocabulary), block, vocabulary)[0]
        return
    for batch in batches(((*prefix, END) for prefix in prefixes), len(vocabulary)):
        wanted: Any = [sentence[:-1] for sentence in batch.sentences]
        if isinstance(model, Predictor) or hasattr(model, "predict_sentences"):
            last = batch.tokens[np.cumsum([*map(len, batch.sentences)]) - 1]
            yield wanted, ask(model, batch, vocabulary)[0][last]
        else:  # a model that answers one prefix at a time is spared the shorter ones too
            yield wanted, ask(model, wanted, vocabulary)[0]


class Items:
    """A table of items, whose `prefix`, `right` and `wrong` are lists of words, ready to score.

    `asked` has the numbers of each prefix's items. `right` and `wrong` are matrices with a row for
    each item and a column for each word.
    """

    def __init__(self, table: pd.DataFrame, vocabulary: Sequence[Word]) -> None:
        self.vocabulary = vocabulary
        self.asked: dict[Sentence, list[int]] = {}
        for i, prefix in enumerate(table.prefix.tolist()):
            self.asked.setdefault(tuple(prefix), []).append(i)
        self.right = self._matrix(table.right.tolist())
        self.wrong = self._matrix(table.wrong.tolist())

    def _matrix(self, words: list[Sentence]) -> csr_array:
        ids = word_ids(chain.from_iterable(words), self.vocabulary)
        starts = np.cumsum([0, *map(len, words)])
        return csr_array((np.ones(len(ids)), ids, starts), (len(words), len(self.vocabulary)))

    def _weights(self, model: Any, weigh: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """What `weigh` gives to each item's right words, to its wrong ones, and to all words."""
        found = np.zeros((3, self.right.shape[0]))
        for prefixes, rows in blocks_after(model, self.asked, self.vocabulary):
            items = [i for prefix in prefixes for i in self.asked[prefix]]
            weights = weigh(rows).repeat([len(self.asked[prefix]) for prefix in prefixes], axis=0)
            parts = (
                self.right[items].multiply(weights),
                self.wrong[items].multiply(weights),
                weights,
            )
            found[:, items] = [part.sum(axis=1) for part in parts]
        return found

    def shares(self, model: Any) -> np.ndarray:
        """For each item, the probability on its right words, as a share of that on right and wrong.

        A model that expects none of them has not chosen, and scores chance.
        """
        check_reads(model)
        right, wrong, _ = self._weights(model, np.asarray)
        return np.divide(right, right + wrong, np.full(len(right), CHANCE), where=right + wrong > 0)

    def first_choices(self, model: Any) -> np.ndarray:
        """For each item, the shares of the most probable words that are right, wrong or neither."""
        right, wrong, ties = self._weights(model, lambda rows: rows == rows.max(1, keepdims=True))
        return np.transpose([right, wrong, ties - right - wrong] / ties)


class LastNoun(Predictor):
    """A baseline that knows no roles: it counts some words, given the last noun before them.

    Each key of `votes` counts for the words that it lists. Counts start at 1, and no other word
    gets any probability.
    """

    def __init__(
        self,
        sentences: Iterable[Iterable[Word]],
        nouns: Iterable[Word],
        votes: Mapping[Word, Sequence[Word]],
        vocabulary: Sequence[Word],
    ) -> None:
        self.vocabulary = tuple(vocabulary)
        place = {word: i for i, word in enumerate(vocabulary)}
        ids = {word: [place[voted] for voted in words] for word, words in votes.items()}
        start = np.isin(range(len(vocabulary)), np.concatenate([*ids.values()]))
        self.counts = {noun: start.astype(float) for noun in (END, *nouns)}
        for sentence, times in Counter(as_corpus(sentences)).items():
            for i, word in enumerate(sentence):
                if word in ids:
                    self.counts[self.noun(sentence[:i])][ids[word]] += times

    def noun(self, words: Sentence) -> Word:
        """The noun that the word after these is counted for, or `[end]` if there is none."""
        return next(filter(self.counts.__contains__, reversed(words)), END)

    def distributions(self, prefixes: Prefixes) -> np.ndarray:
        rows = np.array([self.counts[self.noun(prefixes[i])] for i in range(len(prefixes))])
        return rows / rows.sum(axis=1, keepdims=True)
