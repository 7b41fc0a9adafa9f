"""Child processes that never outlive the build."""

import os
import signal
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from . import STOP_SIGNALS, child


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ignore signals during a moment's work that must not be left half done."""
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


class Processes:
    """Runs Python commands from any thread. Leaving the block kills all that still run."""

    def __init__(self) -> None:
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self.closed = False

    def python(
        self, command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None
    ) -> tuple[bool, str]:
        """Run `module:function`; return whether it succeeded, and what it said.

        That comes through a pipe, since a full disk could not hold the message that it is full.
        """
        mark = uuid.uuid4().hex
        with self._lock:
            if self.closed:
                return False, ""
            process = self._running[mark] = subprocess.Popen(
                [sys.executable, "-P", "-m", child.__name__, str(os.getpid()), *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env={**os.environ, **(env or {}), child.MARK: mark, "PYTHONUTF8": "1"},
                start_new_session=True,  # Ctrl-C is for the build to handle
            )
        assert process.stdout
        with process.stdout, ThreadPoolExecutor(1) as reader:
            said = reader.submit(process.stdout.read)
            try:
                process.wait()
            finally:
                self._kill(mark)  # a dead kernel leaves its workers, which hold the pipe open
        return process.returncode == 0, said.result().decode(errors="replace")

    def _kill(self, mark: str) -> None:
        with uninterrupted():
            if process := self._running.pop(mark, None):
                process.kill()
                process.wait()
                child.kill_family(mark)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with uninterrupted(), self._lock:
            self.closed = True
            for mark in list(self._running):
                self._kill(mark)
