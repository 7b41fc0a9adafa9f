"""The build: run the chapters whose results are missing or out of date, render, publish."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from systematicity._run.record import COLUMNS
from systematicity._run.source import PACKAGE
from systematicity.report.export import write_csv

from . import STAGING, BuildError
from .chapters import how_to_add
from .copies import stage_book
from .downloads import Edition
from .jobs import Order
from .layout import Page, announcement, write_files
from .preview import Preview, forward
from .processes import uninterrupted
from .publish import check_free, publish, save_old_site
from .runner import Runner
from .site import render, repository
from .standalone import write_report


def build(
    order: Order, output: Path, scheduler: str | None, fresh: bool, address: str, pdf: bool
) -> None:
    output = output.resolve()
    if any(output.is_relative_to(package) for package in (PACKAGE, Path(__file__).parent)):
        raise BuildError(f"{output} is inside the library: choose another --output")
    check_free(output, ["claims.csv", "html/index.html"] if order.site else [])
    print(f"Building from {order.source}.", flush=True)
    with _staging(output) as stage:
        if saved := save_old_site(output, stage / "previous"):
            print(f"The site that was here had no kept results, so a copy of it is in {saved}.")
        stage_book(order.source, stage / "source")
        runner = Runner(order, stage, output, scheduler, fresh)
        made = stage / "made"
        made.mkdir()
        if order.site:
            edition = Edition(repository(order.source), address, pdf)
            preview = None
            if runner.is_first_build():
                preview = Preview(order, replace(edition, pdf=False), stage, output)
            pages = runner.pages(preview)
            _site(order, pages, edition, stage)
            if preview:
                forward(output, made)
        else:
            pages = list(runner.run(order.jobs, []).values())
        reports = [page for page in pages if page.job.is_report and page.result]
        for page in reports:
            folder = made / "reports" / page.name
            write_report(page, stage / "source/book/_static", made / "html", address, folder)
        files = {f.relative_to(made).as_posix(): f for f in made.rglob("*") if f.is_file()}
        publish(files, output, order.site)
    for line in _remarks(pages, output, order.site):
        print(line)
    shown = {p.name: f"html/{p.as_posix()}.html" for p in order.named if order.site}
    shown |= {page.name: f"reports/{page.name}/index.html" for page in reports}
    for path in shown.values() or ["html/index.html"]:
        print(f"Open {output / path}")
    if pdf:
        print(f"The PDF is {output / 'html' / 'systematicity.pdf'}")
    for name in sorted(runner.unavailable.keys() - {page.name for page in pages}):
        print(f"Left out {name}: {runner.unavailable[name]}")
    if order.site and (lacking := [c for c in order.chapters if c.missing_packages]):
        print(how_to_add(lacking))


def _site(order: Order, pages: list[Page], edition: Edition, stage: Path) -> None:
    """The site, and beside it its claims and the files that its chapters wrote."""
    print(f"Rendering the site. {announcement(pages)}".strip(), flush=True)
    made = stage / "made"
    rows = [row for page in pages for row in page.claims]
    table = pd.DataFrame(rows, columns=COLUMNS, dtype=object)
    write_csv(table.astype({"runs": "Int64", "seed": "Int64"}), made / "claims.csv")
    for page in pages:
        write_files(page.result.written if page.result else {}, made / "files" / page.name)
    left_out = [c.path for c in order.chapters if c.name not in {page.name for page in pages}]
    claims = (made / "claims.csv").read_text("utf-8-sig")
    render(stage / "source", pages, left_out, edition, claims, stage.parent).rename(made / "html")


def _remarks(pages: list[Page], output: Path, site: bool) -> Iterator[str]:
    """What an author should not have to find out by looking."""
    for page in pages:
        folder = output / (f"files/{page.name}" if site else f"reports/{page.name}/files")
        for name in page.result.written if page.result else ():
            yield f"{page.name} wrote a file, kept as {folder / name}"
        for flag in page.result.flags if page.result and not page.notice else ():
            yield f"{page.name} differs from its text: {flag}"
        if site and page.job.is_report and page.result:
            yield f"The site now shows your files in {page.name}; --report-only keeps them off it."
    counts = Counter(row[0] for page in pages for row in page.claims)
    if repeated := [id for id, count in counts.items() if count > 1]:
        yield f"These claim ids repeat, and claims.csv has every row: {', '.join(repeated)}"


@contextmanager
def _staging(output: Path) -> Iterator[Path]:
    """A scratch folder. One build at a time has the output folder, so any other is a dead one's."""
    output.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(output / ".systematicity-lock").acquire(blocking=False)
    except Timeout:
        raise BuildError(
            f"another build is using {output}; wait, or choose another --output"
        ) from None
    with lock:
        for folder in output.glob(f"{STAGING}*"):
            shutil.rmtree(folder, ignore_errors=True)
        stage = Path(tempfile.mkdtemp(prefix=STAGING, dir=output))
        try:
            yield stage
        finally:
            with uninterrupted():
                shutil.rmtree(stage, ignore_errors=True)
