"""Notebooks to take away, which install the library that made them and link to the site."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from systematicity._run.source import fingerprint

from .chapters import Chapter, fold, tagged
from .links import SiteLinks
from .wheel import library_wheel

SOMEWHERE = "https://site.invalid/"  # takeaway.js puts the address of a served page in its place
INSTALL = """# Install the library that made this notebook.{advice}
%pip install --quiet "{wanted}"
from systematicity._run.source import require

require("{fingerprint}")"""


@dataclass(frozen=True)
class Edition:
    """Where a build's readers will find the book, as far as is known, and whether it has a PDF."""

    repository: tuple[str, str] | None = None  # its address on GitHub, and its branch
    address: str = ""  # of the site, ending in a slash
    pdf: bool = False


def install_cell(address: str, extra: str) -> str:
    advice = "" if address else " First save its file here, from the site's Downloads page."
    wheel = library_wheel()
    wanted = (
        f"systematicity{extra} @ {address}{quote(wheel)}" if address else Path(wheel).name + extra
    )
    return INSTALL.format(advice=advice, wanted=wanted, fingerprint=fingerprint())


def write_download(
    chapter: Chapter, notebook: Any, notice: str, site: Path, address: str, path: Path
) -> None:
    """Write a copy that runs by itself, and shows no solution's result."""
    copy = deepcopy(notebook)
    links = SiteLinks(chapter.path, site, address)
    for cell in copy.cells:
        cell.metadata.pop("number", None)
        cell.source = links.in_markdown(cell.source)  # code too, since it writes Markdown
        if cell.cell_type == "code" and tagged(cell, "solution"):
            cell.update(outputs=[], execution_count=None)
        for data in (output.get("data", {}) for output in cell.get("outputs", ())):
            for kind, edit in ("text/markdown", links.in_markdown), ("text/html", links.in_html):
                if kind in data:
                    data[kind] = edit(data[kind])
    extra = "[modern]" if chapter.options.get("needs") else ""
    added = [new_code_cell(install_cell(address, extra), id="install")]
    added += [new_markdown_cell(f"*{notice}*", id="notice")] if notice else []
    for number, (name, text) in enumerate(chapter.beside.items()):
        added.append(new_code_cell(f"%%writefile {name}\n{text}", id=f"beside-{number}"))
        added[-1].metadata.tags = ["hide-input"]
    copy.cells[1:1] = added
    for number, cell in enumerate(copy.cells):
        cell.setdefault("id", f"cell-{number}")
        if cell.cell_type == "code":
            fold(cell)
    copy.nbformat_minor = max(copy.nbformat_minor, 5)  # cells have ids from 4.5
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(copy, path)
