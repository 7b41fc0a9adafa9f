"""Online backpropagation for the SRN, compiled. The tests hold it to the plain NumPy loop.

Matrices have one row per source unit and are padded to whole lanes. A hidden unit that is always
1 carries the biases. Each weight update waits for the matrix's next use and shares that pass
over memory. Vectors are rows of one scratch array, passed by their offsets.

Backpropagation through time sends several errors to each context, on successive words. They are
summed while the context is recent, and written to the recurrent weights once. Meanwhile the
weights stand for `w + sum(outer(context, owed))` over those contexts, so nothing is approximated.
"""

from typing import NamedTuple

import numpy as np

from .simd import (
    WIDTH,
    add,
    div,
    exp,
    fma,
    kernel,
    larger,
    largest,
    load,
    mul,
    splat,
    spread,
    store,
    sub,
    total,
)

FIXED_ROWS = 5  # scratch rows before the rings of recent steps
MOST_HELD = 16  # contexts whose updates wait; each one adds work to every step back


class Layers(NamedTuple):
    """The weights, with transposed copies for the backward pass, and the input codes."""

    inputs: np.ndarray
    recurrent: np.ndarray
    recurrent_back: np.ndarray
    output: np.ndarray
    output_back: np.ndarray
    code_starts: np.ndarray
    code_features: np.ndarray
    code_values: np.ndarray


def scratch_rows(bptt: int) -> int:
    """The fixed rows, and four rings that are each a power of two long."""
    return FIXED_ROWS + 4 * 2 ** (bptt + 1).bit_length()


@kernel(inline="always")
def _sweep(w: np.ndarray, v: np.ndarray, left: int, right: int, x: int, result: int) -> None:
    """w += outer(left, right), and then result = x @ w."""
    n = w.shape[1]
    for j in range(0, n, WIDTH):
        change = load(v, right + j)
        even = splat(0)
        odd = splat(0)
        for i in range(0, len(w), 2):
            a = fma(spread(v, left + i), change, load(w, i * n + j))
            b = fma(spread(v, left + i + 1), change, load(w, i * n + n + j))
            store(w, i * n + j, a)
            store(w, i * n + n + j, b)
            even, odd = fma(spread(v, x + i), a, even), fma(spread(v, x + i + 1), b, odd)
        store(v, result + j, add(even, odd))


@kernel(inline="always")
def _product(w: np.ndarray, v: np.ndarray, x: int, result: int) -> None:
    """result = x @ w."""
    n = w.shape[1]
    for j in range(0, n, WIDTH):
        even, odd = splat(0), splat(0)
        for i in range(0, len(w), 2):
            even = fma(spread(v, x + i), load(w, i * n + j), even)
            odd = fma(spread(v, x + i + 1), load(w, i * n + n + j), odd)
        store(v, result + j, add(even, odd))


@kernel(inline="always")
def _add_held(v: np.ndarray, left: int, right: int, x: int, result: int, size: int) -> None:
    """result += x @ outer(left, right)."""
    products = splat(0)
    for j in range(0, size, WIDTH):
        products = fma(load(v, x + j), load(v, left + j), products)
    weight = splat(total(products))
    for j in range(0, size, WIDTH):
        store(v, result + j, fma(weight, load(v, right + j), load(v, result + j)))


@kernel(inline="always")
def _add_outer(w: np.ndarray, v: np.ndarray, left: int, right: int) -> None:
    n = w.shape[1]
    for j in range(0, n, WIDTH):
        change = load(v, right + j)
        for i in range(len(w)):
            store(w, i * n + j, fma(spread(v, left + i), change, load(w, i * n + j)))


@kernel(inline="always")
def _softmax_error(v: np.ndarray, at: int, size: int, target: int, rate: np.float32) -> float:
    """Replace logits by rate * (target - softmax), and return the cross-entropy."""
    top = load(v, at)
    mass = splat(0)
    for j in range(WIDTH, size, WIDTH):
        top = larger(top, load(v, at + j))
    peak = largest(top)
    margin = peak - v[at + target]
    for j in range(at, at + size, WIDTH):
        store(v, j, exp(sub(load(v, j), splat(peak))))
        mass = add(mass, load(v, j))
    for j in range(at, at + size, WIDTH):
        store(v, j, mul(load(v, j), splat(-rate / total(mass))))
    v[at + target] += rate
    return margin + np.log(total(mass))


@kernel(inline="always")
def _through_sigmoid(v: np.ndarray, error: int, activity: int, size: int) -> None:
    for j in range(0, size, WIDTH):
        a = load(v, activity + j)
        store(v, error + j, mul(load(v, error + j), mul(a, sub(splat(1), a))))


