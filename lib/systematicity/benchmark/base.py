"""What every test offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import pandas as pd

from ..grammar.holdout import HoldOut, first_impossible
from ..grammar.sample import sample
from ..prediction.items import Items
from ..prediction.scores import Sentences
from ..prefixes import Predictor, Sentence, Word, as_corpus

SIZE = 25_000  # sentences in an exported corpus


class Benchmark(ABC):
    """A test, as `load_test` or `make_test` gives it.

    `items` are the labelled test items and `vocabulary` the words. `held_out` lists the words that
    training keeps out of a role, for a model's `erased`. A test from a grammar also has `held`,
    with the full grammar, the training grammar and the test sentences, for `compare`.
    """

    held: HoldOut
    version = 1  # a kind of test raises it when its sentences or scores change
    credit = ""  # for other people's data, in an export's README

    def __init__(
        self, name: str, items: pd.DataFrame, vocabulary: Sequence[Word], held: HoldOut | None
    ) -> None:
        self.name = name
        self.items = items
        self.vocabulary = tuple(vocabulary)
        self.held_out: list[Word] = []
        self.recipe: dict[str, Any] = {}  # of a test of one's own: `never`, and perhaps `ask`
        self.stored: list[Sentence] = []  # the training sentences of the folder that it came from
        if held:
            self.held = held
            self.held_out = list(dict.fromkeys(held.bans.get("word", ())))

    def corpus(self, size: int = SIZE, seed: int = 0) -> list[Sentence]:
        """`size` training sentences, drawn by `seed`. By default, those of `training.txt`."""
        if self.stored and (size, seed) == (SIZE, 0):
            return list(self.stored)
        return self._draw(size, seed)

    def development(self) -> "Benchmark":
        """A test of the same kind for tuning, with its own `corpus()` and none of this one's items.

        It keeps other words, or other forms, out of this test's training, so tuning never meets
        this test's own hold-out. Where none can be made, the error says why.
        """
        raise ValueError(f"the test {self.name} has no grammar to make a development set from")

    def check_training(self, sentences: Sequence[Sentence]) -> None:
        """Refuse training sentences that break the test's hold-out."""
        distinct = list(dict.fromkeys(sentences)) if hasattr(self, "held") else []
        stops = first_impossible(self.held.training, distinct) if distinct else []
        if broken := list(compress(distinct, stops)):
            raise ValueError(f"training may not have the sentence {' '.join(broken[0])!r:.200}")

    @abstractmethod
    def each(self, model: Any) -> pd.DataFrame:
        """A row for each item, or for each word of each test sentence, with the model's scores."""

    @abstractmethod
    def score(self, model: Any) -> pd.Series:
        """The test's scores, by measure and condition, for any model that `Scorer` accepts."""

    @abstractmethod
    def baselines(self, sentences: Sentences | None = None) -> dict[str, Predictor]:
        """Models that count, trained on `sentences` or else on `corpus()`, and the floor."""

    @abstractmethod
    def truth(self) -> pd.DataFrame:
        """The true distribution after each prefix that is scored."""

    @property
    def prefixes(self) -> list[Sentence]:
        """The distinct prefixes after which a model is scored."""
        return sorted({tuple(prefix.split()) for prefix in self.items.prefix})

    @cached_property
    def _ready(self) -> Items:
        return Items(self.items[["prefix", "right", "wrong"]].map(str.split), self.vocabulary)

    def _draw(self, size: int, seed: int) -> list[Sentence]:
        return sample(self.held.training, size, seed)

    def _training(self, sentences: Sentences | None) -> list[Sentence]:
        return as_corpus(self.corpus() if sentences is None else sentences)

    def _by_prefix(self, rows: Any) -> pd.DataFrame:
        index = pd.Index(map(" ".join, self.prefixes), name="prefix")
        return pd.DataFrame(rows, index, list(self.vocabulary), copy=False)

    def _beside_items(self, values: Any, measures: Sequence[str]) -> pd.DataFrame:
        items = self.items.rename(columns={name: f"{name} (given)" for name in measures})
        return pd.concat([items, pd.DataFrame(values, items.index, measures)], axis=1)

    def _means(self, model: Any, measures: Iterable[str]) -> pd.Series:
        groups = self.each(model).groupby("condition", sort=False)
        return pd.concat({m: groups[m].mean() for m in measures}, names=["measure"]).rename(None)
