"""The book's PyTorch networks as plain arrays."""

from typing import Any

import torch
from torch import nn

from ..prefixes import END, Word
from ..storage import npz
from .layers import AttentionLayers
from .networks import Reader, Recurrent, Transformer

NETWORKS: dict[str, Any] = {"LSTM": Recurrent, "Transformer": Transformer, "Reader": Reader}


def to_arrays(network: Any, vocabulary: tuple[Word, ...]) -> tuple[str, dict[str, Any]]:
    """The network's name, and its arrays."""
    name = next((name for name, kind in NETWORKS.items() if type(network) is kind), None)
    if name is None or (name == "LSTM" and type(network.layer) is not nn.LSTM):
        raise ValueError(
            "only the book's own networks can be saved here; for another, use "
            "torch.save(model.network.state_dict(), path)"
        )
    arrays = {key: weights.cpu().numpy() for key, weights in network.state_dict().items()}
    arrays |= {"vocabulary": vocabulary, "tied": network.output.weight is network.embedding.weight}
    if name == "Reader":
        arrays |= {"core": network.kind, "readout": network.readout}
    return name, arrays


def from_arrays(arrays: Any) -> tuple[nn.Module, tuple[Word, ...]]:
    """The network, and its vocabulary."""
    words = npz.words(arrays, "vocabulary")
    (_, width) = arrays["embedding.weight"].shape
    if END not in words or not width:
        raise ValueError(f"it needs {END} among its words, and vectors for them")
    name = str(arrays["model"])
    design = [str(arrays["core"]), str(arrays["readout"])] if name == "Reader" else []
    with torch.device("meta"):  # no memory is set aside, and no random number drawn
        network = NETWORKS[name](len(words), width, *design)
    for key, part in network.named_children():
        if isinstance(part, AttentionLayers) and f"{key}.positions" not in arrays:
            part.positions = None
    weights = {
        key: torch.tensor(npz.numbers(arrays, key, *empty.shape), dtype=torch.float32)
        for key, empty in network.state_dict().items()
    }
    network.load_state_dict(weights, assign=True)
    if arrays["tied"]:
        network.output.weight = network.embedding.weight
    return network, words