@kernel(nogil=True, error_model="numpy")
def train_words(
    layers: Layers,
    v: np.ndarray,
    state: np.ndarray,
    words: np.ndarray,
    targets: np.ndarray,
    first: int,
    last: int,
    rate: np.float32,
    bptt: int,
    reset_at: int,
) -> float:
    """Learn from `words[first:last]` in place, and return the summed cross-entropy.

    `v` is zeroed scratch space that carries the recent past from one call to the next.
    `state` is left holding the hidden units. The context is cleared at the word `reset_at`.
    A negative target teaches nothing.
    """
    w_in, w_rec, w_rec_back, w_out, w_out_back, starts, features, values = layers
    hidden = len(state)
    n = w_rec.shape[1]
    held = min(bptt, MOST_HELD)
    row = max(n, w_out.shape[1])
    ring = (len(v) // row - FIXED_ROWS) // 4
    wrap = ring - 1  # t & wrap is t % ring, without a division
    zero, is_unit, is_bias, output = 0, row, 2 * row, 3 * row
    contexts = FIXED_ROWS * row
    states = contexts + ring * row
    owed = states + ring * row
    errors = owed + ring * row
    v[is_unit : is_unit + hidden] = 1
    v[is_bias + hidden] = 1
    loss = 0.0
    for t in range(first, last):
        now = (t & wrap) * row
        due = ((t - held - 1) & wrap) * row
        h = states + now
        h_before = states + ((t - 1) & wrap) * row
        context = contexts + now
        out, out_before = output + (t & 1) * row, output + (~t & 1) * row
        source = is_bias if t == 0 or words[t] == reset_at else h_before
        for j in range(0, n, WIDTH):
            store(v, context + j, load(v, source + j))

        _sweep(w_rec, v, contexts + due, owed + due, context, h)
        for age in range(1, held + 1):
            then = ((t - age) & wrap) * row
            _add_held(v, contexts + then, owed + then, context, h, n)
        for j in range(0, n, WIDTH):
            net = load(v, h + j)
            for i in range(starts[words[t]], starts[words[t] + 1]):
                net = fma(spread(values, i), load(w_in, features[i] * n + j), net)
            activity = div(load(v, is_unit + j), add(splat(1), exp(sub(splat(0), net))))
            store(v, h + j, add(activity, load(v, is_bias + j)))
        _sweep(w_out, v, h_before, out_before, h, out)
        taught = np.float32(targets[t] >= 0)
        loss += taught * _softmax_error(v, out, w_out.shape[1], max(targets[t], 0), rate * taught)

        _sweep(w_out_back, v, out_before, h_before, out, errors)
        _through_sigmoid(v, errors, h, n)
        # Without a target no error goes back, but the first step also writes a waiting update.
        depth = min(bptt, t, bptt if taught else 1)
        for back in range(depth):
            error = errors + back * row
            if back == 0:
                _sweep(w_rec_back, v, owed + due, contexts + due, error, error + row)
            else:
                _product(w_rec_back, v, error, error + row)
            for age in range(1, held + 1):
                then = ((t - age) & wrap) * row
                _add_held(v, owed + then, contexts + then, error, error + row, n)
            _through_sigmoid(v, error + row, contexts + ((t - back) & wrap) * row, n)

        for back in range(depth + 1):
            error = errors + back * row
            word = words[t - back]
            then = ((t - back) & wrap) * row
            for i in range(starts[word], starts[word + 1]):
                for j in range(0, n, WIDTH):
                    at = features[i] * n + j
                    store(w_in, at, fma(spread(values, i), load(v, error + j), load(w_in, at)))
            if back <= held:
                so_far = owed + then if back else zero
                for j in range(0, n, WIDTH):
                    store(v, owed + then + j, add(load(v, so_far + j), load(v, error + j)))
            else:
                _add_outer(w_rec, v, contexts + then, error)
                _add_outer(w_rec_back, v, error, contexts + then)

    # Write the updates that are still waiting.
    h = states + ((last - 1) & wrap) * row
    out = output + ((last - 1) & 1) * row
    for t in range(last - 1 - held, last):
        then = (t & wrap) * row
        _add_outer(w_rec, v, contexts + then, owed + then)
        _add_outer(w_rec_back, v, owed + then, contexts + then)
    _add_outer(w_out, v, h, out)
    _add_outer(w_out_back, v, out, h)
    v[out : out + row] = 0
    v[owed:errors] = 0
    for i in range(hidden):
        state[i] = v[h + i]
    return loss
