"""Training PyTorch networks to predict the next word."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from torch import nn

from ..inputs import MAX_UNITS, check_count
from ..prediction.corpus import Corpus
from ..prefixes import Word
from .adapter import TorchPredictor
from .batching import Lesson
from .descent import Settings, descend
from .networks import Reader, Recurrent, Transformer, takes_places
from .probe import probe
from .runtime import check_device, seeded, threads

Sentences = Iterable[Iterable[Word]]
Architecture = Callable[[int, int], nn.Module]
MAY_DIFFER = ("scale", "dropout")  # between the networks of one stack


def train_lstm(
    sentences: Sentences, seed: int = 0, *, tied: bool = False, **options: Any
) -> TorchPredictor:
    """Train a one-layer LSTM. `tied` gives a word one vector for both input and output.

    The other options are those of `train_network`.

    >>> from systematicity.modern import train_lstm
    >>> lstm = train_lstm([["owls", "hunt"], ["mice", "hide"]] * 50, seed=0, epochs=40)
    >>> lstm.next_word(["owls"]).idxmax()
    'hunt'
    """
    return train_network(Recurrent, sentences, seed, tied=tied, **options)


def train_transformer(
    sentences: Sentences, seed: int = 0, *, tied: bool = False, **options: Any
) -> TorchPredictor:
    """Train a causal Transformer of two layers and four heads.

    Options are as for `train_lstm`, but `warmup` is 0.1 and `clip` is 1 unless given.

    >>> from systematicity.modern import train_transformer
    >>> model = train_transformer([["owls", "hunt"], ["mice", "hide"]] * 50, seed=0, epochs=40)
    >>> model.next_word(["mice"]).idxmax()
    'hide'
    """
    options = {"warmup": 0.1, "clip": 1.0} | options
    return train_network(Transformer, sentences, seed, tied=tied, **options)


def train_attention_srn(sentences: Sentences, seed: int = 0, **options: Any) -> TorchPredictor:
    """Train an SRN with one step of attention over the words: the default `Reader`.

    The options are those of `train_network`.

    >>> from systematicity.modern import train_attention_srn
    >>> lessons = [f"{a} see {b} who {a}".split() for a in "xyz" for b in "xyz"] * 9
    >>> model = train_attention_srn(lessons, answers_only=True, epochs=40)
    >>> model.next_word(["y", "see", "z", "who"]).idxmax()
    'y'
    """
    return train_network(Reader, sentences, seed, **options)


def train_network(
    architecture: Architecture,
    sentences: Sentences,
    seed: int = 0,
    *,
    width: int = 32,
    epochs: int = 5,
    batch: int = 128,
    rate: float = 0.01,
    decay: float = 0.0,
    warmup: float = 0.0,
    clip: float | None = None,
    dropout: float = 0.0,
    answers_only: bool = False,
    vocabulary: Sequence[Word] | None = None,
    device: str = "cpu",
    **design: Any,
) -> TorchPredictor:
    """Train `architecture(number of words, width)`, a module such as `TorchPredictor` takes.

    AdamW follows the gradient of the cross-entropy for `epochs` passes over the `sentences`, on
    `batch` of them at a time, with weight decay `decay`. The learning `rate` falls evenly to 0,
    after rising from 0 over the share `warmup` of the steps. A gradient longer than `clip` is
    shortened to that. In the book's own networks, `dropout` is the share of each word vector's
    numbers that are blanked in training.

    With `answers_only`, the network learns to predict only the last word of each sentence, which
    in a test with questions is the answer. `vocabulary` may add words that the sentences lack.
    `device` is PyTorch's; on the processor, one `seed` always gives the same network.
    Any other option goes to `architecture`, as a `Reader`'s `scale` does.
    """
    settings = Settings(width, epochs, batch, rate, decay, warmup, clip, dropout, answers_only)
    lesson = Lesson(Corpus(sentences, vocabulary), seed, dropout)
    return _train([partial(architecture, **design)], [lesson], settings, device)[0]


def stackable(train: partial[Any]) -> bool:
    """Whether `train` has a `Reader` learn answers, so that `train_together` can take it."""
    given = _architecture(train)
    is_reader = len(given) == 1 and callable(given[0]) and partial(given[0]).func is Reader
    return is_reader and bool(train.keywords.get("answers_only"))


def train_together(
    trains: Sequence[partial[Any]], corpora: Sequence[Sentences], seeds: Sequence[int]
) -> list[TorchPredictor]:
    """What each `train(corpus, seed)` gives, to rounding, but sooner.

    A tiny network spends its time on overhead, which a stack of them pays once. The `trains` must
    be `stackable`, and alike in all but `MAY_DIFFER`.
    """
    defaults = train_network.__kwdefaults__ or {}
    architectures: list[Architecture] = []
    lessons = []
    for train, sentences, seed in zip(trains, corpora, seeds):
        design = dict(train.keywords)
        options = {name: design.pop(name, default) for name, default in defaults.items()}
        corpus = Corpus(sentences, options.pop("vocabulary"))
        device = options.pop("device")
        settings = Settings(**options)
        architectures.append(partial(_architecture(train)[0], **design))
        lessons.append(Lesson(corpus, seed, settings.dropout))
    if len({(len(corpus.sentences), corpus.vocabulary) for corpus, _, _ in lessons}) > 1:
        return [train(own.corpus.sentences, own.seed) for train, own in zip(trains, lessons)]
    return _train(architectures, lessons, settings, device)


def _architecture(train: partial[Any]) -> tuple[Any, ...]:
    """The arguments that `train` puts before the sentences in a call of `train_network`."""
    return {train_network: train.args, train_attention_srn: (Reader,)}.get(train.func, ())


def _train(
    architectures: list[Architecture], lessons: list[Lesson], settings: Settings, device: str
) -> list[TorchPredictor]:
    check_count("width", settings.width, most=MAX_UNITS)
    check_device(device)
    if settings.answers_only and any(min(map(len, own.corpus.sentences)) < 2 for own in lessons):
        raise ValueError("with answers_only, every sentence must end in an answer: one is empty")
    words = lessons[0].corpus.vocabulary
    networks = []
    with threads(), ExitStack() as seeding:
        for architecture, lesson in zip(architectures, lessons):
            # The seed stays set, since a network of one's own may draw numbers as it trains.
            seeding.enter_context(seeded(lesson.seed))
            networks.append(architecture(len(words), settings.width).to(device))
        probe(networks[0], range(len(words)))
        if settings.dropout and not takes_places(networks[0]):
            raise ValueError("dropout is for the book's networks: put an nn.Dropout in your own")
        descend(networks, lessons, settings, device)
    return [TorchPredictor(n, words, answers_only=settings.answers_only) for n in networks]
