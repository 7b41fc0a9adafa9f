"""Recurrent networks and Transformers.

All map word numbers, (sentences, words), to next-word logits, (sentences, words, vocabulary).
"""

from collections.abc import Callable

from torch import Tensor, nn

from ..inputs import check_choice, check_positive
from .layers import AttentionLayers, attend, input_sums, pick, unroll

SCALE = 0.1  # word vectors start uniform in [-SCALE, SCALE]


class Network(nn.Module):
    """What the trainer knows of the book's own networks."""

    embedding: nn.Embedding

    def forward(
        self, ids: Tensor, places: Tensor | None = None, kept: Tensor | None = None
    ) -> Tensor:
        return self.at(ids, places, kept)

    def at(self, ids: Tensor, places: Tensor | None, kept: Tensor | None = None) -> Tensor:
        """The logits after each sentence's `places` alone, which have shape (sentences, any).

        `kept` multiplies the word vectors, for dropout.
        """
        raise NotImplementedError

    def vectors(self, ids: Tensor, kept: Tensor | None) -> Tensor:
        vectors = self.embedding(ids.T).transpose(0, 1)  # in memory, word by word as states are
        return vectors if kept is None else vectors * kept


def takes_places(network: nn.Module) -> bool:
    """Whether the network is called as `Network` is: a subclass may have a `forward` of its own."""
    return type(network).forward is Network.forward


class Recurrent(Network):
    """An embedding, an LSTM layer and an output layer."""

    def __init__(self, words: int, width: int, tied: bool = False) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, width)
        self.layer = nn.LSTM(width, width, batch_first=True)
        self.output = nn.Linear(width, words)
        for weights in self.parameters():
            nn.init.uniform_(weights, -SCALE, SCALE)
        if tied:
            self.output.weight = self.embedding.weight

    def at(self, ids: Tensor, places: Tensor | None, kept: Tensor | None = None) -> Tensor:
        states, _ = self.layer(self.vectors(ids, kept))
        return self.output(pick(states, places))


class Transformer(Network):
    """An embedding, two layers of causal attention and an output layer."""

    def __init__(self, words: int, width: int, tied: bool = False) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, width)
        self.layers = AttentionLayers(width)
        self.output = nn.Linear(width, words)
        for weights in (self.embedding.weight, self.output.weight):
            nn.init.uniform_(weights, -SCALE, SCALE)
        if tied:
            self.output.weight = self.embedding.weight

    def at(self, ids: Tensor, places: Tensor | None, kept: Tensor | None = None) -> Tensor:
        vectors = self.vectors(ids, kept) * self.embedding.embedding_dim**0.5
        return self.output(self.layers(vectors, places)[0])


CORES: dict[str, Callable[[int], nn.Module]] = {
    "SRN": lambda width: nn.RNN(width, width, batch_first=True),
    "LSTM": lambda width: nn.LSTM(width, width, batch_first=True),
    "Transformer": AttentionLayers,
}
READOUTS = ("last state", "tied", "attention over states", "attention over words")


class Reader(Network):
    """A `core` that turns words into states, and a `readout` that names the next word.

    The core is "SRN" (tanh units), "LSTM" or "Transformer". The read-out scores every word against:

    - "last state": the latest state;
    - "tied": the same, with one vector a word for both input and output;
    - "attention over states": a normalised mean of the states so far, each weighted by how well
      its key fits a query from the latest;
    - "attention over words": the same mean, of the words' own vectors. The states then decide
      where to look, and have no other say in what is named.

    Word vectors start uniform within `scale` of 0.

    >>> from functools import partial
    >>> from systematicity.modern import Reader, train_network
    >>> network = partial(Reader, core="LSTM", readout="tied")
    >>> train_network(network, [["owls", "hunt"]] * 9, epochs=40).next_word(["owls"]).idxmax()
    'hunt'
    """

    def __init__(
        self,
        words: int,
        width: int,
        core: str = "SRN",
        readout: str = "attention over words",
        scale: float = SCALE,
    ) -> None:
        super().__init__()
        check_choice("core", core, tuple(CORES))
        check_choice("readout", readout, READOUTS)
        check_positive("scale", scale)
        self.kind = core
        self.readout = readout
        self.stacked = False  # whether it stands in for many networks, under `torch.vmap`
        self.embedding = nn.Embedding(words, width)
        nn.init.uniform_(self.embedding.weight, -scale, scale)
        self.core = CORES[core](width)
        self.output = nn.Linear(width, words)
        if readout == "tied":
            self.output.weight = self.embedding.weight
        if readout.startswith("attention"):
            self.query, self.key = nn.Linear(width, width), nn.Linear(width, width, bias=False)

    def at(self, ids: Tensor, places: Tensor | None, kept: Tensor | None = None) -> Tensor:
        vectors = self.vectors(ids, kept)
        if not self.readout.startswith("attention"):
            return self.output(self._states(ids, vectors, kept, places))
        states = self._states(ids, vectors, kept, None)
        # Turning one query by the key matrix is less work than turning every state.
        queries = self.query(pick(states, places)) @ self.key.weight
        found = attend(queries, states, self.values(vectors, states), places)
        return self.output(nn.functional.layer_norm(found, found.shape[2:]))

    def _states(
        self, ids: Tensor, vectors: Tensor, kept: Tensor | None, places: Tensor | None
    ) -> Tensor:
        if self.kind == "Transformer":
            return self.core(vectors, places)[0]
        if not self.stacked:
            return pick(self.core(vectors)[0], places)
        if kept is None:  # then a word adds the same wherever it stands
            table = input_sums(self.core, self.embedding.weight)
            words = [nn.functional.embedding(word, table) for word in ids.T]
        else:
            words = [input_sums(self.core, word) for word in vectors.unbind(dim=1)]
        return pick(unroll(self.core, words), places)

    def values(self, vectors: Tensor, states: Tensor) -> Tensor:
        """What attention fetches from each place. A subclass may fetch something else."""
        return vectors if self.readout == "attention over words" else states
