"""Tests of what comes next in a sentence: Brakel and Frank's, and choices as in agreement."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ..grammar.check import Rules
from ..grammar.holdout import HoldOut, hold_out
from ..grammar.predictor import GrammarPredictor
from ..papers import agreement
from ..papers import brakel_frank as bf
from ..prediction.items import LastNoun, blocks_after
from ..prediction.markov import Markov
from ..prediction.scores import Scorer, Sentences, Uniform
from ..prefixes import END, Predictor, Sentence, Word
from .base import Benchmark
from .contrasts import find_items
from .development import Never, develop, stand_ins
from .own_items import as_text


class BrakelFrank(Benchmark):
    """Every word of every test sentence, against the grammar's distribution."""

    def __init__(self, name: str, held: HoldOut, scorer: Scorer) -> None:
        self._scorer = scorer
        super().__init__(name, held.proof[["type", "sentence"]], scorer.vocabulary, held)

    def development(self) -> "BrakelFrank":
        others = stand_ins(self.held)
        lacking = set(self.held_out) - set(others)
        sentences = {
            kind: [tuple(others.get(w, w) for w in s) for s in group if lacking.isdisjoint(s)]
            for kind, group in self.held.test.items()
        }

        def make(never: Never) -> BrakelFrank:
            held = hold_out(self.held.training, never, sentences)
            return BrakelFrank(f"{self.name}-development", held, Scorer(held.grammar, sentences))

        return develop(self.held, make)

    @property
    def prefixes(self) -> list[Sentence]:
        tree = self._scorer.prefixes  # a sentence's first word is not scored
        return [tree[node] for node in range(1, len(tree))]

    def truth(self) -> pd.DataFrame:
        return self._by_prefix(self._scorer.true[1:].copy())

    def each(self, model: Any) -> pd.DataFrame:
        return self._scorer.each(model)

    def score(self, model: Any) -> pd.Series:
        each = self.each(model)
        by_type = each.groupby("type", observed=True).cosine.mean()
        # Every noun of a test sentence stands in the role that it was held out of.
        after = np.isin(self._scorer.prefixes.words, self.held_out)[self._scorer.tokens.node]
        scores = {("cosine", "all"): each.cosine.mean()}
        scores |= {("cosine", kind): value for kind, value in by_type.items()}
        scores |= {
            ("grammatical", "all"): each.grammatical.mean(),
            ("kl", "all"): each.kl.mean(),
            ("kl", "after a held-out noun"): each.kl[after].mean(),
            ("surprisal", "all"): each.surprisal.mean(),
            ("surprisal", "at a held-out noun"): each.surprisal[
                each.word.isin(self.held_out)
            ].mean(),
        }
        return pd.Series(scores).rename_axis(["measure", "condition"])

    def baselines(self, sentences: Sentences | None = None) -> dict[str, Predictor]:
        best = bf.baseline(self._training(sentences), self._scorer)
        return {"best Markov": best, "floor": Uniform(self.vocabulary)}


class Choices(Benchmark):
    """After each prefix, some next words are right and others wrong."""

    def __init__(self, name: str, held: HoldOut, items: pd.DataFrame) -> None:
        super().__init__(name, as_text(items), Rules.of(held.grammar).vocabulary, held)

    def development(self) -> "Choices":
        def make(never: Never) -> Choices:
            held = hold_out(self.held.training, never)
            test = Choices(f"{self.name}-development", held, find_items(held, set(self.prefixes)))
            test.recipe = {"never": never}
            return test

        return develop(self.held, make)

    def truth(self) -> pd.DataFrame:
        blocks = blocks_after(GrammarPredictor(self.held.grammar), self.prefixes, self.vocabulary)
        rows = dict(chain.from_iterable(zip(*block) for block in blocks))
        return self._by_prefix(np.array([rows[prefix] for prefix in self.prefixes]))

    def each(self, model: Any) -> pd.DataFrame:
        return self._beside_items(self._ready.shares(model), ["agreement"])

    def score(self, model: Any) -> pd.Series:
        return self._means(model, ["agreement"])

    def baselines(self, sentences: Sentences | None = None) -> dict[str, Predictor]:
        # The best Markov model looks at the answer, which here would give the number away.
        # Four words of context reach the noun in every item of the book's tests.
        corpus = self._training(sentences)
        markov = Markov(corpus, 4, vocabulary=self.vocabulary, back_off=True)
        return {
            "Markov, order 4": markov,
            **self._counters(corpus),
            "floor": Uniform(self.vocabulary),
        }

    def _counters(self, corpus: list[Sentence]) -> dict[str, Predictor]:
        votes = {w: [w] for side in {*self.items.right, *self.items.wrong} for w in side.split()}
        nouns = [*self.items.noun, *self.held_out]
        return {"counter": LastNoun(corpus, nouns, votes, self.vocabulary)}


class Agreement(Choices):
    """The book's two tests of number, whose counters are told each verb's."""

    def __init__(self, name: str, adjacent: bool) -> None:
        self._adjacent = adjacent
        super().__init__(name, agreement.experiment(adjacent), agreement.items(adjacent))

    def _counters(self, corpus: list[Sentence]) -> dict[str, Predictor]:
        verbs, marks = agreement.VERBS, agreement.PREPOSITIONS
        both = {number: verbs[number] + marks[number] for number in verbs}

        def count(kind: type[LastNoun], cues: dict, shown: dict) -> LastNoun:
            votes = {cue: shown[number] for number in cues for cue in cues[number]}
            return kind(corpus, agreement.NUMBER, votes, self.vocabulary)

        return {
            "counter": count(LastNoun, verbs, both if self._adjacent else verbs),
            "waiting-noun counter": count(WaitingNoun, marks if self._adjacent else verbs, both),
        }


class WaitingNoun(LastNoun):
    """A counter that is handed the syntax: it goes by the last noun that still lacks a verb."""

    VERBS = frozenset(chain(*agreement.VERBS.values()))

    def noun(self, words: Sentence) -> Word:
        nouns = []
        for word in words:
            if word in agreement.NUMBER:
                nouns.append(word)
            elif word in self.VERBS:
                del nouns[-1:]
        return nouns[-1] if nouns else END
