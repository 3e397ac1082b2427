"""`--scheduler` gives the single-machine answer, on a cluster that the test starts itself."""

import json

import pytest
from samples import houses

distributed = pytest.importorskip("distributed")


def test_commands_run_on_a_cluster(kriglet):
    houses(6_000).to_csv("many.csv", index=False)

    def run(option):
        compared = kriglet(
            f"compare houses.csv -t price --models lmnn,gp --folds 2 --json {option}"
        )
        kriglet(f"fit houses.csv -t price --model lmnn -o model {option}")
        errors = [model["rmse"] for model in json.loads(compared.out)["models"]]
        return errors, kriglet(f"predict model many.csv {option}").out

    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        errors, predictions = run(f"--scheduler {cluster.scheduler_address}")
        assert cluster.scheduler.n_tasks > 0
    local_errors, local_predictions = run("")
    assert errors == pytest.approx(local_errors)
    assert predictions.splitlines() == local_predictions.splitlines()
