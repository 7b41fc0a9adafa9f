"""Simple rules that answer questions by counting: the rivals on a test with questions."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence

import numpy as np

from ..inputs import MAX_SENTENCE_LENGTH
from ..prefixes import Predictor, Prefixes, Sentence, Word

BLANK = ""  # stands for a noun, and can be no word
REACHES = (1, 2, 3, 4, 6, 8, 12, MAX_SENTENCE_LENGTH)  # words on each side of a blank
Frame = tuple[Word, Sentence]  # a question, and its sentence with the nouns blanked


class Rule(Predictor):
    """Gives each noun of the sentence a chance of being the answer, and other words none."""

    @abstractmethod
    def chances(self, prefix: Sentence) -> Iterable[tuple[Word, float]]:
        """The nouns of a sentence and its question, each with its chance."""

    def distributions(self, prefixes: Prefixes) -> np.ndarray:
        return self.after([prefixes[node] for node in range(len(prefixes))])

    def after(self, prefixes: Sequence[Sentence]) -> np.ndarray:
        ids = {word: i for i, word in enumerate(self.vocabulary)}
        rows = np.zeros((len(prefixes), len(ids)))
        for row, prefix in zip(rows, prefixes):
            for noun, chance in self.chances(prefix):
                row[ids[noun]] = chance
        rows[~rows.any(axis=1)] = 1
        return rows / rows.sum(axis=1, keepdims=True)


class ByPosition(Rule):
    """Names the first noun, or the second, and so on: whichever has most often been the answer
    to this question, in sentences with this many nouns. A question has `asking` words."""

    def __init__(
        self, corpus: Iterable[Sentence], words: Sequence[Word], nouns: Container[Word], asking: int
    ) -> None:
        self.vocabulary = tuple(words)
        self._nouns = nouns
        self._asking = asking
        self._met, self._right = Counter[tuple](), Counter[tuple]()
        for *prefix, answer, _ in corpus:
            for noun, cue in self._cues(tuple(prefix)):
                self._met[cue] += 1
                self._right[cue] += noun == answer

    def _cues(self, prefix: Sentence) -> list[tuple[Word, tuple]]:
        """Each noun of the sentence, with all that this rule sees of it."""
        nouns = [word for word in prefix[: -self._asking] if word in self._nouns]
        return [(noun, (prefix[-self._asking :], i, len(nouns))) for i, noun in enumerate(nouns)]

    def chances(self, prefix: Sentence) -> Iterable[tuple[Word, float]]:
        for noun, cue in self._cues(prefix):
            yield noun, (self._right[cue] + 1) / (self._met[cue] + 2)


class ByUsualRole(ByPosition):
    """Names the noun that has most reliably been the answer to this question, wherever it stood."""

    def _cues(self, prefix: Sentence) -> list[tuple[Word, tuple]]:
        return [(noun, (cue[0], noun)) for noun, cue in super()._cues(prefix)]


class ByFrame(Rule):
    """Blanks out the nouns, and remembers which blank held the answer.

    It is told which words are nouns, and never sees which noun it has. In a frame that training
    lacks, it judges each blank by the widest stretch of words around it that training has.
    `frame` turns a sentence and its question into a frame, and the nouns that fill its blanks.
    """

    def __init__(
        self,
        corpus: Iterable[Sentence],
        vocabulary: Sequence[Word],
        frame: Callable[[Sentence], tuple[Frame, list[Word]]],
    ) -> None:
        self.vocabulary = tuple(vocabulary)
        self._frame = frame
        self._known: dict[Frame, list[float]] = {}
        lessons = Counter[tuple]()
        for sentence, times in Counter(corpus).items():
            blanked, nouns = frame(sentence[:-2])
            lessons[blanked, tuple(noun == sentence[-2] for noun in nouns)] += times
        self._met, self._right = Counter[tuple](), Counter[tuple]()
        for (blanked, answers), times in lessons.items():
            for stretches, is_answer in zip(_stretches(blanked), answers):
                for stretch in stretches:
                    self._met[stretch] += times
                    self._right[stretch] += times * is_answer

    def chances(self, prefix: Sentence) -> Iterable[tuple[Word, float]]:
        frame, nouns = self._frame(prefix)
        if frame not in self._known:
            self._known[frame] = self._chances(frame)
        return sorted(zip(nouns, self._known[frame]))  # a noun that comes twice keeps its best

    def _chances(self, frame: Frame) -> list[float]:
        """How often each blank held the answer. A narrower stretch counts as one more example."""
        chances = []
        for stretches in _stretches(frame):
            chance = 0.5
            for stretch in stretches:
                chance = (self._right[stretch] + chance) / (self._met[stretch] + 1)
            chances.append(chance)
        return chances


def _stretches(frame: Frame) -> list[list[tuple]]:
    """For each blank: the question with the words on either side, the narrowest stretch first."""
    question, words = frame
    return [
        [(question, n, words[max(0, i - n) : i], words[i + 1 : i + 1 + n]) for n in REACHES]
        for i, word in enumerate(words)
        if word == BLANK
    ]
