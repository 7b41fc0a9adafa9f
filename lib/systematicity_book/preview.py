"""Something to read during a first build: a site of the chapters that have finished."""

import math
import shutil
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from .copies import stage_book
from .downloads import Edition
from .jobs import Order
from .layout import Page
from .publish import publish, written
from .schedule import tell
from .site import render

FOLDER = "preview"  # beside html/, so it never replaces a whole site
FIRST_AFTER = 20  # seconds
SLOWING = 5  # each preview waits until the build has run this many times as long as at the last
FORWARD = """<!DOCTYPE html><meta http-equiv="refresh" content="0; url={0}">
The build has ended, and this page is now in <a href="{0}">the whole site</a>."""


class Preview:
    """Rendering takes a core from the chapters, so it is done ever more seldom."""

    def __init__(self, order: Order, edition: Edition, stage: Path, output: Path) -> None:
        self.order = order
        self.edition = edition
        self.stage = stage
        self.output = output
        self.started = time.monotonic()
        self.due: float = FIRST_AFTER
        self.shown = set[str]()

    def update(self, finished: dict[str, Page]) -> None:
        """Render the finished chapters if that is due, as it is when the first part ends."""
        elapsed = time.monotonic() - self.started
        opening = self.order.opening
        part_ended = opening <= finished.keys() and not opening <= self.shown
        if finished.keys() == self.shown or self.due == math.inf:
            return
        if elapsed < self.due and not part_ended:
            return
        self.shown = set(finished)
        self.due = max(self.due, SLOWING * elapsed)
        pages = [finished.get(job.chapter.name, Page(job, waiting=True)) for job in self.order.jobs]
        try:
            self._publish(pages)
        except (ValueError, OSError) as error:  # the chapters' results are still worth having
            self.due = math.inf
            tell(f"The finished chapters cannot be shown yet. {error}")
        else:
            tell(f"To read meanwhile, open {self.output / FOLDER / 'index.html'}")
            tell(f"It has the results of {', '.join(p.name for p in pages if p.result)}.")

    def _publish(self, pages: list[Page]) -> None:
        work = Path(tempfile.mkdtemp(dir=self.stage))
        stage_book(self.stage / "source", work)
        absent = [chapter.path for chapter in self.order.chapters if chapter.missing_packages]
        site = render(work, pages, absent, self.edition, "", self.output)
        files = (file for file in site.rglob("*") if file.is_file())
        names = {f"{FOLDER}/{file.relative_to(site).as_posix()}": file for file in files}
        publish(names, self.output, site=False)
        shutil.rmtree(work)


def forward(output: Path, made: Path) -> None:
    """Make each page of a preview lead to the same page of the site, for whoever is reading it."""
    ours = written(output)
    for page in [page.relative_to(made / "html") for page in made.glob("html/**/*.html")]:
        if f"{FOLDER}/{page.as_posix()}" in ours:
            target = "../" * len(page.parts) + f"html/{page.as_posix()}"
            (made / FOLDER / page).parent.mkdir(parents=True, exist_ok=True)
            (made / FOLDER / page).write_text(FORWARD.format(quote(target)))
