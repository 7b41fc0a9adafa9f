import os
import subprocess
import sys
import threading
from importlib import import_module

import joblib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import systematicity
from systematicity import neutral_codes, sweep, train_linear_raam, train_srn
from systematicity._run.caching import shared
from systematicity._run.source import library_digests
from systematicity.sweep import seed_range


def make_job(fuse=None):
    sentences = [["owls", "hunt"], ["mice", "see", "owls"]] * 50

    def job(hidden, seed):
        if fuse and seed == 2 and hidden == 5 and not fuse.exists():
            fuse.touch()
            os._exit(1)  # the worker dies with the sweep half done
        raam = train_linear_raam([("a", "b")], neutral_codes(["a", "b"]), k=50, seed=seed)
        srn = train_srn(sentences, seed=seed, hidden=hidden, epochs=1)
        return {"loss": srn.losses[0], "weight": raam.weights[0, 0]}

    return job


def run(fuse=None):
    return sweep(make_job(fuse), range(4), hidden=[5, 9])


@pytest.fixture(scope="module")
def alone():
    with joblib.parallel_config(backend="sequential"):
        return run()


def test_results_do_not_depend_on_the_workers(alone):
    assert alone.loss.nunique() == 8
    pd.testing.assert_frame_equal(run(), alone, check_exact=True)


def test_a_call_does_its_linear_algebra_on_one_thread():
    def threads(seed):
        return {"most": max(pool["num_threads"] for pool in threadpool_info())}

    with threadpool_limits(2), joblib.parallel_config(backend="sequential"):
        assert threads(0) == {"most": 2}
        assert sweep(threads, [0]).most.tolist() == [1]


def test_dask_gives_the_same_results_even_when_a_worker_dies(alone, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        with distributed.Client(cluster), joblib.parallel_config(backend="dask"):
            pd.testing.assert_frame_equal(run(), alone, check_exact=True)
        monkeypatch.setenv("SYSTEMATICITY_SCHEDULER", cluster.scheduler_address)
        pd.testing.assert_frame_equal(run(tmp_path / "fuse"), alone, check_exact=True)
        (tmp_path / "beside.py").write_text("def double(seed):\n    return {'x': 2 * seed}\n")
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(tmp_path)  # after the workers started, so they lack it
        assert sweep(import_module("beside").double, [4]).x.tolist() == [8]
    assert (tmp_path / "fuse").exists()


def test_a_worker_with_another_library_is_refused(monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    edited = library_digests() | {"prediction/srn.py": "edited"}
    monkeypatch.setattr("systematicity._run.dask._library", lambda: edited)
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        monkeypatch.setenv("SYSTEMATICITY_SCHEDULER", cluster.scheduler_address)
        with pytest.raises(ValueError, match="differs from ours, in prediction/srn.py"):
            sweep(dict, [0])


def test_the_api_page_spells_names_as_they_can_be_used():
    assert systematicity.seed_range is seed_range and systematicity.sweep is sweep


def test_a_shared_result_is_computed_once_and_only_for_the_same_arguments(tmp_path, monkeypatch):
    calls, long = [], np.zeros(5000)

    @shared
    def total(values, more=0):
        calls.append(more)
        return [values.sum() + more]

    monkeypatch.setenv("SYSTEMATICITY_SHARED", str(tmp_path))
    total(long).append("spoilt")
    assert total(values=long, more=0) == [0] and len(calls) == 1
    long[2500] = 1  # which its repr does not show
    assert total(long) == [1] and total(long, 2) == [3]


def test_base_seeds_share_no_run():
    assert set(seed_range(0, 10_000)).isdisjoint(seed_range(1, 10_000))


@pytest.mark.parametrize("values", ["abc", 5, []])
def test_conditions_must_be_lists(values):
    with pytest.raises(ValueError, match="values for size"):
        sweep(dict, [0], size=values)


def test_importing_the_library_loads_no_site_tools():
    code = "import sys; from systematicity import *\n"
    code += "print({'sphinx', 'seaborn', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.filterwarnings("ignore:the Dask cluster has no worker")
@pytest.mark.parametrize(
    ("lost", "message"), [("workers", "no worker for 1 seconds"), ("scheduler", "lost its Dask")]
)
def test_a_sweep_says_what_its_cluster_lost(lost, message, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("systematicity._run.dask.PATIENCE", 1)
    options = {"n_workers": 0, "processes": False, "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        monkeypatch.setenv("SYSTEMATICITY_SCHEDULER", cluster.scheduler_address)
        if lost == "scheduler":
            monkeypatch.setattr("systematicity._run.dask.PATIENCE", 100)
            threading.Timer(2, cluster.close).start()
        with pytest.raises((RuntimeError, ConnectionError), match=message):
            sweep(dict, [0])


@pytest.mark.parametrize(
    "result",
    [
        {"model": "floor"},
        {"seed": 5},
        pd.DataFrame({"model": ["GRU", "floor"]}),
        pd.DataFrame({"x": [1]}, pd.Index(["floor"], name="model")),
    ],
)
def test_a_results_own_column_is_never_overwritten(result):
    with joblib.parallel_config(backend="sequential"), pytest.raises(ValueError, match="rename"):
        sweep(lambda model, seed: result, [0], model=["GRU"])


def test_a_result_may_repeat_its_conditions_and_keeps_its_labels():
    def scores(model, seed):
        return pd.DataFrame({"model": model, "x": [1, 2]}, pd.Index(["a", "b"], name="type"))

    with joblib.parallel_config(backend="sequential"):
        found = sweep(scores, [3], model=["GRU"])
    assert found.values.tolist() == [["GRU", 3, "a", 1], ["GRU", 3, "b", 2]]


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (pd.DataFrame({"x": {"LSTM": 9}}), {"label": "LSTM", "x": 9}),
        (pd.DataFrame({"x": {("a", 0.5): 9}}), {"label 0": "a", "label 1": 0.5, "x": 9}),
        (pd.DataFrame({"x": {7: 9}}), {"x": 9}),
        (pd.DataFrame({"word": {"owl": "owl"}}), {"word": "owl"}),
        (pd.DataFrame({"x": {"a": 9}}).rename_axis("x"), {"x (label)": "a", "x": 9}),
    ],
)
def test_no_row_label_is_lost(result, expected):
    with joblib.parallel_config(backend="sequential"):
        assert sweep(lambda seed: result, [3]).to_dict("records") == [{"seed": 3, **expected}]
