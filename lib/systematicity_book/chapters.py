"""The book's source: where it is, and its chapters."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from systematicity._run.source import (
    defaults_of,
    installed_source,
    plain,
    standard_of,
    visible_files,
)
from systematicity.inputs import read_text

from . import BuildError

Cell = Any  # nbformat's, which is too slow to import before a command is known to be right
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
IMPORT = re.compile(r"^\s*(?:from|import) (\w+(?:, \w+)*)", re.MULTILINE)


def find_source() -> Path:
    """The current folder if it holds a copy of the book, and otherwise the installed one."""
    here = Path.cwd()
    if (here / "_toc.yml").is_file() and (here / "book").is_dir():
        if not (here / "_config.yml").is_file():
            raise BuildError(
                "this copy of the book lacks _config.yml; `systematicity copy .` adds it"
            )
        return here
    return installed_source()


def book_files(source: Path) -> list[Path]:
    """All the files that a book's chapters can read, counted from its folder."""
    settings = [Path("_config.yml"), Path("_toc.yml"), *source.glob("CITATION.cff")]
    pages = ["book" / file for file in visible_files(source / "book")]
    return [Path(file.name) for file in settings] + pages


@dataclass(frozen=True)
class Chapter:
    """A notebook. docs/developing.md has the `options`, under "systematicity" in its metadata."""

    path: Path  # from the source folder; it ends in .ipynb even if the source is Markdown
    defaults: dict[str, Any]
    standard: dict[str, Any]
    options: dict[str, Any]
    text: str
    beside: dict[str, str]  # the text of each module or table that must travel with it

    @cached_property
    def notebook(self) -> Any:
        """As a reader is given it: with no outputs, and with all that an author may leave out."""
        import nbformat

        notebook = nbformat.reads(self.text, as_version=4)
        notebook.metadata.kernelspec = KERNEL | notebook.metadata.get("kernelspec", {})
        notebook.metadata.systematicity = self.options | {"standard": plain(self.standard)}
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            cell.update(outputs=[], execution_count=None)
            fold(cell)
        return notebook

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def is_summary(self) -> bool:
        return bool(self.options.get("summary"))

    @property
    def missing_packages(self) -> list[str]:
        return [name for name in self.options.get("needs", ()) if not find_spec(name)]


