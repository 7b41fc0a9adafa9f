"""Random batches for several seeds at once. What a seed gets does not depend on the others."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..prediction.corpus import Corpus

PADDING = -100  # the target that cross_entropy ignores
OVERHEAD = 200  # a second part takes about as long as this many more words


class Lesson(NamedTuple):
    """What one network learns from."""

    corpus: Corpus
    seed: int
    dropout: float = 0.0


class Part(NamedTuple):
    """Some of a batch. Each array begins with the dimensions (seeds, sentences)."""

    rows: np.ndarray  # [end], a sentence with its own [end], and padding
    lengths: np.ndarray  # of the sentences
    kept: np.ndarray | None  # what dropout multiplies each word's vector by


def batches(
    lessons: Sequence[Lesson], epochs: int, size: int, width: int = 0
) -> Iterator[list[Part]]:
    """Batches from corpora of one size and vocabulary, in an order that each seed draws.

    A batch may come in two parts, so that its few long sentences do not pad all the short ones.
    """
    corpora, seeds, dropouts = zip(*lessons)
    ids = np.concatenate([corpus.ids for corpus in corpora])
    starts = np.flatnonzero(np.concatenate([corpus.positions for corpus in corpora]) == 0)
    lengths = np.diff(starts, append=len(ids))
    count = len(corpora[0].sentences)
    orders = [np.random.default_rng(seed) for seed in seeds]
    noises = [np.random.default_rng([seed, 1]) for seed in seeds]

    def part(chosen: np.ndarray, kept: np.ndarray | None) -> Part:
        places = np.arange(-1, lengths[chosen].max())  # the word before a sentence is [end]
        rows = ids.take(starts[chosen, None] + places, mode="wrap")
        return Part(np.where(places < lengths[chosen, None], rows, PADDING), lengths[chosen], kept)

    for _ in range(epochs):
        order = np.stack([i * count + rng.permutation(count) for i, rng in enumerate(orders)])
        for batch in np.split(order, range(size, count, size), axis=1):
            batch = np.take_along_axis(batch, lengths[batch].argsort(kind="stable"), axis=1)
            kept = _kept(noises, lengths[batch], width, dropouts) if any(dropouts) else None
            cuts = _cuts(lengths[batch].max(axis=0))
            yield [part(batch[:, cut], None if kept is None else kept[:, cut]) for cut in cuts]


def _cuts(lengths: np.ndarray) -> list[slice]:
    """Sentences of these rising lengths as one part, or as the two that need the least padding."""
    saved = np.arange(1, len(lengths) + 1) * (lengths[-1] - lengths)
    short = saved.argmax() + 1
    return [slice(short), slice(short, None)] if saved.max() > OVERHEAD else [slice(None)]


def _kept(
    noises: Sequence[np.random.Generator],
    lengths: np.ndarray,
    width: int,
    dropouts: Sequence[float],
) -> np.ndarray:
    """0 for a number that dropout blanks, and for the rest what keeps their mean as it was."""
    kept = np.ones((*lengths.shape, lengths.max(), width), np.float32)
    for own, rng, longest, dropout in zip(kept, noises, lengths.max(axis=1), dropouts):
        if dropout:
            stays = rng.random((len(own), longest, width), np.float32) >= dropout
            own[:, :longest] = stays / np.float32(1 - dropout)
    return kept
