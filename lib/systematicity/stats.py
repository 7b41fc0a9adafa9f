"""Means with 95% intervals over seeds, and the criteria that turn them into verdicts.

The criteria share one rule: an interval that straddles the bound is inconclusive.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import scipy  # which loads `special` when it is first used

Bounds = tuple[float, float]
UNBOUNDED = (-np.inf, np.inf)
SHARE = (0, 1)
MAGNITUDE = (0, np.inf)
CORRELATION = (-1, 1)


class _Interval(NamedTuple):
    mean: float
    low: float
    high: float


class Estimate(_Interval):
    """A mean and its interval, which formats as `0.91 (0.89 to 0.93)`, from `n` runs if known."""

    n: int | None = None

    def __new__(
        cls, mean: float, low: float = np.nan, high: float = np.nan, n: int | None = None
    ) -> Self:
        made = super().__new__(cls, mean, low, high)
        made.n = n
        return made

    def __format__(self, spec: str) -> str:
        mean, low, high = (_numeral(value, spec or ".3f") for value in self)
        return mean if np.isnan(self.low) or low == high else f"{mean} ({low} to {high})"

    def sign(self, positive: str, negative: str, unclear: str) -> str:
        """The phrase that is true of a difference: clearly above 0, clearly below, or neither.

        A single run has no interval, so its own sign decides, and the phrase says so.

        >>> from systematicity.report import Estimate
        >>> Estimate(0.2, -0.1, 0.5).sign("above", "below", "not clearly different from")
        'not clearly different from'
        >>> Estimate(-0.4).sign("above", "below", "not clearly different from")
        'below (in a single run)'
        """
        if np.isnan(self.low) and abs(self.mean) > 0:
            alone = " (in a single run)" if self.n in (None, 1) else ""
            return f"{positive if self.mean > 0 else negative}{alone}"
        return positive if self.low > 0 else negative if self.high < 0 else unclear


def _numeral(value: float, spec: str) -> str:
    text = format(value, spec)
    return re.sub(r"^-(?=[0.%]*$)", "", text).replace("-", "−")  # no "−0.00"


def estimate(values: Iterable[float], bounds: Bounds = UNBOUNDED) -> Estimate:
    """The mean of one value a seed, with Student's 95% interval, cut off at `bounds`.

    If any run gave NaN, so does the mean: the others would be a biased sample. Runs that all agree
    give no interval.
    """
    sample = pd.Series(list(values), dtype=float)
    mean = sample.mean(skipna=False)
    n = len(sample)
    if sample.nunique() < 2 or not np.isfinite(mean):
        return Estimate(mean, n=n)
    half = scipy.special.stdtrit(n - 1, 0.975) * sample.sem()
    low, high = _kept(bounds, sample)
    return Estimate(mean, max(mean - half, min(low, mean)), min(mean + half, max(high, mean)), n)


def share(values: Iterable[float]) -> Estimate:
    """As `estimate`, for shares, probabilities and cosines, which lie between 0 and 1."""
    return estimate(values, SHARE)


def magnitude(values: Iterable[float]) -> Estimate:
    """As `estimate`, for divergences, distances and ratios, which are never below 0."""
    return estimate(values, MAGNITUDE)


def correlation(values: Iterable[float]) -> Estimate:
    """As `estimate`, for correlations, which lie between -1 and 1."""
    return estimate(values, CORRELATION)


def difference(a: Iterable[float], b: Iterable[float], bounds: Bounds = UNBOUNDED) -> Estimate:
    """The mean of `a` less that of `b`, for unpaired runs, with Welch's 95% interval.

    `bounds` are those of one run, such as `(0, 1)` for shares, whose difference then stays
    between -1 and 1. If any run gave NaN, so does the difference.
    """
    samples = [pd.Series(list(values), dtype=float) for values in (a, b)]
    with np.errstate(invalid="ignore", divide="ignore"):
        gap = samples[0].mean(skipna=False) - samples[1].mean(skipna=False)
        variances = np.array([sample.sem(skipna=False) ** 2 for sample in samples])
        freedoms = np.array([len(sample) - 1 for sample in samples])
        freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()
    half = scipy.special.stdtrit(freedom, 0.975) * variances.sum() ** 0.5
    low, high = _kept(bounds, pd.concat(samples))
    widest = max(high - low, abs(gap))
    return Estimate(gap, *np.clip([gap - half, gap + half], -widest, widest))


def _kept(bounds: Bounds, sample: pd.Series) -> Bounds:
    """A bound that a run has crossed, by more than rounding, is no bound."""
    low = bounds[0] if sample.min() > bounds[0] - 1e-6 else -np.inf
    high = bounds[1] if sample.max() < bounds[1] + 1e-6 else np.inf
    return low, high


def proportion(successes: Iterable[bool]) -> Estimate:
    """The share of successes, with Wilson's 95% interval."""
    outcomes = list(successes)
    mean = estimate(outcomes).mean
    n = len(outcomes)
    if np.isnan(mean):
        return Estimate(mean, n=n)
    pull = scipy.special.ndtri(0.975) ** 2 / n
    half = np.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
    low, high = ((mean + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return Estimate(mean, np.clip(low, 0, mean), np.clip(high, mean, 1), n)


def intervals(
    data: pd.DataFrame,
    value: str,
    rows: str | list[str],
    columns: str,
    bounds: Bounds = UNBOUNDED,
) -> pd.DataFrame:
    """A table of estimates, which `table` also saves as numbers.

    `data` has a row for each run. Its column `value` is averaged, for each combination of the
    labels in `rows` and `columns`, in the order that they first come. For a share, give
    `bounds=(0, 1)`.
    """
    keys = [*([rows] if isinstance(rows, str) else rows), columns]
    groups = data.groupby(keys, sort=False, observed=True)[value]
    cells = pd.Series({key: estimate(runs, bounds) for key, runs in groups}).rename_axis(keys)
    order = cells.index.droplevel(-1).unique()
    return cells.unstack().reindex(index=order, columns=cells.index.unique(-1))


def summarise(
    data: pd.DataFrame,
    value: str,
    rows: str | list[str],
    columns: str,
    spec: str = ".3f",
    bounds: Bounds | None = None,
) -> pd.DataFrame:
    """As `intervals`, with each cell as text in the format `spec`."""
    cells = intervals(data, value, rows, columns, bounds or UNBOUNDED)
    return cells.map(lambda cell: format(cell, spec), na_action="ignore")


REPRODUCED = "reproduced"
PARTLY = "partly"
INCONCLUSIVE = "inconclusive"
NOT_REPRODUCED = "not reproduced"
BY_CONSTRUCTION = "by construction"
NEW = "new"
NOT_JUDGED = "not judged"
VERDICTS = (REPRODUCED, PARTLY, INCONCLUSIVE, NOT_REPRODUCED, BY_CONSTRUCTION, NEW, NOT_JUDGED)


def ends(ours: Estimate) -> tuple[float, float]:
    """The interval, or the value twice if there is none."""
    return np.fmin(ours.mean, ours.low), np.fmax(ours.mean, ours.high)


def _verdict(wholly: bool, somewhere: bool, nearly: bool = False) -> str:
    """From whether all of the interval meets the criterion, or some of it, or it comes close."""
    if somewhere:
        return REPRODUCED if wholly else INCONCLUSIVE
    return PARTLY if nearly else NOT_REPRODUCED


@dataclass(frozen=True)
class Near:
    """Our value is close to a published one."""

    published: float
    tolerance: float

    def judge(self, ours: Estimate) -> str:
        low, high = (end - self.published for end in ends(ours))
        room = self.tolerance + 1e-12
        nearly = abs(ours.mean - self.published) <= 2 * room
        return _verdict(low >= -room and high <= room, high >= -room and low <= room, nearly)

    def __str__(self) -> str:
        near = f"within {self.tolerance:g} (partly: {2 * self.tolerance:g})"
        return near if self.tolerance else "equal"


@dataclass(frozen=True)
class Above:
    """Our value exceeds a bound."""

    bound: float

    def judge(self, ours: Estimate) -> str:
        low, high = ends(ours)
        return _verdict(low > self.bound, high > self.bound)

    def __str__(self) -> str:
        return f"above {self.bound:g}"


@dataclass(frozen=True)
class Below:
    """Our value is under a bound."""

    bound: float

    def judge(self, ours: Estimate) -> str:
        low, high = ends(ours)
        return _verdict(high < self.bound, low < self.bound)

    def __str__(self) -> str:
        return f"below {self.bound:g}"


@dataclass(frozen=True)
class Mostly:
    """Our value is the share of cases in which a statement holds."""

    least: float = 0.9

    def judge(self, ours: Estimate) -> str:
        low, high = ends(ours)
        return _verdict(low >= self.least, high >= self.least, ours.mean >= 0.5)

    def __str__(self) -> str:
        return f"a share of at least {self.least:g} (partly: 0.5)"


Criterion = Near | Above | Below | Mostly
