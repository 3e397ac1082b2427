"""Every cluster here is started by the test itself, on the loopback address."""

import os
import socket
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, RidgeNeighborsCV, kernels
from kriglet.lmnn import lm_nn_cross_val
from kriglet.runtime import cluster
from kriglet.runtime.parallel import distribute

distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="module")
def local():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as started:
        yield started


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    columns = {"size": rng.normal(size=25_000), "kind": rng.choice(["a", "b"], 25_000)}
    return pd.DataFrame(columns, index=np.arange(25_000) * 2)


@pytest.fixture(scope="module")
def model(table):
    few = table[:200]
    return RidgeNeighborsCV().fit(few, np.sin(3 * few["size"]) + (few["kind"] == "a"))


def test_folds_and_blocks_give_the_single_machine_answer(local, model, table):
    x = np.random.default_rng(0).normal(size=(90, 2))

    def work():
        rmse = lm_nn_cross_val(x, np.sin(x[:, 0]), 5, [1, 4], [0, 1]).rmse
        return np.append(rmse, model.predict(table, return_std=True))

    with cluster.connected(local.scheduler_address):
        remote = work()
    np.testing.assert_allclose(remote, work())


@pytest.mark.parametrize("tuning", ["likelihood", "posterior"])
def test_starts_and_draws_give_the_single_machine_answer(local, tuning):
    x, noise = np.random.default_rng(0).normal(size=(2, 40, 1))
    draws = {"n_draws": 400} if tuning == "posterior" else {}
    process = GaussianProcess(kernels.SquaredExponential(), tuning=tuning, n_starts=3, **draws)

    def work():
        return process.fit(x, np.ravel(np.sin(2 * x) + 0.1 * noise)).predict(x, return_std=True)

    with cluster.connected(local.scheduler_address):
        remote = work()
    np.testing.assert_allclose(remote, work(), rtol=1e-6)


def test_the_shared_part_reaches_each_worker_once(local):
    def stamp(shared, item):
        """Where the job ran, and a mark that stays on that worker's copy."""
        return os.getpid(), shared.setdefault(os.getpid(), item)

    with cluster.connected(local.scheduler_address):
        stamps = set(distribute(stamp, {}, range(200), "Stamping"))
    copies = Counter(process for process, _ in stamps)
    assert set(copies.values()) == {1}
    assert os.getpid() not in copies


def test_the_answer_survives_the_death_of_a_worker(local, model, table, tmp_path):
    death = tmp_path / "died"

    def predict_or_die(model, job):
        number, rows = job
        if number == 3 and not death.exists():
            death.touch()
            os._exit(1)
        return model.predict(rows)

    jobs = [(number, table[number * 100 : (number + 1) * 100]) for number in range(8)]
    with cluster.connected(local.scheduler_address):
        parts = distribute(predict_or_die, model, jobs, "Predicting")
    assert death.exists()
    np.testing.assert_allclose(np.concatenate(parts), model.predict(table[:800]))


def test_a_dask_frame_is_predicted_lazily_and_keeps_its_partitions(local, model, table):
    frame = dd.from_pandas(table, npartitions=4)
    mean, sd = model.predict(frame, return_std=True)
    lower, _ = model.predict_interval(frame, level=0.5)
    assert mean.divisions == sd.divisions == lower.divisions == frame.divisions

    with distributed.Client(local) as client:
        mean, sd, lower = client.compute([mean, sd, lower], sync=True)
    assert mean.index.equals(table.index)
    np.testing.assert_allclose([mean, sd], model.predict(table, return_std=True))
    np.testing.assert_allclose(lower, model.predict_interval(table, level=0.5)[0])


def test_several_responses_stay_lazy():
    table = pd.DataFrame({"x": np.linspace(0, 1, 20)}).eval("a = x ** 2\nb = sin(5 * x)")
    model = GaussianProcess().fit(table[["x"]], table[["a", "b"]])
    lower, _ = model.predict_interval(dd.from_pandas(table, npartitions=2))
    assert (list(lower.columns), lower.npartitions) == (["a", "b"], 2)
    expected = model.predict_interval(table)[0]
    np.testing.assert_allclose(lower.compute(scheduler="sync"), expected, atol=1e-5)


def test_nothing_is_read_before_compute_and_a_partition_may_be_empty(model, table, tmp_path):
    read = tmp_path / "read"

    def load(rows):
        read.touch()
        return table[:rows]

    predicted = model.predict(dd.from_map(load, [5, 0], meta=table[:0]))
    assert not read.exists()
    np.testing.assert_allclose(predicted.compute(scheduler="sync"), model.predict(table[:5]))


def test_no_address_keeps_the_work_here():
    with cluster.connected(None):
        assert distribute(lambda *_: os.getpid(), None, [1, 2], "Asking") == [os.getpid()] * 2


def test_a_silent_address_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=address), cluster.connected(address):
            pass


def test_the_missing_extra_is_named(local, monkeypatch):
    address = local.scheduler_address
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match="dask extra"), cluster.connected(address):
        pass


def test_cluster_of_one_thread():
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as single,
        cluster.connected(single.scheduler_address),
    ):
        assert distribute(pow, 2, [3, 4], "Powers") == [8, 16]
