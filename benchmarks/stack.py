"""Twenty seeds of the SRN with attention, against plain PyTorch and against JAX."""

from timing import best_of, compare  # isort: skip

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch
from torch import nn

from systematicity import load_test
from systematicity.modern import train_attention_srn
from systematicity.modern.training import train_together

SEEDS, SIZE, BATCH, EPOCHS, RATE = range(20), 6400, 128, 4, 0.01
STEPS = EPOCHS * SIZE // BATCH
test = load_test("who-did-what")
corpora = [test.corpus(SIZE, seed) for seed in SEEDS]
train = partial(train_attention_srn, vocabulary=test.vocabulary, answers_only=True, epochs=EPOCHS)
starts = [train(corpus, seed, epochs=0).network for corpus, seed in zip(corpora, SEEDS)]


def ready_made(corpus, seed):
    """Each step's padded questions, their last places and their answers, in the library's order."""
    number = {word: i for i, word in enumerate(test.vocabulary)}
    ids = np.zeros((SIZE, max(map(len, corpus)) - 1), int)
    for row, sentence in zip(ids, corpus):
        row[: len(sentence) - 1] = [number[word] for word in ("[end]", *sentence[:-2])]
    last = np.array([len(sentence) - 2 for sentence in corpus])
    answers = np.array([number[sentence[-2]] for sentence in corpus])
    rng = np.random.default_rng(seed)
    order = np.concatenate([rng.permutation(SIZE) for _ in range(EPOCHS)]).reshape(STEPS, BATCH)
    return ids[order], last[order], answers[order]


data = [ready_made(corpus, seed) for corpus, seed in zip(corpora, SEEDS)]


def ours():
    models = train_together([train] * len(SEEDS), corpora, SEEDS)
    return models[0].network.output.bias.detach().numpy()


def with_pytorch(seed):
    network = train(corpora[seed][:1], seed, epochs=0).network
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for step, (ids, last, answers) in enumerate(zip(*map(torch.tensor, data[seed]))):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        words = network.embedding(ids)
        states, _ = network.core(words)
        query = network.query(states[torch.arange(BATCH), last])[:, None]
        seen = (torch.arange(ids.shape[1]) <= last[:, None])[:, None]
        found = nn.functional.scaled_dot_product_attention(query, network.key(states), words, seen)
        logits = network.output(torch.layer_norm(found[:, 0], [32]))
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, answers).backward()
        optimiser.step()
    return network.output.bias.detach().numpy()


def loss(w, ids, last, answers):
    def read(state, word):
        sums = word @ w["core.weight_ih_l0"].T + state @ w["core.weight_hh_l0"].T
        state = jnp.tanh(sums + w["core.bias_ih_l0"] + w["core.bias_hh_l0"])
        return state, state

    words = w["embedding.weight"][ids.T]
    _, states = jax.lax.scan(read, jnp.zeros_like(words[0]), words)
    query = states[last, jnp.arange(BATCH)] @ w["query.weight"].T + w["query.bias"]
    fit = (states * (query @ w["key.weight"])).sum(axis=2) / 32**0.5
    fit = jnp.where(jnp.arange(len(words))[:, None] > last, -jnp.inf, fit)
    found = (jax.nn.softmax(fit, axis=0)[..., None] * words).sum(axis=0)
    logits = jax.nn.standardize(found) @ w["output.weight"].T + w["output.bias"]
    return -jax.nn.log_softmax(logits)[jnp.arange(BATCH), answers].mean()


@jax.jit
@jax.vmap
def descend(weights, batches):
    def adam(carried, batch):
        w, mean, square, t = carried
        gradient = jax.grad(loss)(w, *batch)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
        square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g**2, square, gradient)
        rate = RATE * (1 - (t - 1) / STEPS) / (1 - 0.9**t)

        def move(each, m, s):
            return each - rate * m / (jnp.sqrt(s / (1 - 0.999**t)) + 1e-8)

        return (jax.tree.map(move, w, mean, square), mean, square, t + 1), None

    zeros = jax.tree.map(jnp.zeros_like, weights)
    return jax.lax.scan(adam, (weights, zeros, zeros, 1.0), batches)[0][0]


def with_jax():
    names = starts[0].state_dict()
    weights = {name: np.stack([n.state_dict()[name].numpy() for n in starts]) for name in names}
    return np.asarray(descend(weights, [*map(np.stack, zip(*data))])["output.bias"][0])


expected = ours()
for name, bias in {"PyTorch": with_pytorch(0), "JAX": with_jax()}.items():
    assert np.allclose(bias, expected, atol=1e-3), f"{name} trains another network"
seconds = {
    "ours": best_of(ours, 2),
    "PyTorch, seed by seed": best_of(lambda: [*map(with_pytorch, SEEDS)], 1),
    "JAX scan + vmap, compiled": best_of(with_jax, 2),
}
compare("Twenty SRNs with attention", "seconds", seconds, {"PyTorch, seed by seed": 3})
