"""The library obeys the process that it finds itself in."""

import io
import sys

import numpy as np
import pytest
from joblib import parallel_config
from threadpoolctl import threadpool_info, threadpool_limits

from kriglet import RidgeNeighbors
from kriglet.lmnn import lm_nn_cross_val
from kriglet.runtime import threads

X = np.random.default_rng(0).normal(size=(10_050, 2))
Y = X.sum(axis=1) + np.sin(5 * X[:, 0])


def closed_stream():
    stream = io.StringIO()
    stream.close()
    return stream


@pytest.mark.parametrize("stderr", [None, object(), closed_stream()])
def test_work_needs_no_standard_streams(stderr, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr(sys, "stdout", None)
    assert RidgeNeighbors().fit(X[:100], Y[:100]).score(X, Y) > 0.7
    assert lm_nn_cross_val(X[:100], Y[:100], 2, [4], [0]).k == 4


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_many_rows_under_the_multiprocessing_backend():
    def answers():
        model = RidgeNeighbors().fit(X[:100], Y[:100])
        return [
            model.predict(X),
            *model.predict(X, return_std=True),
            *model.predict_interval(X),
            model.predict_distribution(X).mean,
            model.log_density(X, Y),
        ]

    expected = answers()
    with parallel_config(backend="multiprocessing", n_jobs=2):
        np.testing.assert_allclose(answers(), expected)


def test_each_thread_limit_is_obeyed_when_it_is_set(monkeypatch):
    monkeypatch.setattr(threads._blas(), "cores", 4)
    for limit in (2, 1, 2):
        with threadpool_limits(limit):
            assert threads.thread_count() == limit
            with threads.serial_blas(), threads.threaded_blas(10_000):
                assert threads.thread_count() == limit
                pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
                assert max(pool["num_threads"] for pool in pools) == limit
