"""Claims: checkable statements, each with a verdict computed from a stated criterion."""

import glob
import html
import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython

from .._run import record
from .._run.record import COLUMNS
from .._run.source import departures
from ..stats import (
    BY_CONSTRUCTION,
    NEW,
    NOT_JUDGED,
    NOT_REPRODUCED,
    REPRODUCED,
    Criterion,
    Estimate,
    Near,
)
from .page import Markup, anchor_of, say, table

PAPERS = ("brakel-frank", "farkas-pokorny")
UNPUBLISHED = {REPRODUCED: "holds", NOT_REPRODUCED: "does not hold"}


class Claims:
    """The claims of one chapter.

    They are recorded but not judged if a parameter differs from its standard value. The book's
    chapters give neither `standard` nor `settings`: those are read from the chapter's metadata
    and from the running notebook. Each claim links to the last figure or table shown before it,
    or to the one named by `see`.
    """

    def __init__(
        self, chapter: str, source: str, standard: Mapping[str, Any] | None = None, **settings: Any
    ) -> None:
        told = record.about()
        notebook = getattr(get_ipython(), "user_ns", {})
        self.chapter = told.get("chapter", chapter)  # a copy has a new name
        self.source = source
        self.rows = dict[str, list[Any]]()
        self.seed = seed if isinstance(seed := notebook.get("seed"), int) else None
        if standard is None:
            standard = record.standard(chapter)
            settings = notebook
        changed = departures(standard, settings)
        announced = bool(told.get("notice"))
        self.judged = not changed and not announced
        if changed and not announced:
            say(f"**Claims are not judged here, because these are changed: {', '.join(changed)}.**")

    def check(
        self,
        id: str,
        claim: str,
        ours: Estimate | float,
        criterion: Criterion,
        published: float = np.nan,
        *,
        reading: str = "",
        see: str = "",
    ) -> None:
        """Record a paper's statement, with our measurement of it under one `reading`."""
        ours = _as_estimate(ours)
        published = criterion.published if isinstance(criterion, Near) else published
        verdict = criterion.judge(ours)
        if self.source not in PAPERS and np.isnan(published):  # there is nothing to reproduce
            verdict = UNPUBLISHED.get(verdict, verdict)
        self._add(id, self.source, claim, published, ours, str(criterion), verdict, reading, see)

    def by_construction(
        self,
        id: str,
        claim: str,
        ours: Estimate | float,
        published: float = np.nan,
        *,
        reading: str = "",
        see: str = "",
    ) -> None:
        """Record a statement that our set-up was built to satisfy: it is no reproduction."""
        self._add(id, self.source, claim, published, ours, "no test", BY_CONSTRUCTION, reading, see)

    def finding(
        self, id: str, claim: str, ours: Estimate | float, *, reading: str = "", see: str = ""
    ) -> None:
        """Record a measurement of our own."""
        self._add(id, "this-book", claim, np.nan, ours, "measured, not tested", NEW, reading, see)

    def _add(
        self,
        id: str,
        source: str,
        claim: str,
        published: float,
        ours: Estimate | float,
        criterion: str,
        verdict: str,
        reading: str,
        see: str,
    ) -> None:
        ours = _as_estimate(ours)
        numbers = [float(f"{value:.6g}") for value in (published, *ours)]
        judgement = [criterion, verdict if self.judged and not np.isnan(ours.mean) else NOT_JUDGED]
        place = [self.chapter, reading, anchor_of(see)]
        runs = None if ours.n is None else int(ours.n)  # pandas counts in a type that JSON refuses
        row = [id, source, claim, *numbers, *judgement, *place, runs, self.seed]
        key = id
        if np.isnan(ours.mean) and self.judged:
            warnings.warn(f"the claim {id} has no value, so it is not judged", stacklevel=3)
        # In JupyterLab, running a cell again replaces its claims.
        while key in self.rows and (record.folder() or self.rows[key][2] != claim):
            key += "'"
        self.rows[key] = row
        record.add("claims", row)

    def show(self) -> None:
        """Show the chapter's claims so far."""
        claims = pd.DataFrame(self.rows.values(), columns=COLUMNS)
        caption = "Claims recorded by this chapter."
        if (claims.verdict == NEW).any():
            caption += f" The verdict “{NEW}” marks a finding of our own, which no paper claimed."
        claim_table(claims, caption)


def _as_estimate(ours: Estimate | float) -> Estimate:
    return ours if isinstance(ours, Estimate) else Estimate(float(ours))


def _brief(*numbers: float, digits: int = 3) -> str:
    shown: list[Any] = [0.0 if abs(number) < 1e-4 else number for number in numbers]
    value = Estimate(*shown)
    spec = ",.0f" if value.mean >= 100 else f".{digits}g"
    return "" if np.isnan(value.mean) else format(value, spec)


def _ours(claim: Any) -> str:
    """Our value, with a further digit if three would put it on a bound that it is not on."""
    bounds = [float(number) for number in re.findall(r"-?\d[\d.]*", claim.criterion)]
    if claim.criterion.startswith("within"):
        bounds = [claim.published + side * room for room in bounds for side in (-1, 1)]
    numbers = claim.ours, claim.low, claim.high
    near = any(f"{n:.3g}" == f"{b:.3g}" and abs(n - b) > 1e-9 for n in numbers for b in bounds)
    return _brief(*numbers, digits=3 + near)


def _linked(claim: Any) -> str:
    """The claim's words. In a build they link to its evidence, on whichever page that is."""
    text = claim.claim
    if claim.reading and claim.reading not in text:
        text += f" [{claim.reading}]"
    if not (root := record.folder()) or not claim.evidence:
        return text
    page = ""
    if claim.chapter != record.about().get("chapter", claim.chapter):
        files = (root.parent / "book").rglob(f"{glob.escape(claim.chapter)}.*")
        if not (found := [file for file in files if file.suffix in (".ipynb", ".md")]):
            return text
        page = Path(os.path.relpath(found[0].with_suffix(".html"))).as_posix()
    return Markup(f'<a href="{html.escape(page)}#{claim.evidence}">{html.escape(text)}</a>')


def claim_table(claims: pd.DataFrame, caption: str) -> None:
    """Show rows of `recorded_claims`, each with its verdict and a link to its evidence."""
    shown = pd.DataFrame(
        {
            "claim": list(map(_linked, claims.itertuples())),
            # The build finds verdicts by this mark, to withdraw them when a result is out of date.
            "verdict": [Markup(f'<span class="verdict">{v}</span>') for v in claims.verdict],
            "ours (95% interval)": list(map(_ours, claims.itertuples())),
            "published": list(map(_brief, claims.published)),
            "criterion": list(claims.criterion),
        },
        dtype=object,
    )
    ours_alone = (claims.source == "this-book").all()
    table(shown.iloc[:, :3] if ours_alone else shown, caption, index=False)
