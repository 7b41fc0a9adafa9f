"""A report on a reader's files: one page that needs no site, beside its figures and tables."""

import html
from pathlib import Path

from jinja2 import Template
from markdown_it import MarkdownIt

from systematicity._run.source import visible_files
from systematicity.report.exercises import as_html

from .chapters import Cell, tagged
from .downloads import write_download
from .layout import Page, notebook_of, reading_order, with_attachments, write_files
from .links import without_local

TEMPLATE = Path(__file__).with_name("report.html")


def write_report(page: Page, static: Path, site: Path, address: str, folder: Path) -> None:
    assert page.result
    notebook = notebook_of(page, static)
    notice = page.notice if page.job.quick else ""
    write_files(page.result.files, folder)
    write_files(page.result.written, folder / "files")
    write_download(page.job.chapter, notebook, notice, site, address, folder / f"{page.name}.ipynb")
    cells = [cell for cell in reading_order(notebook.cells) if not tagged(cell, "remove-cell")]
    text = Template(TEMPLATE.read_text("utf-8"), autoescape=True).render(
        notice=notice,
        body="\n".join(map(_cell, cells)),
        files=[file.as_posix() for file in visible_files(folder)],
    )
    (folder / "index.html").write_text(text, "utf-8")


def _cell(cell: Cell) -> str:
    if cell.cell_type == "markdown":
        return MarkdownIt().enable("table").render(without_local(with_attachments(cell)))
    return "\n".join(map(_output, cell.get("outputs", ())))


def _output(output: Cell) -> str:
    if output.output_type == "stream":
        return f"<pre>{html.escape(output.text)}</pre>"
    if "text/markdown" in output.data:
        return as_html({"text/markdown": without_local(output.data["text/markdown"])})
    return as_html(output.data)
