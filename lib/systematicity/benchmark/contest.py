"""A fair comparison: every model is tuned in the same way, away from the test, and run afresh."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from .._run.calls import run
from ..inputs import check_count
from ..sweep import seed_range
from .base import SIZE, Benchmark

Train = Callable[..., Any]
Setting = dict[str, Any]
TOGETHER = 20  # runs in one stack. Fixed, so that no rounding depends on the number of workers
TUNING = 5_000  # where the tuning's seeds begin, among those of a base seed


class Entry(NamedTuple):
    """One model with one setting."""

    model: str
    train: Train
    setting: Setting


class Run(NamedTuple):
    """An entry with one seed, and its row's number."""

    number: int
    entry: Entry
    seed: int


def contest(
    test: Benchmark,
    models: Mapping[str, Train],
    runs: int = 20,
    *,
    seed: int = 0,
    size: int = SIZE,
    tuning_runs: int = 3,
    keep: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Tune each of `models` on `test.development()`, and score its best setting on `test`.

    A model is a function, called as `train(sentences, seed=..., vocabulary=..., **setting)` with
    `size` sentences that the seed draws. Each of `settings` is a list of values to try, or one
    value for all. Every combination gets `tuning_runs` seeds, and the best is the one with the
    highest mean over the conditions of the test's first measure, or the first of equals. It then
    gets `runs` other seeds, those of `seed_range(seed, runs)`. With nothing to choose between,
    there is no tuning.

    The result has a row for each model and seed: the chosen value of each list, and the first
    measure in each condition. `keep` adds the trained model, as `network`. The tuning's runs are in
    `attrs["trials"]`, as a list of such rows.

    >>> from systematicity import contest, load_test, train_srn
    >>> test, models = load_test("who-did-what"), {"SRN": train_srn}
    >>> table = contest(test, models, runs=2, size=50, epochs=1, hidden=[2, 4])
    >>> list(table.columns)
    ['model', 'seed', 'hidden', 'shared noun', 'trained role', 'new role']
    """
    _check(test, models)
    check_count("runs", runs, most=TUNING)
    check_count("tuning_runs", tuning_runs, most=TUNING)
    lists = {name: list(values) for name, values in settings.items() if _is_list(values)}
    for name, values in lists.items():
        check_count(f"the number of values for {name}", len(values))
    fixed = {name: value for name, value in settings.items() if name not in lists}
    grid = [dict(zip(lists, values)) for values in product(*lists.values())]
    entries = [
        Entry(model, partial(train, **fixed), setting)
        for model, train in models.items()
        for setting in grid
    ]
    trials = pd.DataFrame()
    if len(grid) > 1:
        seeds = seed_range(seed, TUNING + tuning_runs)[TUNING:]
        trials = _run(test.development(), entries, seeds, size, keep=False)
        scores = trials.drop(columns=["model", "seed", *lists]).to_numpy(float)
        best = scores.reshape(len(models), len(grid), -1).mean(axis=2).argmax(axis=1)
        entries = [entries[i * len(grid) + choice] for i, choice in enumerate(best)]
    table = _run(test, entries, seed_range(seed, runs), size, keep)
    table.attrs["trials"] = trials.to_dict("records")
    return table


def _check(test: Any, models: Any) -> None:
    if not isinstance(test, Benchmark):
        raise ValueError(f"test must come from load_test or make_test, not be {test!r:.60}")
    if not (isinstance(models, Mapping) and models and all(map(callable, models.values()))):
        raise ValueError(
            'models must be a dict of training functions, such as {"SRN": train_srn}, and not '
            f"{models!r:.60}"
        )


def _is_list(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str | Mapping | pd.DataFrame)


def _run(
    test: Benchmark, entries: list[Entry], seeds: range, size: int, keep: bool
) -> pd.DataFrame:
    """A row for each entry and seed, in that order."""
    stacks = defaultdict[Hashable, list[Run]](list)
    for number, (entry, seed) in enumerate(product(entries, seeds)):
        stacks[_stack_of(entry) or number].append(Run(number, entry, seed))
    jobs = [
        partial(_rows, test, runs[i : i + TOGETHER], size, keep)
        for runs in stacks.values()
        for i in range(0, len(runs), TOGETHER)
    ]
    rows = ChainMap(*run(jobs))
    return pd.DataFrame(rows[number] for number in sorted(rows))


def _stack_of(entry: Entry) -> Hashable | None:
    """What entries share if they can be trained at once. Asking must not need PyTorch."""
    train = partial(entry.train, **entry.setting)
    if getattr(train.func, "__module__", "") != "systematicity.modern.training":
        return None
    from ..modern.training import MAY_DIFFER, stackable

    shared = {name: value for name, value in entry.setting.items() if name not in MAY_DIFFER}
    return (entry.model, repr(shared)) if stackable(train) else None


def _rows(test: Benchmark, runs: list[Run], size: int, keep: bool) -> dict[int, dict[str, Any]]:
    """The rows of one stack's runs, by their numbers."""
    trains = [partial(r.entry.train, vocabulary=test.vocabulary, **r.entry.setting) for r in runs]
    seeds = [r.seed for r in runs]
    corpora = list(map(cache(partial(test.corpus, size)), seeds))
    if len(runs) > 1:
        from ..modern.training import train_together

        networks = train_together(trains, corpora, seeds)
    else:
        networks = [trains[0](corpora[0], seed=seeds[0])]
    rows = {}
    for (number, entry, seed), network in zip(runs, networks):
        scores = test.score(network)
        row = {"model": entry.model, "seed": seed, **entry.setting, **scores[scores.index[0][0]]}
        rows[number] = row | {"network": network} if keep else row
    return rows
