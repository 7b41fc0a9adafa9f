"""What a long job is doing, on one line that goes when the job ends. No built page shows it."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from tqdm import tqdm

from . import record

Result = TypeVar("Result")


class Line:
    """A line under a notebook's cell, or on a terminal."""

    def __init__(self) -> None:
        self.text = ""
        self._display: Any = None

    def show(self, text: str) -> None:
        """Replace the line's text. Empty text clears it."""
        if record.folder() or text == self.text:
            return
        if _in_kernel():
            self._show_in_notebook(text)
        elif sys.stderr and sys.stderr.isatty():
            print(f"\r{' ' * len(self.text)}\r{text}", end="", file=sys.stderr, flush=True)
        self.text = text

    def _show_in_notebook(self, text: str) -> None:
        """As a display, since stderr would leave an empty red box under the cell."""
        from IPython.display import display

        content = {"text/plain": text} if text else {"text/html": "<span></span>"}
        if self._display:
            self._display.update(content, raw=True)
        else:
            self._display = display(content, raw=True, display_id=True)


def _in_kernel() -> bool:
    """A script may import ipykernel too, so ask for the shell that is running."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def notice(text: str) -> Iterator[None]:
    """Show `text` while the block runs."""
    line = Line()
    line.show(text)
    try:
        yield
    finally:
        line.show("")


def with_progress(results: Iterable[Result], total: int) -> Iterator[Result]:
    """The results, with a bar once a second has passed. A build is told, and reports it itself."""
    line = Line()
    build = record.folder()
    started = shown = time.monotonic()
    record.post(build, "progress", [0, total, 0])
    try:
        for done, result in enumerate(results, start=1):
            now = time.monotonic()
            record.post(build, "progress", [done, total, now - started])
            if now > shown + 1:
                line.show(tqdm.format_meter(done, total, now - started, ncols=70))
                shown = now
            yield result
    finally:
        line.show("")
        record.post(build, "progress", None)
