"""Tests of understanding: after a sentence and a question, the next word is the answer."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from ..grammar.holdout import HoldOut
from ..prediction.scores import Sentences, Uniform
from ..prefixes import Predictor, Sentence, Word
from .base import Benchmark
from .rules import BLANK, ByFrame, ByPosition, ByUsualRole, Frame

OUTCOMES = ["answer", "mixed up", "stray"]


class Questions(Benchmark):
    """Items whose `prefix` ends in a question, and whose `wrong` words are the other nouns.

    A model's most probable next word is the right `answer`, or is `mixed up` with another noun of
    the sentence, or is a `stray`. Words that tie for first place share the item.
    A training sentence ends in a question of `question_words` words, its answer and `[end]`.
    """

    def __init__(
        self,
        name: str,
        items: pd.DataFrame,
        vocabulary: Sequence[Word],
        nouns: Iterable[Word],
        question_words: int = 1,
        held: HoldOut | None = None,
    ) -> None:
        super().__init__(name, items, vocabulary, held)
        self.nouns = list(nouns)
        self.question_words = question_words
        self._is_noun = set(self.nouns)

    def truth(self) -> pd.DataFrame:
        firsts = [self._ready.asked[prefix][0] for prefix in self.prefixes]
        rows = self._ready.right[firsts].toarray()
        return self._by_prefix(rows / rows.sum(axis=1, keepdims=True))

    def each(self, model: Any) -> pd.DataFrame:
        return self._beside_items(self._ready.first_choices(model), OUTCOMES)

    def score(self, model: Any) -> pd.Series:
        return self._means(model, OUTCOMES)

    def baselines(self, sentences: Sentences | None = None) -> dict[str, Predictor]:
        corpus = self._training(sentences)
        return {
            "position": ByPosition(corpus, self.vocabulary, self._is_noun, self.question_words),
            "usual role": ByUsualRole(corpus, self.vocabulary, self._is_noun, self.question_words),
            "frames": ByFrame(corpus, self.vocabulary, self._frame),
            "floor": Uniform(self.vocabulary),
        }

    def _frame(self, prefix: Sentence) -> tuple[Frame, list[Word]]:
        """A sentence and its question as the table of frames sees them, and the nouns left out."""
        words = prefix[: -self.question_words]
        question = prefix[-self.question_words :]
        blanked = tuple(BLANK if word in self._is_noun else word for word in words)
        return (" ".join(question), blanked), [word for word in words if word in self._is_noun]
