"""How far a sweep is: for the build that runs it, a notebook, or a terminal."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

from . import record

Result = TypeVar("Result")


def with_progress(results: Iterable[Result], total: int) -> Iterable[Result]:
    if record.folder():
        return _to_build(results, total)
    if _in_kernel():
        return _in_notebook(results, total)
    return tqdm(results, total=total, delay=1, leave=False)


def _in_kernel() -> bool:
    """A script may import ipykernel too, so ask for the shell that is running."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _to_build(results: Iterable[Result], total: int) -> Iterator[Result]:
    root, started = record.folder(), time.monotonic()
    record.post(root, "progress", [0, total, 0])
    for done, result in enumerate(results, start=1):
        record.post(root, "progress", [done, total, time.monotonic() - started])
        yield result
    record.post(root, "progress", None)


def _in_notebook(results: Iterable[Result], total: int) -> Iterator[Result]:
    """tqdm's own bar goes to stderr, which leaves an empty red box under the cell."""
    from IPython.display import DisplayHandle

    line, started, shown = DisplayHandle(), time.monotonic(), 0.0
    for done, result in enumerate(results, start=1):
        if (elapsed := time.monotonic() - started) > shown + 1:
            bar = {"text/plain": tqdm.format_meter(done, total, elapsed, ncols=70)}
            (line.update if shown else line.display)(bar, raw=True)
            shown = elapsed
        yield result
    if shown:
        line.update({"text/html": "<span></span>"}, raw=True)
