"""Join a chapter's present prose to its kept result, as a notebook to download and as a page."""

import base64
import json
import re
import textwrap
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from systematicity._run.record import COLUMNS
from systematicity._run.source import NEUTRAL_PARAMETERS
from systematicity.report.page import with_script
from systematicity.stats import NOT_JUDGED

from .chapters import Cell, imported_files, tagged
from .jobs import Job, is_run
from .kept import Result

NOT_RUN = "This build did not run this chapter, so its results are missing."
PREVIEW = "This is a preview, made during the build. Some chapters have not run yet."
FOR_STUDENTS = """<div class="admonition tip site-only"><p>Work in the
<a class="students-copy{mark}" href="{link}">students' copy</a> of this page.
It has no solutions, and no results to spoil your predictions.</p></div>"""
SAYS = re.compile(r'with [\w.]*solution\(\):\s+[\w.]*say\(r?"""((?!""").)*"""\)\s*', re.DOTALL)


@dataclass(frozen=True)
class Page:
    """A chapter as one build shows it. `stale` says why its result is out of date, if it is."""

    job: Job
    result: Result | None = None
    stale: str = ""
    reused: bool = True
    waiting: bool = False  # in a preview, whether the build has yet to run it

    @property
    def name(self) -> str:
        return self.job.chapter.name

    @property
    def notice(self) -> str:
        if self.result and self.stale:
            return (
                f"These results are out of date: since they were computed, {self.stale}. "
                "The page shows the code that made them, and no claim is judged."
            )
        return self.job.notice if self.result else NOT_RUN

    @property
    def remark(self) -> str:
        """What its own page adds: another seed is no departure, but a reader should know of it."""
        values = self.job.unusual.items() if self.result else ()
        said = ", ".join(f"`{n} = {v!r}`" for n, v in values if n in NEUTRAL_PARAMETERS)
        return said and f"This page shows a run with {said}."

    @property
    def claims(self) -> list[list[Any]]:
        rows = deepcopy(self.result.claims) if self.result else []
        for row in rows if self.stale else ():
            row[COLUMNS.index("verdict")] = NOT_JUDGED
        return rows


def announcement(pages: list[Page]) -> str:
    """What every page must say if some of the results shown are not the standard ones."""
    if any(page.waiting for page in pages):
        return PREVIEW
    shown = [page for page in pages if page.result and not page.job.chapter.is_summary]
    notices = {page.notice for page in shown}
    if len(notices) == 1:
        stale = "These results are out of date, so no claim is judged."
        return stale if shown[0].stale else notices.pop()
    if names := ", ".join(page.name for page in shown if page.notice):
        return f"Some results are out of date or not standard, so no claim is judged in: {names}."
    return ""


def notebook_of(page: Page, static: Path) -> nbformat.NotebookNode:
    """The chapter in the order in which it runs, with its outputs."""
    notebook = deepcopy(page.job.chapter.notebook)
    cells = _merged(page.job.cells, page.result.cells) if page.result else page.job.cells
    notebook.cells = deepcopy(list(cells))
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        for output in (o for o in cell.get("outputs", ()) if "text/html" in o.get("data", ())):
            markup = output.data["text/html"]
            if explorer := _about(output).get("explorer"):
                markup = with_script(markup, explorer, static)
            if page.stale:
                markup = re.sub('(?<=<span class="verdict">)[^<]*', NOT_JUDGED, markup)
            output.data["text/html"] = markup
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # cells have ids from 4.5
    return notebook


def _merged(cells: list[Cell], ran: list[Cell]) -> Iterator[Cell]:
    """The source's prose round the code that ran, which is the source's unless it is stale."""
    code = [cell for cell in cells if is_run(cell)]
    now, then = ([cell.source for cell in group] for group in (code, ran))
    instead: list[list[Cell]] = [[] for _ in range(len(code) + 1)]  # and lastly, after them all
    for change, first, last, start, end in SequenceMatcher(None, now, then, False).get_opcodes():
        for i, old in enumerate(ran[start:end], first):
            if change == "insert":
                instead[max(first - 1, 0)].append(old)
            else:
                # Today's tags say how a cell is shown, if the cells can be paired off.
                paired = last - first == end - start
                new = nbformat.from_dict(old | {"metadata": code[i].metadata}) if paired else old
                instead[min(i, last - 1)].append(new)
    replacements = iter(instead)
    for cell in cells:
        yield from next(replacements) if is_run(cell) else [cell]


def _about(output: Cell) -> dict[str, str]:
    return output.get("metadata", {}).get("systematicity", {})


def opening_only(notebook: Any, page: Path, finished: list[Path]) -> str:
    """Cut a chapter that has not run down to its opening, and return what its page must say."""
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"][:1]
    links = ", ".join(f"[]({_from_root(page)}{quote(path.as_posix())})" for path in finished)
    return f"**This page has not run yet**, so it has only its opening. Ready to read: {links}."


def _from_root(page: Path) -> str:
    return "../" * len(page.parent.parts)


def offer_students_copy(notebook: Any, page: Path, address: str) -> None:
    """A lab's page links to the copy to work in. takeaway.js knows the link's classes."""
    if any(tagged(cell, "feedback") for cell in notebook.cells):
        link = f"{_from_root(page)}_students/{quote(page.as_posix())}"
        note = FOR_STUDENTS.format(link=link, mark="" if address else " no-address")
        notebook.cells.insert(1, new_markdown_cell(note))


