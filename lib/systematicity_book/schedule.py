"""Run chapters side by side, share out the cores, and tell the terminal how far they are."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

import joblib

from systematicity._run import record

from .processes import Processes

REPORT_EVERY = 30  # seconds


@dataclass
class Task:
    """`folder` holds its record. `before` is how many seconds it took the last time, if known."""

    name: str
    reason: str
    folder: Path
    run: Callable[[Processes], None]
    before: float = 0.0
    started: float = field(init=False)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def timed(self, processes: Processes) -> float:
        self.run(processes)
        return self.elapsed


def tell(news: str, margin: str = "") -> None:
    print(f"{margin:7} {news}", flush=True)


def run_all(tasks: list[Task], small: bool, meanwhile: Callable[[], None]) -> None:
    """After a failure nothing more starts, but what is running may finish and be kept.

    A chapter is serial between its sweeps, so two at a time keep the cores busier than one.
    `meanwhile` is called now and then, while chapters are running.
    """
    cores = joblib.cpu_count()
    lanes = min(cores, 8 if small else 2)
    waiting = list(tasks)
    running = dict[Future[float], Task]()
    done = 0
    failure = None
    with ThreadPoolExecutor(lanes) as pool, Processes() as processes:
        while running or (waiting and not failure):
            starting = [] if failure else waiting[: lanes - len(running)]
            for task in (active := [*running.values(), *starting]):
                _allow(task, 1 if small else -(-cores // len(active)))
            for task in starting:
                tell(f"{task.name} runs: {task.reason}")
                task.started = time.monotonic()
                running[pool.submit(task.timed, processes)] = waiting.pop(0)
            if not failure:
                meanwhile()
            finished = wait(running, REPORT_EVERY, FIRST_COMPLETED).done
            for future in finished:
                task = running.pop(future)
                if future.exception():
                    failure = failure or future.exception()
                    tell(f"{task.name} failed" + ("; the rest may finish" if running else ""))
                else:
                    done += 1
                    tell(f"{task.name}: {future.result():.0f} s", f"[{done:2}/{len(tasks)}]")
            for task in running.values():
                if task.elapsed >= REPORT_EVERY:
                    tell(progress(task))
    if failure:
        raise failure


def _allow(task: Task, cores: int) -> None:
    """Each sweep reads this as it starts, so the last chapter gets the cores that others left."""
    task.folder.mkdir(parents=True, exist_ok=True)
    record.post(task.folder, "cores", cores)


def progress(task: Task) -> str:
    """Facts, and no forecast: runs differ too much in cost, and so does the machine's load."""
    said = f"{task.name}: {_spoken(task.elapsed)} so far"
    if sweep := record.posted(task.folder, "progress"):
        said += f", {sweep[0]} of {sweep[1]} runs of a sweep"
    if task.before:
        said += f"; the last time it took {_spoken(task.before)}"
    return said


def _spoken(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
