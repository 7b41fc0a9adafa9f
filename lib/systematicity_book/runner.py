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
from .preview import Preview
from .processes import Processes
from .schedule import Task, run_all, tell


class Runner:
    def __init__(
        self, order: Order, stage: Path, output: Path, scheduler: str | None, fresh: bool
    ) -> None:
        self.order = order
        self.stage = stage
        self.output = output
        self.fresh = fresh
        self.env = {record.SHARED: str(stage / "shared")}
        self.env |= {record.SCHEDULER: scheduler} if scheduler else {}
        self.results = Results(output)
        self.keys = Keys(stage / "source")
        self.results.folder.mkdir(exist_ok=True)
        self.unavailable = dict[str, str]()  # why a chapter could not have its model or its data

    def is_first_build(self) -> bool:
        """Whether someone is waiting for a whole book, and has none of its results to read."""
        jobs = self.order.jobs
        if self.fresh or self.order.named or any(job.quick for job in jobs):
            return False
        opening = (job for job in jobs if job.chapter.name in self.order.opening)
        has_site = (self.output / "html/index.html").exists()
        return not (has_site and all(map(self.results.has_file, opening)))

    def pages(self, preview: Preview | None) -> list[Page]:
        """A page for each chapter: from its job if it has one, and otherwise from what is kept."""
        chapters = [c for c in self.order.chapters if not c.missing_packages]
        jobs = self.order.jobs
        found = self.run([job for job in jobs if not job.chapter.is_summary], [], preview)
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
        stale = self._changes(*kept)
        if damaged and not stale:
            stale = "the result that belongs here was damaged"
        if stale:
            tell(f"{chapter.name} is out of date, and is shown as such: {stale}")
        return Page(*kept, stale)

    def _changes(self, job: Job, result: Result) -> str:
        return changes(result.key, self.keys.of(job, result.reads, _summary([])), result.reads)

    def run(
        self, jobs: list[Job], others: list[Page], preview: Preview | None = None
    ) -> dict[str, Page]:
        """Run those jobs that need it. They can read the claims of the `others`."""
        told = _summary(others)
        tasks = []
        pages = dict[str, Page]()
        first = self.order.opening if preview else set()

        def rank(job: Job) -> tuple[bool, bool]:
            """Chapters with extra packages are the slow ones. Started last, one would end alone."""
            return job.chapter.name not in first, not job.chapter.options.get("needs")

        def run(job: Job, work: Path, processes: Processes) -> None:
            if self._execute(job, work, told, processes):
                pages[job.chapter.name] = Page(job, self.results.get(job), reused=False)

        def meanwhile() -> None:
            if preview:
                preview.update(pages.copy())

        for job in sorted(jobs, key=rank):
            kept = self.results.get(job)
            name = job.chapter.name
            if reason := self._reason_to_run(job, kept, told):
                work = self.stage / f"run-{name}"
                before = kept.seconds if kept else 0
                tasks.append(Task(name, reason, work / RECORD, partial(run, job, work), before))
            else:
                pages[name] = Page(job, kept)
        if pages:
            tell(f"Up to date: {', '.join(pages)}")
        run_all(tasks, all(job.quick or job.chapter.is_summary for job in jobs), meanwhile)
        return {
            job.chapter.name: pages[job.chapter.name] for job in jobs if job.chapter.name in pages
        }

    def _reason_to_run(self, job: Job, kept: Result | None, told: dict[str, Any]) -> str:
        key = self.keys.of(job, kept.reads if kept else (), told)  # which notes its files' stamps
        if self.fresh:
            return "--fresh was given"
        if kept:
            return changes(kept.key, key, kept.reads)
        if self.results.has_file(job):
            return "its kept result cannot be read"
        return "no result is kept for these settings" if job.values else "no result is kept"

    def _execute(self, job: Job, work: Path, told: dict[str, Any], processes: Processes) -> bool:
        """Keep the job's result, and say whether it had the model and data to make one."""
        stage_book(self.stage / "source", work)
        name = job.chapter.name
        own = told | {"notice": job.notice or told["notice"]}
        try:
            result = execute(job, own, work, self.output, self.env, processes)
        except Unavailable as error:
            named = name in (page.name for page in self.order.named)
            own_model = job.unusual.keys() & job.chapter.options.get("folders", ())
            if named or own_model or job.is_report or os.environ.get("SYSTEMATICITY_REQUIRE_ALL"):
                raise BuildError(f"{name} cannot run: {error}") from None
            self.unavailable[name] = str(error)
            return False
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
        return True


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