def tagged(cell: Cell, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def fold(cell: Cell) -> None:
    """A cell that is folded for the site or for JupyterLab is folded for both, and for Colab."""
    tags = cell.metadata.setdefault("tags", [])
    by_tag = {"hide-input", "remove-input", "solution"} & set(tags)
    if by_tag or cell.metadata.get("jupyter", {}).get("source_hidden"):
        tags += [] if by_tag else ["hide-input"]
        cell.metadata.setdefault("jupyter", {})["source_hidden"] = True
        cell.metadata.cellView = "form"


def _pages(entry: Any, source: Path) -> Iterator[str]:
    if isinstance(entry, dict):
        yield from (entry[key] for key in ("root", "file") if key in entry)
        found = sorted(source.glob(entry["glob"])) if "glob" in entry else []
        yield from (str(p.relative_to(source)) for p in found if p.suffix in (".ipynb", ".md"))
        entry = list(entry.values())
    for item in entry if isinstance(entry, list) else ():
        yield from _pages(item, source)


def _contents(source: Path) -> Any:
    try:
        contents = yaml.safe_load((source / "_toc.yml").read_text("utf-8"))
    except yaml.YAMLError as error:
        raise BuildError(f"_toc.yml cannot be read: {error}") from None
    if not isinstance(contents, dict) or not contents.get("root"):
        raise BuildError("_toc.yml must name a front page, as in `root: book/introduction`")
    return contents


def read_pages(source: Path) -> list[Path]:
    """The pages of the table of contents, in order, without their suffixes."""
    return list(dict.fromkeys(map(page_named, _pages(_contents(source), source))))


def first_part(source: Path, chapters: list[Chapter]) -> set[str]:
    """The names of those chapters that lie in the first part to have any of them."""
    for part in _contents(source).get("parts") or ():
        pages = set(map(page_named, _pages(part, source)))
        if names := {chapter.name for chapter in chapters if page_named(chapter.path) in pages}:
            return names
    return set()


def page_named(name: str | Path) -> Path:
    return Path(re.sub(r"\.(ipynb|md|rst)$", "", str(name)))


def read_chapters(source: Path) -> list[Chapter]:
    """The notebooks of the table of contents, in order."""
    chapters: list[Chapter] = []
    for chapter in filter(None, (read_chapter(source, page) for page in read_pages(source))):
        if twin := next((c.path for c in chapters if c.name == chapter.name), None):
            raise BuildError(f"{twin} and {chapter.path} need different names, to keep results by")
        chapters.append(chapter)
    return chapters


def read_chapter(source: Path, page: Path) -> Chapter | None:
    """The page as a chapter, if it is a notebook of either kind."""
    path = Path(f"{page}.ipynb")
    file = path if (source / path).exists() else path.with_suffix(".md")
    try:
        text = (source / file).read_text("utf-8-sig") if (source / file).exists() else ""
        if file != path and not (text := _from_markdown(text, source / file)):
            return None
        notebook = json.loads(text)
        options = notebook["metadata"].get("systematicity", {})
        code = "\n".join(
            "".join(c["source"]) for c in notebook["cells"] if c["cell_type"] == "code"
        )
        defaults, standard = defaults_of(notebook), standard_of(notebook)
    except (ValueError, SyntaxError, KeyError, TypeError) as error:
        raise BuildError(
            f"{file} must be a notebook whose parameters are plain values: {error}"
        ) from None
    beside = _beside((source / path).parent, code, options.get("beside", []))
    return Chapter(path, defaults, standard, options, text, beside)


def _from_markdown(text: str, path: Path) -> str:
    """A MyST notebook as JSON, or nothing for a page of prose."""
    if not (text.startswith("---") and "{code-cell}" in text):
        return ""
    from myst_nb.core.read import MystMetadataParsingError, read_myst_markdown_notebook

    try:
        return json.dumps(read_myst_markdown_notebook(text, path=path), default=str)
    except MystMetadataParsingError as error:
        raise ValueError(error) from None


def imported_files(code: str) -> list[str]:
    return [f"{name}.py" for names in IMPORT.findall(code) for name in names.split(", ")]


def _beside(folder: Path, code: str, data: list[str]) -> dict[str, str]:
    """The data, and the modules in the folder that the code imports, or that they do."""
    found = {name: read_text(folder / name) for name in data}
    queue = [code]
    for text in queue:
        for name in imported_files(text):
            if name not in found and (folder / name).is_file():
                found[name] = read_text(folder / name)
                queue.append(found[name])
    return found


def select(
    chapters: list[Chapter], names: Sequence[str], prose: Sequence[str] = ()
) -> list[Chapter]:
    """The named chapters, or all that can run. Summaries always count, and come last.

    A name in `prose` is a page with no code, and selects nothing.
    """
    wanted = [Path(name).stem for name in names]
    valid = list(dict.fromkeys([*(chapter.name for chapter in chapters), *prose]))
    for name in wanted:
        if name not in valid:
            raise BuildError(f"there is no chapter {name!r}; the chapters are: {', '.join(valid)}")
    for chapter in chapters:
        if chapter.name in wanted and chapter.missing_packages:
            raise BuildError(how_to_add([chapter]))
    chosen = [c for c in chapters if not wanted or c.name in wanted or c.is_summary]
    return sorted((c for c in chosen if not c.missing_packages), key=lambda c: c.is_summary)


def how_to_add(chapters: list[Chapter]) -> str:
    packages = sorted({name for chapter in chapters for name in chapter.missing_packages})
    return (
        f"Left out, for lack of {' and '.join(packages)}: {', '.join(c.name for c in chapters)}. "
        "`make modern`, or installing the package's `modern` extra, adds PyTorch."
    )
