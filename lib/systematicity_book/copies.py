"""Copies of the book: for a run, for an author, and for students."""

import json
import shutil
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat

from systematicity._run.source import installed_source, plain
from systematicity.files import write_whole

from . import BuildError
from .chapters import (
    book_files,
    find_source,
    page_named,
    read_chapters,
    select,
    tagged,
)
from .published import published


def stage_book(source: Path, target: Path) -> None:
    """A scratch copy, in which a build or a run may do as it likes."""
    for file in book_files(source):
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, target / file)


def copy_book(target: Path, students: bool) -> None:
    """The `copy` command. Students get the book that is here, and an author the installed one."""
    source = find_source() if students else installed_source()
    if students and any((target / name).exists() for name in ("book", "_build")):
        raise BuildError(
            f"{target} already holds a book, which may have solutions: use a new folder"
        )
    chapters = {page_named(chapter.path): chapter for chapter in read_chapters(source)}
    files = published(source)
    copied = 0
    for file, content in files.items():
        if file.suffix in (".ipynb", ".md") and (chapter := chapters.get(page_named(file))):
            if students:
                file = chapter.path
                content = nbformat.writes(for_students(chapter.notebook)).encode()
            elif chapter.defaults and file == chapter.path and "standard" not in chapter.options:
                content = _stamped(content, chapter.defaults)
        if not ((target / file).exists() or (target / file).is_symlink()):
            (target / file).parent.mkdir(parents=True, exist_ok=True)
            write_whole(target / file, content)
            copied += 1
    print(f"Copied {copied} files from {source} to {target}; {len(files) - copied} were there.")
    if left := [file.as_posix() for file in book_files(source) if file not in files]:
        print(f"No page of _toc.yml declares {len(left)} more, such as {', '.join(left[:5])}.")
    print("`systematicity build`, run in that folder, builds your copy.")


def stamp(names: Sequence[str]) -> None:
    """The `stamp` command: the chapters' present defaults become their standard settings."""
    source = find_source()
    wanted = {Path(name).stem for name in names}
    for chapter in (c for c in select(read_chapters(source), names) if c.name in wanted):
        if not (source / chapter.path).exists():
            raise ValueError(f"{chapter.name} is Markdown, and only an .ipynb file can be stamped")
        write_whole(source / chapter.path, _stamped(chapter.text, chapter.defaults))
        print(f"{chapter.name} is now judged at {chapter.defaults}")


def _stamped(text: str | bytes, defaults: dict[str, Any]) -> bytes:
    notebook = json.loads(text)
    notebook["metadata"].setdefault("systematicity", {})["standard"] = plain(defaults)
    return json.dumps(notebook, indent=1, ensure_ascii=False, sort_keys=True).encode() + b"\n"


def for_students(notebook: Any) -> Any:
    """A copy with no solutions or Answer, nor the heading that stands over that."""
    copy = deepcopy(notebook)
    answers = [tagged(cell, "answer") for cell in notebook.cells]
    copy.cells = [
        cell
        for cell, answer, heads in zip(copy.cells, answers, [*answers[1:], False])
        if not (answer or tagged(cell, "solution") or (heads and tagged(cell, "remove-cell")))
    ]
    return copy
