"""Sentences, the tree of their prefixes, and the base of every next-word predictor."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from .inputs import MAX_SENTENCE_LENGTH, check_count

END = "[end]"
CELLS = 4_000_000  # in a batch's table of prefixes by words: 32 MB, and a model may need several
Word = str
Sentence = tuple[Word, ...]


def as_words(words: Iterable[Word]) -> tuple[Word, ...]:
    """The words as a tuple. A string is refused, since it would be read letter by letter."""
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise ValueError(f"expected a sequence of words such as ['men', 'see'], not {words!r:.60}")
    return tuple(words)


def as_sentence(words: Iterable[Word]) -> Sentence:
    """The words as a tuple that ends in `[end]`, which is added if it is missing."""
    sentence = as_words(words)
    if sentence[-1:] != (END,):
        sentence += (END,)
    if len(sentence) > MAX_SENTENCE_LENGTH:
        check_count("a sentence's length", len(sentence), most=MAX_SENTENCE_LENGTH)
    if sentence.count(END) > 1:
        raise ValueError(f"{END} can only be a sentence's last word: {sentence!r:.80}")
    return sentence


def as_corpus(sentences: Iterable[Iterable[Word]]) -> list[Sentence]:
    """A new list of the sentences, each as `as_sentence` gives it."""
    corpus: list[Any] = list(sentences)
    if not corpus:
        raise ValueError("the corpus is empty: give at least one sentence")
    return corpus if _are_sentences(corpus) else [as_sentence(words) for words in corpus]


def _are_sentences(corpus: list[Any]) -> bool:
    """Whether `as_sentence` would change and refuse nothing. Every model asks, so no loop here."""
    return (
        set(map(type, corpus)) == {tuple}
        and max(map(len, corpus)) <= MAX_SENTENCE_LENGTH
        and set(map(tuple.count, corpus, repeat(END))) == {1}
        and set(map(itemgetter(-1), corpus)) == {END}
    )


def word_ids(words: Iterable[Word], vocabulary: Sequence[Word]) -> np.ndarray:
    """Each word's place in the vocabulary."""
    place = {word: i for i, word in enumerate(vocabulary)}
    try:
        return np.fromiter(map(place.__getitem__, words), np.int64)
    except KeyError as error:
        raise ValueError(f"unknown word {error.args[0]!r}: it is not in the vocabulary") from None


class Prefixes:
    """The distinct prefixes of some sentences, so that each is processed once.

    Node 0 is the empty prefix; every other node extends its `parent` by one of `words`.
    Nodes are in depth-first order. `tokens` has, for each word of each sentence, the node from
    which that word is predicted.
    """

    def __init__(self, sentences: Iterable[Iterable[Word]]) -> None:
        self.sentences = as_corpus(sentences)
        self.words: list[Word] = [END]
        parent, depth, path = [0], [0], [0]
        paths: dict[Sentence, list[int]] = {}
        for sentence in sorted(set(self.sentences)):
            shared = 1
            while shared < len(path) and self.words[path[shared]] == sentence[shared - 1]:
                shared += 1
            path = path[:shared]
            for word in sentence[shared - 1 : -1]:
                parent.append(path[-1])
                depth.append(len(path))
                path.append(len(self.words))
                self.words.append(word)
            paths[sentence] = path
        self.parent = np.array(parent)
        self.depth = np.array(depth)
        self.tokens = np.fromiter(chain.from_iterable(map(paths.__getitem__, self.sentences)), int)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, node: int) -> Sentence:
        words = []
        while node:
            words.append(self.words[node])
            node = self.parent[node]
        return tuple(reversed(words))

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """The nodes of one word, of two words, and so on."""
        order = np.argsort(self.depth, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.depth))[:-1])[1:]

    @property
    def labels(self) -> pd.MultiIndex:
        """For each token: its `sentence`, its `position` there, both from 0, and the `word`."""
        positions = self.depth[self.tokens]
        columns = [np.cumsum(positions == 0) - 1, positions, list(chain(*self.sentences))]
        return pd.MultiIndex.from_arrays(columns, names=["sentence", "position", "word"])


def batches(sentences: Iterable[Sentence], width: int) -> Iterator[Prefixes]:
    """The distinct sentences, sorted so that a batch shares its prefixes, for `width` words."""
    batch = list[Sentence]()
    cells = 0
    for sentence in sorted(set(sentences)):
        if batch and cells + len(sentence) * width > CELLS:
            yield Prefixes(batch)
            batch, cells = [], 0
        batch.append(sentence)
        cells += len(sentence) * width
    if batch:
        yield Prefixes(batch)


class Predictor(ABC):
    """A next-word model. Subclasses give `vocabulary` and `distributions`."""

    vocabulary: tuple[Word, ...]

    @abstractmethod
    def distributions(self, prefixes: Prefixes) -> np.ndarray:
        """The next word's probabilities: a row for each prefix, a column for each word."""

    def next_word(self, prefix: Iterable[Word]) -> pd.Series:
        """The probability of each word, `[end]` included, after the words of `prefix`."""
        words = prefix if isinstance(prefix, str) else tuple(prefix)
        if words[-1:] == (END,):
            raise ValueError(f"impossible prefix: no word follows {END}")
        return pd.Series(self._last(Prefixes([words])), self._columns, name="probability")

    def _last(self, prefixes: Prefixes) -> np.ndarray:
        return self.distributions(prefixes)[-1].copy()

    def predict_sentences(
        self, sentences: Iterable[Iterable[Word]], labelled: bool = False
    ) -> pd.DataFrame:
        """One row for each word of each sentence: the distribution it was predicted from.

        Rows are numbered from 0 or, if `labelled`, indexed by `sentence` (from 0), `position` (the
        number of words read so far) and `word` (the one to be predicted). `Scorer.each` has those
        three columns but fewer rows, so join the two by label, and never paste them side by side.

        >>> from systematicity import Markov
        >>> Markov([["owls"]]).predict_sentences([["owls"]], labelled=True).index.tolist()
        [(0, 0, 'owls'), (0, 1, '[end]')]
        """
        prefixes = Prefixes(sentences)
        rows = self.distributions(prefixes)[prefixes.tokens]
        return pd.DataFrame(rows, prefixes.labels if labelled else None, self._columns, copy=False)

    @cached_property
    def _columns(self) -> pd.Index:
        return pd.Index(self.vocabulary, name="word")
