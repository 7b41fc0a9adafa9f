"""Oja's rule, compiled. The tests hold it to the plain NumPy rule.

The weights outgrow the first-level cache, so applying each update at once would spend its time
moving them. Updates are held back instead, and written sixteen at a time by two matrix products.
With the held inputs z and their encodings c as the columns of Z and C, the weights stand at

    W + S (Z - W.T C).T

and one more update only multiplies S by (I - eta c c.T) and gives it the column eta c. So nothing
is approximated. In the code W and S are transposed, which lets the encoder skip an input's zeros.
"""

import numpy as np

from .simd import WIDTH, aligned, fma, kernel, load, splat, spread, store, total

ROWS = 4  # rows in a tile of a matrix product
HELD = WIDTH  # updates held back, one in each lane


@kernel(inline="always")
def _dot(x: np.ndarray, matrix: np.ndarray, row: int) -> float:
    """x @ matrix[row]."""
    lanes = splat(0)
    for j in range(0, len(x), WIDTH):
        lanes = fma(load(x, j), load(matrix, row * len(x) + j), lanes)
    return total(lanes)


@kernel(inline="always")
def _add_rows(x: np.ndarray, scales: np.ndarray, rows: np.ndarray, matrix: np.ndarray) -> None:
    """x += scales @ matrix[rows], for a number of rows that is a multiple of four."""
    n = len(x)
    for i in range(0, len(rows), 4):
        a, b = spread(scales, i), spread(scales, i + 1)
        c, d = spread(scales, i + 2), spread(scales, i + 3)
        p, q, r, s = rows[i] * n, rows[i + 1] * n, rows[i + 2] * n, rows[i + 3] * n
        for j in range(0, n, WIDTH):
            lanes = fma(b, load(matrix, q + j), fma(a, load(matrix, p + j), load(x, j)))
            store(x, j, fma(d, load(matrix, s + j), fma(c, load(matrix, r + j), lanes)))


@kernel()
def _add_product(out: np.ndarray, left: np.ndarray, right: np.ndarray, inner: int) -> None:
    """out += left[:, :inner] @ right[:inner]."""
    n, m = out.shape[1], left.shape[1]
    for i in range(0, len(out), ROWS):
        for j in range(0, n, WIDTH):
            at = i * n + j
            a, b = load(out, at), load(out, at + n)
            c, d = load(out, at + 2 * n), load(out, at + 3 * n)
            for t in range(inner):
                lanes = load(right, t * n + j)
                first = i * m + t
                a, b = fma(spread(left, first), lanes, a), fma(spread(left, first + m), lanes, b)
                c = fma(spread(left, first + 2 * m), lanes, c)
                d = fma(spread(left, first + 3 * m), lanes, d)
            store(out, at, a)
            store(out, at + n, b)
            store(out, at + 2 * n, c)
            store(out, at + 3 * n, d)


@kernel(inline="always")
def _gather(table: np.ndarray, children: np.ndarray, values: np.ndarray, places: np.ndarray) -> int:
    """List the non-zero numbers of z, and pad the list to a multiple of four; give their count."""
    count = 0
    k = table.shape[1]
    for slot, child in enumerate(children):
        for j in range(k):
            values[np.uintp(count)], places[np.uintp(count)] = table[child, j], slot * k + j
            count += table[child, j] != 0
    values[count : count + 4] = 0
    return count


@kernel()
def _epoch(w: np.ndarray, table: np.ndarray, nodes: np.ndarray, eta: np.float32) -> None:
    n, m = w.shape
    k = table.shape[1]
    inputs, negated, steps = aligned(n, HELD), aligned(m, HELD), aligned(HELD, m)  # Z, -C and S
    c, overlaps = aligned(1, m)[0], aligned(1, HELD)[0]
    values = aligned(1, n + 4)[0]
    places = np.zeros(n + 4, np.int64)
    every = np.arange(m)
    for node in range(len(nodes)):
        held = node % HELD
        count = _gather(table, nodes[node, :-1], values, places)
        active = places[: -(-count // 4) * 4]
        c[:] = 0
        overlaps[:] = 0
        _add_rows(c, values, active, w)
        _add_rows(overlaps, values, active, inputs)
        _add_rows(overlaps, c, every, negated)
        _add_rows(c, overlaps, every[: -(-held // 4) * 4], steps)
        for i in range(held + 1):
            scale = splat(eta if i == held else -eta * _dot(c, steps, i))
            for j in range(0, m, WIDTH):
                store(steps, i * m + j, fma(scale, load(c, j), load(steps, i * m + j)))
        for i in range(count):
            inputs[places[i], held] = values[i]
        result = table[nodes[node, -1]]
        for i in range(k):
            result[i], negated[i, held] = c[i], -c[i]
        if held == HELD - 1 or node == len(nodes) - 1:
            _add_product(inputs, w, negated, k)
            _add_product(w, inputs, steps, held + 1)
            inputs[:] = 0
            negated[:] = 0
            steps[:] = 0


@kernel(nogil=True)
def oja_epochs(
    w: np.ndarray, table: np.ndarray, nodes: np.ndarray, eta: np.float32, epochs: int
) -> bool:
    """Train in place; False if the weights diverge. `table` holds codes, then subtrees' vectors."""
    for _ in range(epochs):
        _epoch(w, table, nodes, eta)
        wild = 0
        for i in range(len(w)):
            for j in range(w.shape[1]):
                size = abs(w[i, j])
                # Weights from unused inputs decay for ever, and denormal numbers are slow.
                w[i, j] = 0 if size < np.float32(1e-15) else w[i, j]
                wild += not size < np.float32(1e3)
        if wild:
            return False
    return True
