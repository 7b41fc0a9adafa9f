"""Elman's simple recurrent network, trained word by word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, softmax

from .._kernels.simd import aligned, padded, round_up
from .._kernels.srn_kernel import Layers, scratch_rows, train_words
from ..inputs import MAX_UNITS, FilePath, check_count, check_positive
from ..prefixes import END, Predictor, Prefixes, Word, as_sentence, as_words, word_ids
from ..storage import npz
from .classes import WordClasses
from .corpus import Corpus

WORDS_PER_CALL = 200_000  # compiled code ignores Ctrl-C, so it is called in short spells
ROWS_AT_ONCE = 400  # prefixes whose states fit in the processor's cache
MAX_SCALE = 100  # far past the point where every sigmoid starts saturated


class Weights(NamedTuple):
    """As in the paper's equation 4: each matrix has a row for each receiving unit."""

    w_in: np.ndarray
    w_rec: np.ndarray
    b_rec: np.ndarray
    w_out: np.ndarray
    b_out: np.ndarray


@dataclass(eq=False, repr=False)
class SRN(Predictor):
    """A trained simple recurrent network, as `train_srn` and `load` give it.

    - `next_word` and `predict_sentences` give its predictions;
    - `representations` and `hidden_states` look inside it;
    - `with_representations` and `erased` give edited copies, for controls;
    - `weights` are the matrices of the paper's equations, which started uniform in `±scale`;
    - `losses` holds each epoch's mean cross-entropy, in nats;
    - `stages`, if kept, holds the network before training and after each epoch. It is not saved.

    Sentences start from `context`, the hidden state that training ended in, with `[end]` as
    input: a state that the network knows.

    >>> from systematicity import train_srn
    >>> srn = train_srn([["owls", "hunt"], ["mice", "hide"]] * 50, hidden=8, seed=0)
    >>> srn.representations.shape
    (5, 8)
    >>> srn.hidden_states(["owls", "hunt"]).index.tolist()
    ['owls', 'hunt']
    """

    vocabulary: tuple[Word, ...]
    weights: Weights
    context: np.ndarray
    codes: sparse.csr_array
    classes: WordClasses | None = None
    losses: list[float] = field(default_factory=list)
    scale: float = 1.0
    stages: list["SRN"] = field(default_factory=list)
    answers_only: bool = False

    @property
    def representations(self) -> pd.DataFrame:
        """What each word adds to the hidden layer: with one-hot input, its input weights."""
        return pd.DataFrame(self.codes @ self.weights.w_in.T, list(self.vocabulary))

    def with_representations(self, vectors: pd.DataFrame) -> "SRN":
        """The same network with these words' representations replaced."""
        table = self.representations.to_numpy(copy=True)
        table[word_ids(vectors.index, self.vocabulary)] = vectors.to_numpy()
        return replace(
            self, weights=self.weights._replace(w_in=table.T), codes=_one_hot(len(table))
        )

    def erased(self, words: Iterable[Word], seed: int = 0) -> "SRN":
        """The same network, reading each of `words` as a word that it never learnt.

        Training never moves the input weights of a word that does not occur, so such a word
        keeps its starting weights. These words get new starting weights, uniform in `±scale`.
        The draw is independent of the network's own start, even with the same seed, because
        trained weights keep much of their start. Other words, and all output weights, stay.

        A score that survives this does not depend on what the network learnt about the words
        as input. Noise may still lie nearer to one word class than to the others. To keep the
        words' class on purpose, pass its mean to `with_representations`.

        >>> from systematicity import train_srn
        >>> srn = train_srn([["owls", "hunt"], ["mice", "hide"]] * 50, hidden=8, seed=0)
        >>> changed = srn.erased(["owls"], seed=0).representations != srn.representations
        >>> changed.index[changed.any(axis=1)].tolist()
        ['owls']
        """
        check_count("seed", seed, least=0)
        rng = np.random.default_rng(seed).spawn(1)[0]
        noise = rng.uniform(-self.scale, self.scale, self.weights.w_in.T.shape)
        chosen = list(as_words(words))
        vectors = self.codes[word_ids(chosen, self.vocabulary)] @ noise
        return self.with_representations(pd.DataFrame(vectors, chosen))

    def hidden_states(self, words: Iterable[Word]) -> pd.DataFrame:
        """The hidden layer after each of a sentence's `words`: a row a word, a column a unit."""
        read = as_words(words)
        as_sentence(read)
        net = self._net_inputs((END, *read))
        states = [self.context]
        for row in net:
            states.append(expit(row + self.weights.w_rec @ states[-1]))
        table = pd.DataFrame(np.array(states)[2:], list(read))
        return table.rename_axis(index="word", columns="unit")

    def save(self, path: FilePath) -> None:
        """Write the network to an `.npz` file of plain arrays, which `load` reads back."""
        arrays = {
            "vocabulary": self.vocabulary,
            **self.weights._asdict(),
            "context": self.context,
            "losses": self.losses,
            "scale": self.scale,
            "answers_only": self.answers_only,
            "code_values": self.codes.data,
            "code_columns": self.codes.indices,
            "code_starts": self.codes.indptr,
        }
        npz.write(path, "SRN", arrays | (self.classes.arrays() if self.classes else {}))

    @classmethod
    def from_arrays(cls, arrays: npz.Arrays) -> "SRN":
        words = npz.words(arrays, "vocabulary")
        numbers = partial(npz.numbers, arrays)
        classes = WordClasses.from_arrays(arrays) if "class_words" in arrays else None
        hidden, inputs = arrays["w_in"].shape
        check_count("the number of hidden units", hidden, most=MAX_UNITS)
        outputs = len(classes.groups if classes else words)
        shapes = [(hidden, inputs), (hidden, hidden), (hidden,), (outputs, hidden), (outputs,)]
        weights = Weights(*(numbers(name, *shape) for name, shape in zip(Weights._fields, shapes)))
        values = numbers("code_values", len(arrays["code_columns"]))
        parts = values, arrays["code_columns"], arrays["code_starts"]
        codes = sparse.csr_array(parts, (len(words), inputs))
        codes.check_format(full_check=True)
        context = numbers("context", hidden)
        scale = float(numbers("scale"))
        srn = cls(words, weights, context, codes, classes, arrays["losses"].tolist(), scale)
        return replace(srn, answers_only=bool(arrays.get("answers_only", False)))

    def distributions(self, prefixes: Prefixes) -> np.ndarray:
        w = self.weights
        states = self._net_inputs(prefixes.words)
        outputs = np.empty((len(states), len(w.b_out)))
        for level in [np.array([0]), *prefixes.levels]:
            for nodes in np.array_split(level, len(level) // ROWS_AT_ONCE + 1):
                context = states[prefixes.parent[nodes]] if nodes[0] else self.context
                states[nodes] = h = expit(states[nodes] + context @ w.w_rec.T)
                outputs[nodes] = softmax(h @ w.w_out.T + w.b_out, axis=1)
        return self.classes.spread(outputs, self.vocabulary) if self.classes else outputs

    def _net_inputs(self, words: Iterable[Word]) -> np.ndarray:
        w = self.weights
        return (self.codes @ w.w_in.T + w.b_rec)[word_ids(words, self.vocabulary)]


def train_srn(
    sentences: Iterable[Iterable[Word]],
    hidden: int = 41,
    epochs: int = 10,
    seed: int = 0,
    *,
    rate: float = 0.1,
    vocabulary: Sequence[Word] | None = None,
    bptt: int = 0,
    reset: bool = False,
    codes: pd.DataFrame | None = None,
    classes: WordClasses | None = None,
    scale: float = 1.0,
    answers_only: bool = False,
    stages: bool = False,
) -> SRN:
    """Train a simple recurrent network to predict the next word.

    `h = sigmoid(W_in x + W_rec h + b_rec)` and `y = softmax(W_out h + b_out)`. The weights follow
    the gradient of the cross-entropy after every word. The defaults are Brakel and Frank's.

    - `sentences`: lists of words, read in this order. `[end]` is added where it is missing.
    - `hidden`: the number of hidden units.
    - `epochs`: passes over the sentences.
    - `seed`: draws the starting weights.
    - `rate`: the first epoch's learning rate. It falls by `rate / epochs` after each.
    - `vocabulary`: all words, if the sentences lack some.
    - `bptt`: extra steps back in time through which the gradient is carried.
    - `reset`: clear the hidden state before each sentence.
    - `codes`: a table with a vector for each word, in place of one-hot input.
    - `classes`: `WordClasses` for the output layer to predict, in place of words.
    - `scale`: the weights start uniform in [-scale, scale].
    - `answers_only`: learn from each sentence's last word alone. It needs `bptt` to see the rest.
    - `stages`: keep the network as it was after each epoch.

    >>> from systematicity import train_srn
    >>> srn = train_srn([["owls", "hunt"], ["mice", "hide"]] * 50, hidden=8, seed=0)
    >>> srn.next_word(["owls"]).idxmax()
    'hunt'
    """
    check_count("hidden", hidden, most=MAX_UNITS)
    check_count("epochs", epochs, least=0)
    check_count("seed", seed, least=0)
    check_count("bptt", bptt, least=0, most=1000)
    check_positive("rate", rate)
    check_positive("scale", scale)
    if scale > MAX_SCALE:
        raise ValueError(f"scale is {scale:g}, past the limit of {MAX_SCALE}")
    corpus = Corpus(sentences, vocabulary)
    words = corpus.vocabulary
    inputs = _one_hot(len(words)) if codes is None else _coded(codes, words)
    outputs = len(classes.groups if classes else words)
    weights = _initial(inputs.shape[1], hidden, outputs, seed, scale)
    srn = SRN(words, weights, np.zeros(hidden), inputs, classes, scale=float(scale))
    srn.answers_only = answers_only
    past = [srn]
    # The stream is a ring: the last [end] is the input that predicts the first word.
    stream = np.roll(corpus.ids, 1)
    targets = classes.numbers(words)[corpus.ids] if classes else corpus.ids
    if answers_only:
        targets = np.where(np.roll(corpus.ids, -1) == len(words) - 1, targets, -1)
    trainer = _Trainer(srn, bptt, reset)
    tolerable = 3 * max(trainer.epoch(stream[:1000], targets[:1000], 0), np.log(len(words)), 1)
    for epoch in range(epochs):
        loss = trainer.epoch(stream, targets, rate * (1 - epoch / epochs))
        weights = trainer.weights()
        if not (loss <= tolerable and all(np.abs(w).max() < 1e4 for w in weights)):
            raise ValueError(
                f"training diverged in epoch {epoch + 1}: lower the learning rate, rate = {rate:g}"
            )
        context = np.zeros(hidden) if reset else trainer.state.astype(float)
        srn = replace(srn, weights=weights, context=context, losses=[*srn.losses, loss])
        past = [*past, srn] if stages else []
    return replace(srn, stages=past if stages else [])


def _one_hot(size: int) -> sparse.csr_array:
    return sparse.eye_array(size, format="csr")


def _coded(codes: pd.DataFrame, words: Sequence[Word]) -> sparse.csr_array:
    """The words' codes; `[end]`, unless it has one, gets an input unit of its own."""
    if END not in codes.index:
        codes = pd.concat([codes, pd.DataFrame({END: 1.0}, [END])]).fillna({END: 0})
        codes.iloc[-1, :-1] = 0
    table = codes.to_numpy(float)[word_ids(words, list(codes.index))]
    if not np.isfinite(table).all():
        raise ValueError("the codes must be finite numbers")
    return sparse.csr_array(table)


def _initial(inputs: int, hidden: int, outputs: int, seed: int, scale: float) -> Weights:
    rng = np.random.default_rng(seed)
    shapes = [(hidden, inputs), (hidden, hidden), (hidden,), (outputs, hidden), (outputs,)]
    return Weights(*(rng.uniform(-scale, scale, shape) for shape in shapes))


class _Trainer:
    """A network in the kernel's layout."""

    def __init__(self, srn: SRN, bptt: int, reset: bool) -> None:
        w = srn.weights
        codes = srn.codes
        self.outputs, self.hidden = w.w_out.shape
        self.bptt = int(bptt)
        self.reset_at = len(srn.vocabulary) - 1 if reset else -1
        self.state = np.zeros(self.hidden, np.float32)
        rows, lanes = round_up(self.hidden + 1, 2), round_up(self.hidden + 1)
        recurrent, output = np.column_stack([w.w_rec, w.b_rec]), np.column_stack([w.w_out, w.b_out])
        self.layers = Layers(
            padded(w.w_in.T, codes.shape[1], lanes),
            padded(recurrent.T, rows, lanes),
            padded(recurrent, rows, lanes),
            padded(output.T, rows, round_up(self.outputs)),
            padded(output, round_up(self.outputs, 2), lanes),
            codes.indptr.astype(np.int64),
            codes.indices.astype(np.int64),
            codes.data.astype(np.float32),
        )
        self.layers.output[self.hidden, self.outputs :] = -1e9  # padding takes no probability

    def epoch(self, words: np.ndarray, targets: np.ndarray, rate: float) -> float:
        """One pass from a cleared state; returns the mean cross-entropy."""
        width = max(self.layers.recurrent.shape[1], self.layers.output.shape[1])
        scratch = aligned(scratch_rows(self.bptt), width).ravel()
        loss = 0.0
        step = np.float32(rate)
        for first in range(0, len(words), WORDS_PER_CALL):
            spell = words, targets, first, min(first + WORDS_PER_CALL, len(words))
            rule = step, self.bptt, self.reset_at
            loss += train_words(self.layers, scratch, self.state, *spell, *rule)
        return loss / max(1, int((targets >= 0).sum()))

    def weights(self) -> Weights:
        h = self.hidden
        layers = self.layers
        recurrent, output = layers.recurrent[:, :h], layers.output[:, : self.outputs]
        parts = layers.inputs[:, :h].T, recurrent[:h].T, recurrent[h], output[:h].T, output[h]
        return Weights(*(part.astype(float) for part in parts))
