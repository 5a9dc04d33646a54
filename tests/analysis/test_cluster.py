"""Answers do not depend on the number of threads, nor on a local dask cluster that these tests start."""

import json
import socket
import subprocess
import sys
import time

import distributed
import geopandas as gpd
import pandas as pd
import psutil
import pytest
import shapely
from small_models import random_model
from studies import CUT, write_shapes

import graphsim as gs
from graphsim.evaluate import workers

# Even without a dashboard, dask serves HTTP on every interface unless it is given an address.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SHORT = {"behaviour": {"stock_days": 3}, "steps": 30}


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.workers, self.client = folder, [], {}, None

    def _start(self, *arguments):
        with (self.folder / f"{len(self.processes)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            self.processes.append(subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log))
        return self.processes[-1]

    def ready(self):
        """Start whatever is missing of a scheduler and two workers."""
        if not self.processes or self.processes[0].poll() is not None:
            self.stop()
            self._start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
            self.address = self._address()
            self.client = distributed.Client(self.address, set_as_default=False)
        while len(self.workers) < 2:
            name = f"worker{len(self.processes)}"
            options = "--name", name, "--nthreads", "1", "--no-nanny", "--local-directory", name
            self.workers[name] = self._start("worker", self.address, *options)
        self.client.wait_for_workers(2, timeout=120)
        return self

    def _address(self):
        for _ in range(1200):
            try:
                return json.loads((self.folder / "scheduler.json").read_text())["address"]
            except (OSError, ValueError):
                time.sleep(0.1)
        raise TimeoutError((self.folder / "0.log").read_text())

    def kill(self, name):
        process = self.workers.pop(name)
        process.kill()
        process.wait()

    def kill_a_busy_worker_once(self, *_):
        if len(self.workers) == 2:
            for address, tasks in self.client.processing().items():
                if tasks:
                    return self.kill(self.client.scheduler_info()["workers"][address]["name"])

    def stop(self):
        if self.client:
            self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()
        self.processes, self.workers, self.client = [], {}, None
        (self.folder / "scheduler.json").unlink(missing_ok=True)


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(_cluster):
    return _cluster.ready()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("model")


@pytest.fixture(scope="module")
def model(folder):
    return random_model(3, folder=folder, towns=14, junctions=8, loops=5)


def sweep(model, **effort):
    return [model.criticality(SHORT, duration=[1, 4], **effort)]


def ensemble(model, **effort):
    result = model.ensemble(CUT | SHORT, draws=4, vary={"markets.spot_share": [0, 0.5]}, **effort)
    return [result.runs, result.quantiles, result.timeseries]


def ensemble_of_sweeps(model, **effort):
    result = model.ensemble(SHORT, draws=2, sweep={"where": {"name": "N1"}}, **effort)
    return [result.runs, result.ranking]


def hazard_and_comparison(model, **effort):
    path = model._built.settings.transport.layers[0].path.with_name("flood.gpkg")
    write_shapes(path, [shapely.box(20, 5, 21, 8), shapely.box(20, 5, 22, 8)], years=[10, 100])
    hazard = {"maps": {"path": path, "return_period": "years"}, "duration_days": 14, "firms": {"duration": 1}}
    comparison = model.compare({"name": "two", "suppliers_per_input": 2}, SHORT, hazard=hazard, draws=2, **effort)
    return [model.hazard(hazard, SHORT, **effort).events, comparison.runs, comparison.interventions]


def decisions(model, **effort):
    flood = gpd.GeoDataFrame(geometry=[shapely.box(20, 5, 21, 8)], crs=4326)
    hazard = {"maps": {"path": flood, "return_period": 10}, "duration_days": 14}
    works = model.protect(hazard, 2, SHORT, candidates=[{"cost": 1}], effort=0.002, **effort)
    return [works.candidates, model.worst(SHORT, where={"name": "N1"}, top=1, effort=0.001, **effort)]


def assert_identical(tables, others):
    for table, other in zip(tables, others, strict=True):
        pd.testing.assert_frame_equal(table, other, check_exact=True)
        assert "error" not in table or not table["error"].fillna("").any()


def test_the_cluster_listens_on_loopback_alone(cluster):
    sockets = [item for process in cluster.processes for item in psutil.Process(process.pid).net_connections()]
    assert {item.laddr.ip for item in sockets if item.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize("study", [ensemble_of_sweeps, hazard_and_comparison, decisions])
def test_results_do_not_depend_on_who_computes_them(model, cluster, study):
    alone = study(model, jobs=1)
    assert_identical(study(model, jobs=2), alone)
    assert_identical(study(model, scheduler=cluster.address), alone)


@pytest.mark.parametrize("study", [sweep, ensemble])
def test_nor_on_a_worker_being_killed_midway(model, cluster, study):
    alone = study(model, jobs=1)
    assert_identical(study(model, jobs=2), alone)
    assert_identical(study(model, scheduler=cluster.address), alone)
    assert_identical(study(model, scheduler=cluster.address, progress=cluster.kill_a_busy_worker_once), alone)
    assert len(cluster.workers) == 1


def test_each_worker_keeps_what_is_shared_between_rounds_and_drops_it_at_the_end(cluster):
    def holders():
        time.sleep(0.3)
        return [len(held) for key, held in cluster.client.who_has().items() if "Parcel" in key and held]

    with workers.workers(6, None, cluster.address) as crew:
        list(crew.map(divmod, range(1, 40)))
        cluster.client.amm.run_once()
        assert holders() == [2]
    assert any(holders() == [] for _ in range(30))


def test_what_is_shared_outlives_the_workers_that_held_it_and_a_lost_cluster_is_an_error(_cluster, monkeypatch):
    cluster = _cluster.ready()
    with workers.workers(6, None, cluster.address) as crew:
        first, second = (answer for _, answer in sorted(crew.map(divmod, [4, 0])))
        assert first == (1, 2)
        assert second.message.startswith("ZeroDivisionError")
        for name in list(cluster.workers):
            cluster.kill(name)
        with monkeypatch.context() as patch, pytest.raises(gs.SimulationError, match="has no workers"):
            patch.setattr(workers, "_WORKER_SECONDS", 0.2)
            list(crew.map(divmod, [1]))
        cluster.ready()
        assert list(crew.map(divmod, [5])) == [(0, (1, 1))]
        cluster.stop()
        with pytest.raises(gs.SimulationError, match="no longer answers"):
            list(crew.map(divmod, [1]))


def test_a_scheduler_that_does_not_answer_is_named(cli, model, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        outcome = cli("ensemble", folder, "--sweep", "edges", "--out", tmp_path, "--scheduler", address)
    assert (outcome.code, f"No scheduler answers at {address}" in outcome.err) == (2, True)


def test_without_dask_the_extra_is_named(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(gs.InputError, match=r"graphsim-sc\[cluster\]"):
        model.ensemble(CUT, draws=1, scheduler="never used")