def with_attachments(cell: Cell) -> str:
    """A Markdown cell's text, with each picture that was pasted into it written out in place."""
    text = cell.source
    attachments = cell.get("attachments", {})
    for name in sorted(attachments, key=len, reverse=True):  # one name may begin another
        kind, data = next(iter(attachments[name].items()))
        for spelt in name, quote(name):
            text = text.replace(
                f"attachment:{spelt}", f"data:{kind};base64,{''.join(data.split())}"
            )
    return text


def reading_order(cells: list[Cell]) -> list[Cell]:
    """A cell tagged `answer` needs the results, so it runs last but is read second."""
    return cells[:1] + sorted(cells[1:], key=lambda cell: not tagged(cell, "answer"))


def without_folders(notebook: Any, job: Job) -> Any:
    """For the site, where a reader's file goes by its name alone."""
    text = json.dumps(notebook)
    for path in filter(Path.is_absolute, map(Path, job.paths)):
        for spelt in str(path), str(path).encode("unicode_escape").decode():  # papermill's way
            text = text.replace(json.dumps(spelt)[1:-1], json.dumps(path.name)[1:-1])
    return nbformat.from_dict(json.loads(text))


def show_modules(notebook: Any, beside: dict[str, str]) -> None:
    """Fold the modules beside a chapter under the cell that first imports one."""
    modules = {name: text for name, text in beside.items() if name.endswith(".py")}
    for number, cell in enumerate(notebook.cells, start=1):
        if is_run(cell) and modules.keys() & imported_files(cell.source):
            for place, (name, text) in enumerate(modules.items(), start=number):
                folded = {"tags": ["hide-input"], "mystnb": _prompts(f"module {name}")}
                notebook.cells.insert(place, new_code_cell(text.strip(), metadata=folded))
            return


def lay_out(notebook: Any, notice: str, stage: Path, edit: Callable[[str], str]) -> None:
    """Make the notebook a page of the site, whose Markdown has passed through `edit`."""
    cells = reading_order([cell for cell in notebook.cells if not _is_blank_exercise(cell)])
    notebook.cells = [part for cell in cells for part in _with_headings_apart(_said_once(cell))]
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata.pop("jupyter", None)
        if tagged(cell, "solution"):
            _fold_solution(cell)
        if tagged(cell, "check") or tagged(cell, "feedback"):
            cell.metadata.mystnb = _prompts("check")
        if cell.cell_type == "markdown":
            cell.source = edit(with_attachments(cell))
        elif cell.cell_type == "code":
            cell.outputs = list(_numbered_figures(cell.outputs, stage))
            for output in cell.outputs:
                if "text/markdown" in output.get("data", ()):
                    output.data["text/markdown"] = edit(output.data["text/markdown"])
    if notice:
        notebook.cells.insert(1, new_markdown_cell(f":::{{note}}\n{notice}\n:::"))


def _is_blank_exercise(cell: Cell) -> bool:
    return tagged(cell, "exercise") and not re.search(r"^\s*[^#\s]", cell.source, re.MULTILINE)


def _said_once(cell: Cell) -> Cell:
    """A solution that does nothing but say a text is that text, and not its code as well."""
    if not (tagged(cell, "solution") and cell.get("outputs") and SAYS.fullmatch(cell.source)):
        return cell
    said = cell.outputs[0].data["text/markdown"]
    return nbformat.from_dict({"cell_type": "markdown", "metadata": cell.metadata, "source": said})


def _with_headings_apart(cell: Cell) -> Iterator[Cell]:
    """Sphinx lists no heading in an output, so Markdown that has one becomes a cell."""
    outputs = cell.get("outputs", []) if not tagged(cell, "solution") else []
    for i, output in enumerate(outputs):
        if re.search(
            "^##+ ", text := output.get("data", {}).get("text/markdown", ""), re.MULTILINE
        ):
            cell.outputs = outputs[:i]
            rest = new_code_cell(
                "...", outputs=outputs[i + 1 :], metadata={"tags": ["remove-input"]}
            )
            yield from (cell, new_markdown_cell(text), *_with_headings_apart(rest))
            return
    yield cell


def _prompts(name: str) -> dict[str, str]:
    return {"code_prompt_show": f"Show the {name}", "code_prompt_hide": f"Hide the {name}"}


def _fold_solution(cell: Cell) -> None:
    if cell.cell_type == "markdown":
        options = "Show the solution\n:class-container: tag-solution"
        cell.source = f"::::{{dropdown}} {options}\n\n{cell.source}\n::::"
    else:
        cell.source = textwrap.dedent(re.sub(r"^with [\w.]*solution\(\):\n", "", cell.source))
        cell.metadata.tags.append("hide-cell")
        cell.metadata.mystnb = _prompts("solution")


def _numbered_figures(outputs: list[Cell], stage: Path) -> Iterator[Cell]:
    """The outputs, with each picture and the caption that follows it made one MyST figure."""
    rest = iter(outputs)
    for output in rest:
        if not (name := (about := _about(output)).get("figure")):
            yield output
            continue
        (stage / "figures" / f"{name}.png").write_bytes(base64.b64decode(output.data["image/png"]))
        caption = next(rest).data["text/markdown"]
        for suffix, label in ("svg", "Figure (SVG)"), ("csv", "Data (CSV)"):
            if (stage / "figures" / f"{name}.{suffix}").exists():
                caption += f" {{download}}`{label} </figures/{name}.{suffix}>`"
        alt = json.dumps(about["alt"], ensure_ascii=False)
        options = f":name: {about['anchor']}\n:alt: {alt}\n:width: 640px"
        figure = f":::{{figure}} /figures/{name}.png\n{options}\n\n{caption}\n:::"
        yield new_output("display_data", {"text/markdown": figure})


def write_files(files: dict[str, str], folder: Path) -> None:
    """Unpack a result's `files` or `written`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(base64.b64decode(content))
