"""Bring chapters' results up to date, and say which result each page is to show."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from systematicity._run import record
from systematicity.inputs import Unavailable

from . import BuildError
from .chapters import Chapter
from .copies import stage_book
from .execute import RECORD, changed_since_read, execute
from .jobs import Job, Order
from .kept import Result, Results
from .keys import Keys, changes
from .layout import Page, announcement
from .processes import Processes
from .schedule import Task, run_all, tell


class Runner:
    def __init__(
        self, order: Order, stage: Path, output: Path, scheduler: str | None, fresh: bool
    ) -> None:
        self.order, self.stage, self.output, self.fresh = order, stage, output, fresh
        self.env = {record.SHARED: str(stage / "shared")}
        self.env |= {record.SCHEDULER: scheduler} if scheduler else {}
        self.results, self.keys = Results(output), Keys(stage / "source")
        self.results.folder.mkdir(exist_ok=True)
        self.unavailable = dict[str, str]()  # why a chapter could not have its model or its data

    def pages(self) -> list[Page]:
        """A page for each chapter: from its job if it has one, and otherwise from what is kept."""
        chapters, jobs = [c for c in self.order.chapters if not c.missing_packages], self.order.jobs
        found = self.run([job for job in jobs if not job.chapter.is_summary], [])
        ordinary = [found.get(c.name) or self._kept(c) for c in chapters if not c.is_summary]
        # A result that is judged and up to date needs neither model nor data.
        ordinary = [p for p in ordinary if p.name not in self.unavailable or not p.notice]
        found = {page.name: page for page in ordinary}
        found |= self.run([job for job in jobs if job.chapter.is_summary], ordinary)
        return [found[chapter.name] for chapter in chapters if chapter.name in found]

    def _kept(self, chapter: Chapter) -> Page:
        wanted = Job(chapter)
        damaged = self.results.has_file(wanted) and not self.results.get(wanted)
        if damaged:
            tell(f"{chapter.name}'s kept result cannot be read; build it again")
        if (own := self.results.get(wanted)) and not self._changes(wanted, own):
            return Page(wanted, own)
        if not (kept := self.results.best(wanted)):
            return Page(wanted)
        if stale := self._changes(*kept) or "the result that belongs here was damaged" * damaged:
            tell(f"{chapter.name} is out of date, and is shown as such: {stale}")
        return Page(*kept, stale)

    def _changes(self, job: Job, result: Result) -> str:
        return changes(result.key, self.keys.of(job, result.reads, _summary([])))

    def run(self, jobs: list[Job], others: list[Page]) -> dict[str, Page]:
        """Run those jobs that need it. They can read the claims of the `others`."""
        told, tasks = _summary(others), []
        # Chapters that need extra packages are the slow ones. Started last, one would end alone.
        for job in sorted(jobs, key=lambda job: not job.chapter.options.get("needs")):
            kept, name = self.results.get(job), job.chapter.name
            key = self.keys.of(job, kept.reads if kept else (), told)
            if self.fresh:
                reason = "--fresh was given"
            elif kept:
                reason = changes(kept.key, key)
            elif self.results.has_file(job):
                reason = "its kept result cannot be read"
            else:
                reason = "no result is kept" + " for these settings" * bool(job.values)
            if reason:
                run = partial(self._execute, job, work := self.stage / f"run-{name}", told)
                tasks.append(Task(name, reason, work / RECORD, run, kept.seconds if kept else 0))
        ran = {task.name for task in tasks}
        if reused := [job.chapter.name for job in jobs if job.chapter.name not in ran]:
            tell(f"Up to date: {', '.join(reused)}")
        run_all(tasks, small=all(job.quick or job.chapter.is_summary for job in jobs))
        pages = (Page(j, self.results.get(j), reused=j.chapter.name not in ran) for j in jobs)
        return {page.name: page for page in pages if page.name not in self.unavailable}

    def _execute(self, job: Job, work: Path, told: dict[str, Any], processes: Processes) -> None:
        stage_book(self.stage / "source", work)
        name, own = job.chapter.name, told | {"notice": job.notice or told["notice"]}
        try:
            result = execute(job, own, work, self.output, self.env, processes)
        except Unavailable as error:
            asked_for = job.is_report or name in (page.name for page in self.order.named)
            if asked_for or os.environ.get("SYSTEMATICITY_REQUIRE_ALL"):
                raise BuildError(f"{name} cannot run: {error}") from None
            self.unavailable[name] = str(error)
            return
        key = self.keys.of(job, result.reads, told)
        if touched := self.keys.touched(job, result.reads):
            raise BuildError(
                f"{touched[0]} changed during the build, so {name}'s result may not be what its "
                "files give, and is not kept. Build again."
            )
        if changed := changed_since_read(work):  # it may be only a cache, so the build goes on
            tell(f"{changed[0]} changed after {name} read it, so the next build runs that again")
            key["its input files"] = ""
        self.results.put(job, replace(result, key=key))


def _summary(pages: list[Page]) -> dict[str, Any]:
    """What `record.about` tells a summary of the other chapters."""
    return {
        "notice": announcement(pages),
        "chapters": [page.name for page in pages],
        "finished": [page.name for page in pages if page.result and not page.stale],
        "seconds": {page.name: page.result.seconds for page in pages if page.result},
        "seeds": {page.name: page.job.settings.get("seed") for page in pages if page.result},
        "claims": [row for page in pages for row in page.claims],
    }
