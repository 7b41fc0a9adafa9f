"""Render the book with Jupyter Book, from its present prose and its kept results."""

import html
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
import yaml
from jinja2 import Template

from systematicity._run.source import installed_source

from . import BuildError, layout
from .chapters import Chapter, book_files, page_named, read_pages, tagged
from .copies import for_students
from .downloads import SOMEWHERE, Edition, write_download
from .execute import keep, upgrade_hint
from .jobs import Job
from .layout import Page, announcement
from .links import for_site, read_citations, roles_as_text, with_pictures
from .processes import Processes
from .published import cut_pages
from .site_index import index
from .summaries import of_what_is_left
from .wheel import WHEEL, library_wheel, write_wheels

SITE = "_build/html"  # where Jupyter Book puts it
# myst-nb reports a place in a notebook as 10,000 * cell + line.
PLACE = re.compile(r"([\w-]+)\.ipynb(?:\.rst)?:(?:(\d+)\d{4}:)?")
GITHUB = re.compile(r"(?:@|//)github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$")
FAULT = re.compile(r"WARNING|ERROR|CRITICAL|\w+Error\b|Errno")


def repository(source: Path) -> tuple[str, str] | None:
    """The GitHub address and branch of the repository that the book is built in, if any."""
    if slug := os.environ.get("GITHUB_REPOSITORY"):
        branch = os.environ.get("GITHUB_HEAD_REF") or os.environ.get("GITHUB_REF_NAME", "main")
        return f"https://github.com/{slug}", branch
    if not (source / ".git").exists() or not shutil.which("git"):
        return None
    git = partial(subprocess.run, cwd=source, capture_output=True, text=True)
    remote = GITHUB.search(git(["git", "remote", "get-url", "origin"]).stdout.strip())
    branch = git(["git", "branch", "--show-current"]).stdout.strip() or "main"
    return (f"https://github.com/{remote[1]}", branch) if remote else None


