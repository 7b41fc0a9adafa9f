"""What of a book may leave its folder: the pages of `_toc.yml`, and what they declare."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from .chapters import book_files, page_named, read_chapters, read_pages
from .links import LINK, locate

PAGE_SUFFIXES = (".ipynb", ".md", ".rst")
DESIGN = re.compile(r"book/(_static/.*|_templates/(pdf/.*|[^/]*\.html))")
TEMPLATE = Path("book/_templates/chapter.ipynb")
# Names the pages that a copy links to but lacks, so that those links are not taken for faults.
CUT = Path("book/cut-pages.txt")
SHOWN = re.compile(
    r"(?:\{(?:include|literalinclude|image|figure)\} +|\{download\}`(?:[^`<]*<)?)([^\n`>]+)"
)
HTML_LINK = re.compile(r'<\w[^<>]* (?:src|href)="([^"#]+)')


def published(source: Path) -> dict[Path, bytes]:
    """The content of each file that a wheel or a copy takes. Notebooks lose their outputs."""
    present = set(book_files(source))
    listed, linked = _reached(source, present)
    files = {file: (source / file).read_bytes() for file in sorted(listed)}
    files |= {file: _without_outputs(files[file]) for file in files if file.suffix == ".ipynb"}
    if cut := sorted(linked & (present | cut_pages(source)) - listed):
        files[CUT] = "".join(f"{page.as_posix()}\n" for page in cut).encode()
    return files


def is_design(file: Path) -> bool:
    return bool(DESIGN.fullmatch(file.as_posix())) and file.suffix not in PAGE_SUFFIXES


def cut_pages(source: Path) -> set[Path]:
    text = (source / CUT).read_text("utf-8") if (source / CUT).exists() else ""
    return set(map(Path, text.splitlines()))


def _reached(source: Path, present: set[Path]) -> tuple[set[Path], set[Path]]:
    """The files that the book declares, and the pages that it links to. A link lists no page."""
    pages = read_pages(source)
    linked = set[Path]()
    texts = [f for f in present if f.suffix in PAGE_SUFFIXES and page_named(f) in pages]
    listed = {file for file in present if file.parts[0] != "book" or is_design(file)}
    listed |= {*texts, *_configured(source), TEMPLATE}
    for chapter in read_chapters(source):
        listed |= {locate(name, chapter.path) for name in chapter.beside}
    for page in texts:
        prose = _prose(source / page)
        for target in [
            *(link[3] or "" for link in LINK.finditer(prose)),
            *HTML_LINK.findall(prose),
        ]:
            file = _file(target, page)
            (linked if file.suffix in PAGE_SUFFIXES else listed).add(file)
        for file in {_file(target, page) for target in SHOWN.findall(prose)} & present - listed:
            listed.add(file)
            if file.suffix == ".md":  # an included text may show more
                texts.append(file)
    return listed & present, linked


def _configured(source: Path) -> Iterator[Path]:
    config = yaml.safe_load((source / "_config.yml").read_text("utf-8"))
    pictures = config.get("logo"), config.get("html", {}).get("favicon")
    return map(Path, filter(None, [*config.get("bibtex_bibfiles", ()), *pictures]))


def _file(target: str, page: Path) -> Path:
    """Sphinx counts a path that starts with a slash from the book's folder."""
    return Path(target[1:]) if target.startswith("/") else locate(target.strip(), page)


def _prose(path: Path) -> str:
    text = path.read_text("utf-8-sig")
    if path.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        text = "\n\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
    return re.sub(r'(\]\([^()\s]+) +"[^"\n]*"\)', r"\1)", text)  # a link's title


def _without_outputs(content: bytes) -> bytes:
    """Saved from JupyterLab, a notebook holds whatever its last run showed."""
    notebook = json.loads(content)
    shown = [cell for cell in notebook["cells"] if cell.get("outputs")]
    for cell in shown:
        cell.update(outputs=[], execution_count=None)
    widgets = notebook["metadata"].pop("widgets", None)
    return json.dumps(notebook, indent=1).encode() if shown or widgets else content
