"""The rules of the chapters' source, which need no build."""

import ast
import json
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import lazy_loader
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
CHAPTERS = [p for p in sorted(ROOT.glob("book/**/*.ipynb")) if ".ipynb_checkpoints" not in p.parts]
FOLDED = {"hide-input", "remove-input", "solution"}


def tags(cell):
    """With the tag that a build gives a cell that is folded in JupyterLab."""
    given = set(cell["metadata"].get("tags", ()))
    folded = cell["metadata"].get("jupyter", {}).get("source_hidden") and not given & FOLDED
    return given | {"hide-input"} if folded else given


def text(cell):
    return "".join(cell["source"])


def open_cells(notebook):
    """The code that a reader sees without unfolding anything."""
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    return [cell for cell in code if not tags(cell) & {*FOLDED, "parameters", "exercise"}]


def names(cell):
    """The names that a cell uses, and those that it binds."""
    used, bound = set(), set()
    for node in ast.walk(ast.parse(text(cell))):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            bound.add(node.name)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
    return used, bound


def faults(notebook):
    lengths = [len(text(cell).splitlines()) for cell in open_cells(notebook)]
    if max(lengths, default=0) > 25:
        yield f"open cells are too long: {lengths}"
    on_page, off_page = set(), set()
    for cell in notebook["cells"]:
        where = text(cell).partition("\n")[0][:50]
        if re.search(r"\{(cite|term|ref|doc|numref)[:\w]*\}`|^:::", text(cell), re.M):
            yield f"{where}: JupyterLab would show a MyST role or directive as raw text"
        for label in re.findall(r"\[([^][]*)\]\([./]*bibliography\.md#", text(cell)):
            if not re.search(r"\d{4}|n\.d\.", label):
                yield f"the site would put authors and a year in place of {label!r}"
        if where == "## Further checks" and not cell["metadata"].get("jp-MarkdownHeadingCollapsed"):
            yield "JupyterLab would show Further checks open: collapse the heading, and save"
        if cell["cell_type"] != "code":
            continue
        if tags(cell) & FOLDED and not cell["metadata"].get("jupyter"):
            yield f"{where}: JupyterLab would show this cell open"
        if tags(cell) & {"hide-input", "remove-input"} and not where.startswith("#"):
            yield f"{where}: a folded cell starts with a comment, which JupyterLab shows"
        if "solution" in tags(cell) and where != "with rp.solution():":
            yield f"{where}: Run All would give this solution away"
        used, bound = names(cell)
        if "remove-input" in tags(cell):
            off_page |= bound
            continue
        on_page |= bound
        if unknown := used & off_page - on_page:
            yield f"{where}: uses {sorted(unknown)}, which the page never defines"
    for cell in open_cells(notebook):
        for node in ast.parse(text(cell)).body:
            if isinstance(node, ast.FunctionDef) and not ast.get_docstring(node):
                yield f"{node.name} has no docstring"


def read(path):
    return json.loads(path.read_text("utf-8"))


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_chapter_keeps_the_rules(path):
    notebook = read(path)
    assert list(faults(notebook)) == []
    assert not any(cell.get("outputs") for cell in notebook["cells"])
    for before, cell in zip(notebook["cells"], notebook["cells"][1:]):
        assert "solution" not in tags(cell) or "exercise" in tags(before)
        assert (
            "answer" not in tags(cell)
            or "answer" in tags(before)
            or text(before) == "## The answer"
        )


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_the_defaults_are_the_standard_settings(path):
    """After changing a default on purpose, run `systematicity stamp`."""
    notebook, defaults = read(path), {}
    for cell in notebook["cells"]:
        if "parameters" in tags(cell):
            exec(text(cell), {}, defaults)
    assert defaults == notebook["metadata"].get("systematicity", {}).get("standard", defaults)


def documented():
    """The modules of the API page. test_pages.py finds all of each one's `__all__` there."""
    page = (ROOT / "book/api.md").read_text("utf-8")
    return set(re.findall(r"^\.\. (?:auto|current)module:: (\S+)$", page, re.MULTILINE))


def library_names(code):
    """Each (module, name) that the code takes from the library, by import or as an attribute."""
    tree, modules = ast.parse(code), {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            ours = (a for a in node.names if a.name.startswith("systematicity"))
            modules |= {alias.asname or alias.name: alias.name for alias in ours}
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("systematicity"):
            for alias in node.names:
                if (path := f"{node.module}.{alias.name}") in documented():
                    modules[alias.asname or alias.name] = path
                else:
                    yield node.module, alias.name
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in modules:
            yield modules[node.value.id], node.attr


def public_names(module):
    if module == "systematicity.modern":  # importing it needs PyTorch, so its stub is read
        return lazy_loader.attach_stub(module, find_spec(module).origin)[2]
    return import_module(module).__all__


def undocumented(code):
    known = {module: public_names(module) for module in documented()}
    return sorted({f"{m}.{n}" for m, n in library_names(code) if n not in known.get(m, ())})


@pytest.mark.parametrize("path", [*CHAPTERS, *ROOT.glob("book/**/*.py")], ids=lambda p: p.name)
def test_the_book_uses_only_documented_names(path):
    """So that a reader's copy survives an upgrade of the library."""
    code = path.read_text("utf-8")
    if path.suffix == ".ipynb":
        code = "\n".join(text(cell) for cell in read(path)["cells"] if cell["cell_type"] == "code")
    assert undocumented(code) == []


def test_undocumented_names_are_found_among_a_dozen_modules():
    code = "from systematicity import report as rp, sweep; rp.page; rp.say\n"
    code += "from systematicity.stats import ends"
    assert undocumented(code) == ["systematicity.report.page", "systematicity.stats.ends"]
    assert len(documented()) <= 12


def test_the_readme_gives_the_committed_headlines():
    """Each ends in a comment that names its claim, and a number is as exact as its check."""
    readme = (ROOT / "README.md").read_text("utf-8")
    found = {id: words for words, id in re.findall(r"\*\*([^*]+)\*\*<!-- ([\w-]+) -->", readme)}
    wanted = pd.read_csv(Path(__file__).with_name("headlines.csv"), index_col="id")
    assert found.keys() == set(wanted.index)
    for id, words in found.items():
        if number := re.fullmatch(r"(\d+\.?(\d*))(%?)", words):
            unit = 0.01 if number[3] else 1
            assert wanted.ours[id] == pytest.approx(float(number[1]) * unit), id
            half_a_digit = unit * 10 ** -len(number[2]) / 2
            assert wanted.tolerance[id] == pytest.approx(half_a_digit), id
        elif between := re.fullmatch(r"(\d+) to (\d+)%", words):
            ends = [wanted.ours[id] + side * wanted.tolerance[id] for side in (-1, 1)]
            assert ends == pytest.approx([int(end) / 100 for end in between.groups()]), id
        else:
            assert words == wanted.verdict[id], id
