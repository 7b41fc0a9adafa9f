"""The built book, read as files."""

import doctest
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.image import imread

ROOT = Path(__file__).parents[2]


def read(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def test_claims(output):
    claims = pd.read_csv(output / "claims.csv")
    assert claims.id.is_unique and (claims.source.value_counts() >= 15).sum() == 3
    pages = (page.read_text("utf-8") for page in output.glob("html/book/**/*.html"))
    announced = ["no claim is judged" in re.sub(r"(?s)<pre.*?</pre>", "", page) for page in pages]
    assert set(announced) == {(claims.verdict == "not judged").all()}


def test_no_internal_link_is_dead(output):
    pages = {path: read(path) for path in output.glob("html/book/**/*.html")}
    anchors = {path: {tag["id"] for tag in page.find_all(id=True)} for path, page in pages.items()}
    for path, page in pages.items():
        for link in page.select("a[href]"):
            url = urlsplit(link["href"])
            if url.scheme:
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            assert target.is_file(), f"{path.name} links to {link['href']}"
            assert not url.fragment or url.fragment in anchors[target], link["href"]


def test_pages_show_no_raw_output(output):
    for path in output.glob("html/book/**/*.html"):
        article = read(path).article
        assert not article.select(".output.text_plain, .output.stderr, .output.traceback"), (
            path.name
        )
        for cell in article.select(".cell_output"):
            assert not re.search(r"np\.\w+\(|\bit/s\b|:::|\{\w+\}`", cell.get_text()), path.name
        assert all(len(image["alt"]) > 30 for image in article.select("img")), path.name


def test_no_figure_is_cut_off(output):
    figures = list(output.glob("html/_images/*.png"))
    assert figures
    for path in figures:
        pixels = imread(path)
        assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 1, path.name


def test_api_reference_has_every_public_name(output):
    page = read(output / "html/book/api.html")
    modules = re.findall(r"module:: (\S+)", (ROOT / "book/api.md").read_text("utf-8"))
    modules = [m for m in modules if find_spec("torch") or m != "systematicity.modern"]
    names = {f"{m}.{name}" for m in modules for name in import_module(m).__all__}
    assert sorted(names - {entry.get("id") for entry in page.select("dt")}) == []


def test_each_api_example_runs_by_itself_as_copied(output):
    blocks = read(output / "html/book/api.html").select(".doctest pre")
    assert len(blocks) > 20
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    for block in blocks:
        name = block.find_parent("dl").dt["id"]
        if find_spec("torch") or ".modern." not in name:
            runner.run(doctest.DocTestParser().get_doctest(block.get_text(), {}, name, None, 0))
    assert runner.tries and not runner.failures


def test_every_verdict_links_to_its_evidence(output):
    claims = pd.read_csv(output / "claims.csv")
    assert claims.evidence.notna().all(), claims.id[claims.evidence.isna()].tolist()
    links = read(output / "html/book/verdicts.html").select("tr:has(.verdict) td:first-child a")
    assert sorted(urlsplit(link["href"]).fragment for link in links) == sorted(claims.evidence)


def test_a_downloaded_notebook_has_outputs_and_says_how_to_run_it(output):
    notebook = nbformat.read(output / "html/_sources/book/srn/comparison.ipynb", 4)
    nbformat.validate(notebook)
    shown = [o.get("data", {}) for cell in notebook.cells for o in cell.get("outputs", ())]
    assert any("image/png" in data for data in shown) and "pip install" in notebook.cells[1].source


def test_the_headlines_are_the_committed_ones(output):
    """If a change really moves one, mend tests/book/headlines.csv and the README together."""
    claims = pd.read_csv(output / "claims.csv", index_col="id")
    if (claims.verdict == "not judged").all():
        pytest.skip("a quick build judges nothing")
    wanted = pd.read_csv(Path(__file__).with_name("headlines.csv"), index_col="id")
    if not (output / "html/book/modern").exists():
        wanted = wanted[(wanted.part != "IV") & ~wanted.index.str.startswith("cogs-")]
    found = claims.loc[wanted.index]
    assert found.verdict.to_dict() == wanted.verdict.to_dict()
    close = (found.ours - wanted.ours).abs() <= wanted.tolerance  # which NaN is not
    assert close.all(), found.ours[~close].to_dict()


def test_every_released_claim_is_still_recorded(output):
    claims, released = (pd.read_csv(f / "claims.csv") for f in (output, ROOT / "tests/released"))
    if (claims.verdict == "not judged").all():
        pytest.skip("some claims need the full-sized conditions")
    released = released[released.chapter.isin(claims.chapter)]
    assert set(zip(released.chapter, released.id)) <= set(zip(claims.chapter, claims.id))


def test_every_passage_holds_and_every_claim_has_a_value(output):
    claims = pd.read_csv(output / "claims.csv", index_col="id")
    if (claims.verdict == "not judged").all():
        pytest.skip("toy runs contradict the text")
    assert list(claims.index[claims.ours.isna()]) == []
    pages = output.glob("html/book/**/*.html")
    assert [(p.stem, flag.text) for p in pages for flag in read(p).select(".differs")] == []


def test_toy_runs_contradict_the_text_and_the_page_says_how(output):
    if not (pd.read_csv(output / "claims.csv").verdict == "not judged").all():
        pytest.skip("the standard run contradicts nothing")
    flags = read(output / "html/book/srn/comparison.html").select(".tag_check .differs")
    assert any("and here the value is" in flag.text for flag in flags)
    assert not any("above-input" in p.get("class", ()) for flag in flags for p in flag.parents)


def test_the_front_page_has_its_figure(output):
    assert read(output / "html/book/index.html").find(id="fig-answer")
