import json
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
from distributed import Client
from local_cluster import local_cluster
from typer.testing import CliRunner

import orexis
from orexis.app.cli.main import app
from orexis.simulation.compiled import engine

SMALL = {"budget": 900, "lifetimes": 60, "explain": False, "settings": {"world.steps": 1_500}}


@pytest.fixture(scope="module")
def client():
    orexis.evaluate("boxes", lifetimes=1)  # compiles, once for all the workers
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def test_the_command_line_takes_a_schedulers_address(client):
    command = ["evaluate", "boxes", "--reward", "paper", "--lifetimes", "50", "--json"]
    there, here = (CliRunner().invoke(app, command + x).stdout for x in (["--cluster", client.scheduler.address], []))
    assert json.loads(there) | {"seconds": 0} == json.loads(here) | {"seconds": 0}
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_logs_subjects_are_measured_on_the_cluster_as_here(client):
    log = orexis.record("bandit", lifetimes=6, settings={"world.steps": 300})
    here, before = orexis.measure(log), sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert orexis.measure(log, executor=client).to_dict() == here.to_dict()
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= before + 2


def test_killing_a_worker_mid_search_changes_nothing(client, monkeypatch):
    monkeypatch.setattr(engine, "_STEPS_PER_REMOTE_CALL", 50_000)  # so that some are running when it dies
    victims = [min(client.run(os.getpid).values())]

    def kill(stage, done):
        if victims and done > 0.1:
            os.kill(victims.pop(), signal.SIGKILL)

    options = SMALL | {"method": "race"}
    there = orexis.search("boxes-constant", executor=client, progress=kill, **options)
    assert not victims
    assert there.to_dict() == orexis.search("boxes-constant", **options).to_dict()


def test_tables_travel_once():
    class Counting(ThreadPoolExecutor):
        kits = calls = 0

        def submit(self, function, *arguments):
            self.calls, self.kits = self.calls + 1, self.kits + any(isinstance(x, engine.PackedTask) for x in arguments)
            return super().submit(function, *arguments)

    with Counting(1) as pool:
        orexis.search("boxes-constant", executor=pool, **SMALL | {"settings": {"world.steps": 50, "world.slip": 0.123}})
    assert pool.calls > 10 > 3 > pool.kits > 0


def test_a_broken_executor_is_named():
    with (
        ProcessPoolExecutor(1, get_context("spawn"), initializer=os._exit, initargs=(1,)) as pool,
        pytest.raises(orexis.InputError, match="workers failed: BrokenProcessPool"),
    ):
        orexis.evaluate("bandit", executor=pool)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ({"executor": 4}, "needs a submit method"),
        ({"device": "gpu"}, "Choose from: cpu, cuda"),
        ({"cluster": "nonsense://127.0.0.1:1"}, "No Dask scheduler answers"),
        ({"cluster": "127.0.0.1:1", "device": "cuda"}, "Choose one"),
    ],
)
def test_a_wrong_place_to_work_is_refused(where, words):
    with pytest.raises(orexis.InputError, match=words):
        orexis.evaluate("bandit", **where)


def test_an_executor_that_takes_no_work_is_named():
    (pool := ThreadPoolExecutor(1)).shutdown()
    with pytest.raises(orexis.InputError, match="after shutdown"):
        orexis.evaluate("bandit", executor=pool)