def _configure(stage: Path, edition: Edition, pages: list[Page]) -> dict[str, Any]:
    """Complete the settings and the Markdown templates; return what templates are told."""
    config = yaml.safe_load((stage / "_config.yml").read_text("utf-8"))
    citation = stage / "CITATION.cff"
    theme = config.setdefault("html", {})
    about: dict[str, Any] = asdict(edition) | {
        "wheel": WHEEL,
        "library_wheel": library_wheel(),
        "notice": announcement(pages),
        "citation": yaml.safe_load(citation.read_text("utf-8")) if citation.exists() else {},
        "year": config.get("copyright", ""),
        "contents": yaml.safe_load((stage / "_toc.yml").read_text("utf-8")),
        "needs": {page.name: page.job.chapter.options.get("needs", []) for page in pages},
    }
    if about["notice"]:
        theme["announcement"] = html.escape(about["notice"])
    if found := edition.repository:
        config["repository"] = {"url": found[0], "branch": found[1]}
        theme["use_repository_button"] = True
    settings = config.setdefault("sphinx", {}).setdefault("config", {})
    settings.setdefault("html_context", {})["edition"] = about
    (stage / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")
    for path in stage.glob("book/_templates/*.md"):
        path.write_text(Template(path.read_text("utf-8")).render(about), "utf-8")
    return about


def _without(entry: Any, left_out: list[Path]) -> Any:
    """The table of contents less these chapters, and less any part that they leave empty."""
    if isinstance(entry, dict):
        kept = {name: _without(value, left_out) for name, value in entry.items()}
        for key in {"root", "file"} & set(entry):  # a Markdown notebook's suffix changes
            kept[key] = page_named(entry[key]).as_posix()
        gone = Path(kept.get("file", "")) in left_out or not kept.get("chapters", True)
        return None if gone else kept
    if isinstance(entry, list):
        return [kept for item in entry if (kept := _without(item, left_out)) is not None]
    return entry


def _record(pages: list[Page]) -> str:
    """A Markdown table of where each chapter's result came from."""
    rows = ["| chapter | base seed | seconds | computed (UTC) | in this build |", "|---" * 5 + "|"]
    for page in pages:
        seed = page.job.settings.get("seed", "")
        result = page.result
        status = "out of date" if page.stale else "reused" if page.reused else "run"
        facts = f"{result.seconds:.0f} | {result.finished} | {status}" if result else "| | missing"
        rows.append(f"| {page.name} | {seed} | {facts} |")
    return "\n".join(rows)


def _cut(stage: Path, pages: list[Page], left_out: list[Path]) -> dict[Path, str]:
    """Take out the pages that this site lacks, and return what `for_site` must know of them."""
    contents = stage / "_toc.yml"
    gone = [page_named(path) for path in left_out]
    shown = set(read_pages(stage)) - set(gone)
    books = stage, installed_source()  # a link to a page that neither knows is a fault
    known = [file for book in books for file in (*book_files(book), *cut_pages(book))]
    contents.write_text(yaml.safe_dump(_without(yaml.safe_load(contents.read_text("utf-8")), gone)))
    moved = {f: "" for f in known if f.suffix in (".md", ".ipynb") and page_named(f) not in shown}
    moved |= {page.job.chapter.path.with_suffix(".md"): ".ipynb" for page in pages}
    for path in moved:
        # Sphinx publishes all that lies in _static, even a notebook that was left there.
        if moved[path] or page_named(path) in gone or path.is_relative_to("book/_static"):
            (stage / path).unlink(missing_ok=True)
    # A page that is waiting to run has none of the places that links lead to.
    for path in (page.job.chapter.path for page in pages if page.waiting):
        moved |= {path: "", path.with_suffix(".md"): ""}
    return moved


def _editor(stage: Path, moved: dict[Path, str]) -> Callable[[str, Path], str]:
    """The function that makes the Markdown of a page fit this site."""
    absent = {path.stem for path, suffix in moved.items() if not suffix}
    absent -= {page.name for page in read_pages(stage)}
    config = yaml.safe_load((stage / "_config.yml").read_text("utf-8"))
    files = config.get("bibtex_bibfiles", []) if "bibliography" in absent else []
    citations = read_citations(stage / file for file in files)
    return lambda text, page: roles_as_text(for_site(text, page, moved), absent, citations)


def _write_page(
    page: Page,
    notebook: Any,
    pages: list[Page],
    stage: Path,
    edit: Callable[[str, Path], str],
    about: dict[str, Any],
) -> list[int]:
    """Lay the chapter out for Sphinx; return each cell's number in the source, for messages."""
    path = page.job.chapter.path
    notebook = deepcopy(notebook)
    notice = page.notice if page.notice != about["notice"] else ""
    if page.waiting:
        notice = layout.opening_only(
            notebook, path, [p.job.chapter.path for p in pages if p.result]
        )
    layout.write_files(page.result.files if page.result else {}, stage)
    layout.show_modules(notebook, page.job.chapter.beside)
    layout.offer_students_copy(notebook, path, about["address"])
    layout.lay_out(
        notebook, f"{notice} {page.remark}".strip(), stage, lambda text: edit(text, path)
    )
    nbformat.write(notebook, stage / path)
    return [cell.metadata.get("number") for cell in notebook.cells]


def _notebook(page: Page, pages: list[Page], stage: Path, moved: dict[Path, str]) -> Any:
    """The chapter with its results, as this site's page and download both have it."""
    chapter = page.job.chapter
    notebook = layout.notebook_of(page, stage / "book/_static")
    for cell in (cell for cell in notebook.cells if tagged(cell, "build-record")):
        cell.source += f"\n\n{_record(pages)}"
    if chapter.is_summary and not page.waiting:
        lacking = [path for path, suffix in moved.items() if not suffix]
        notebook.cells = of_what_is_left(notebook.cells, chapter.path, lacking)
    return layout.without_folders(notebook, page.job)


def render(
    stage: Path, pages: list[Page], absent: list[Path], edition: Edition, claims: str, output: Path
) -> Path:
    """Build the copy of the book in `stage`, failing on any warning; return the site's folder."""
    moved = _cut(stage, pages, absent)
    about = _configure(stage, edition, pages)
    edit = _editor(stage, moved)
    for path in stage.glob("book/**/*.md"):
        text = path.read_text("utf-8-sig", errors="surrogateescape")  # it may be no page
        path.write_text(edit(text, path.relative_to(stage)), "utf-8", errors="surrogateescape")
    (stage / "figures").mkdir()
    notebooks = [_notebook(page, pages, stage, moved) for page in pages]
    numbers = {
        page.name: _write_page(page, notebook, pages, stage, edit, about)
        for page, notebook in zip(pages, notebooks)
    }
    with Processes() as processes:
        command = ["jupyter_book.cli.main:main", "build", str(stage), "-Wnq", "--keep-going"]
        succeeded, said = processes.python(command, stage)
    if not succeeded:
        raise BuildError(_faults(said, stage, pages, numbers, output) + upgrade_hint(said))
    site = stage / SITE
    for page, notebook in zip(pages, notebooks):
        chapter = page.job.chapter
        notice = page.notice
        if chapter.is_summary:  # run alone, it still needs the other chapters' claims
            chapter = replace(chapter, beside=chapter.beside | {"book-claims.csv": claims})
            notice = about["notice"]
        _downloads(chapter, notebook, notice, stage, edition.address)
    write_wheels(site)
    index(site)
    if edition.pdf:
        from .pdf import write_pdf  # whose packages are optional

        write_pdf(stage, site, about)
    return site


def _downloads(chapter: Chapter, notebook: Any, notice: str, stage: Path, address: str) -> None:
    """The first takes the place of Sphinx's copy of the laid-out page."""
    site = stage / SITE
    students = for_students(nbformat.from_dict(chapter.notebook | {"cells": Job(chapter).cells}))
    for folder, copy, said in ("_sources", notebook, notice), ("_students", students, ""):
        for cell in (cell for cell in copy.cells if cell.cell_type == "markdown"):
            cell.source = with_pictures(cell.source, chapter.path, stage)
        write_download(chapter, copy, said, site, address, path := site / folder / chapter.path)
        if not address:
            write_download(chapter, copy, said, site, SOMEWHERE, path.with_suffix(".served"))


def _faults(
    said: str, stage: Path, pages: list[Page], numbers: dict[str, list[int]], output: Path
) -> str:
    lines = re.sub(r"\x1b\[[\d;]*m", "", said).replace(f"{stage}{os.sep}", "").splitlines()
    faults = list(dict.fromkeys(line for line in lines if FAULT.search(line))) or lines[-20:]
    named = set()

    def place(match: re.Match[str]) -> str:
        named.add(match[1])
        cells = numbers.get(match[1], [])
        known = match[2] and 0 < int(match[2]) <= len(cells)
        return f"{match[1]}.ipynb, cell {cells[int(match[2]) - 1]}:" if known else match[0]

    faults = [PLACE.sub(place, fault) for fault in faults]
    kept = [keep(stage / page.job.chapter.path, output) for page in pages if page.name in named]
    return "\n".join(["Sphinx could not build the site cleanly:", *faults, *kept])
