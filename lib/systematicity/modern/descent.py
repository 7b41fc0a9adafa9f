"""Gradient descent, for one network or for a stack of `Reader`s."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from math import ceil, inf
from numbers import Real
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state

from ..inputs import check_count, check_positive
from .batching import Lesson, Part, batches
from .layers import pick
from .networks import takes_places

Call = Callable[..., Tensor]  # of a network's arguments, each with a first dimension of seeds


@dataclass(frozen=True)
class Settings:
    """The options of `train_network`."""

    width: int
    epochs: int
    batch: int
    rate: float
    decay: float
    warmup: float
    clip: float | None
    dropout: float
    answers_only: bool

    def __post_init__(self) -> None:
        check_count("epochs", self.epochs, least=0)
        check_count("batch", self.batch)
        check_positive("rate", self.rate)
        if self.clip is not None:
            check_positive("clip", self.clip)
        for name, limit in {"decay": inf, "warmup": 1, "dropout": 1}.items():
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) < limit):
                raise ValueError(f"{name} must be at least 0 and below {limit}, not {value!r}")


def descend(
    networks: list[nn.Module], lessons: list[Lesson], settings: Settings, device: str
) -> None:
    """Train each network in place, on its own lesson."""
    call, weights = _stack(networks) if len(networks) > 1 else _alone(networks[0])
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=settings.decay, fused=True)
    count = len(lessons[0].corpus.sentences)
    size = settings.batch
    steps = settings.epochs * ceil(count / size)
    # Every target counts the same, whichever batch it is in.
    targets = [count if settings.answers_only else len(own.corpus.ids) for own in lessons]
    worth = torch.tensor([count / (size * each) for each in targets], device=device)
    for step, parts in enumerate(batches(lessons, settings.epochs, size, settings.width)):
        warmed = min(1, (step + 1) / (settings.warmup * steps)) if settings.warmup else 1
        optimiser.param_groups[0]["lr"] = settings.rate * warmed * (1 - step / steps)
        optimiser.zero_grad()
        losses = sum(_losses(call, part, settings.answers_only, device) for part in parts)
        (losses * worth).sum().backward()
        if settings.clip:
            gradients = [part.grad for part in weights.values() if part.grad is not None]
            _clip(gradients, len(networks), settings.clip)
        optimiser.step()
    if not all(values.isfinite().all() for values in weights.values()):
        raise ValueError(f"training diverged: lower the learning rate, rate = {settings.rate:g}")
    if len(networks) > 1:
        for i, network in enumerate(networks):
            for name, own in network.named_parameters():
                own.detach().copy_(weights[name][i].detach())


def _alone(network: nn.Module) -> tuple[Call, dict[str, Tensor]]:
    def call(ids: Tensor, places: Tensor | None = None, kept: Tensor | None = None) -> Tensor:
        wanted = None if places is None else places[0]
        if takes_places(network):
            return network(ids[0], wanted, None if kept is None else kept[0])[None]
        return pick(network(ids[0]), wanted)[None]

    return call, dict(network.named_parameters())


def _stack(networks: list[nn.Module]) -> tuple[Call, dict[str, Tensor]]:
    weights, _ = stack_module_state(networks)
    stand_in: Any = deepcopy(networks[0])
    stand_in.stacked = True
    run = torch.vmap(partial(functional_call, stand_in))
    return lambda ids, **more: run(weights, ids, more), weights


def _losses(call: Call, part: Part, answers_only: bool, device: str) -> Tensor:
    """Each seed's cross-entropy, summed over the targets of one part of a batch."""
    ids = part.rows[..., :-1]
    targets = part.rows[..., 1:]
    more = {}
    if answers_only:  # a row is [end], the question, the answer and [end]
        more["places"] = part.lengths[..., None] - 2
        ids, targets = ids[..., :-1], np.take_along_axis(targets, more["places"], axis=2)
    if part.kept is not None:
        more["kept"] = part.kept[:, :, : ids.shape[2]]
    tensor = partial(torch.as_tensor, device=device)
    logits = call(tensor(ids.clip(0)), **{name: tensor(array) for name, array in more.items()})
    each = nn.functional.cross_entropy(
        logits.flatten(0, 2), tensor(targets).flatten(), reduction="none"
    )
    return each.view(len(ids), -1).sum(dim=1)


def _clip(gradients: list[Tensor], seeds: int, limit: float) -> None:
    """Shorten each seed's gradient to `limit`. PyTorch's own would take the stack for one."""
    lengths = torch.stack([part.reshape(seeds, -1).norm(dim=1) for part in gradients])
    factor = (limit / lengths.norm(dim=0)).clamp(max=1)
    for part in gradients:
        part.mul_(factor.view(-1, *[1] * (part.ndim - 1)) if seeds > 1 else factor[0])
