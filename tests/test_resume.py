import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import orexis
from orexis.core.store import open_store
from orexis.simulation.compiled import engine, journal

SMALL = {"budget": 900, "lifetimes": 60, "explain": False, "settings": {"world.steps": 1_500}}


def search(folder=None, world="boxes-constant", **changes):
    return orexis.search(world, folder=folder, **SMALL | changes).to_dict()


@pytest.fixture
def lived(monkeypatch):
    """The size of each call to the kernel. One that is listed in `lived.fails` raises instead."""

    class Calls(list):
        fails = ()

    calls, live = Calls(), engine.live_here

    def spy(packed, wanted, jobs, stop):
        calls.append(len(jobs.keys))
        if len(calls) in calls.fails:
            raise KeyboardInterrupt
        return live(packed, wanted, jobs, stop)

    monkeypatch.setattr(engine, "live_here", spy)
    return calls


def test_a_search_stopped_again_and_again_ends_as_an_unbroken_one(tmp_path, lived, monkeypatch):
    monkeypatch.setattr(journal, "_SECONDS_BETWEEN", 0)
    monkeypatch.setattr(engine, "_STEPS_PER_CALL", 30_000)  # so that stops fall inside batches
    unbroken, whole = search(), sum(lived)
    lived.clear()
    lived.fails = set(np.random.default_rng(0).integers(3, 7, 12).cumsum().tolist())
    for stops in range(13):
        try:
            resumed = search(tmp_path, workers=1 + stops % 3)
            break
        except KeyboardInterrupt:
            pass
    assert stops > 6
    assert resumed == unbroken
    assert sum(lived) < 1.6 * whole

    lived.clear()
    lived.fails = ()
    assert search(tmp_path) == unbroken
    assert sum(lived) == 0


def test_a_killed_search_holds_its_folder_only_while_it_lives(tmp_path):
    code = f"""
import sys, orexis
def wait(stage, done):
    if "baseline" in stage and done > 0.3:
        print(flush=True), sys.stdin.read()
orexis.search("boxes-constant", folder=sys.argv[1], progress=wait, **{SMALL})"""
    with subprocess.Popen(
        [sys.executable, "-c", code, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(orexis.InputError, match="Another run is using"):
            search(tmp_path)
        other.kill()
    assert other.returncode == -signal.SIGKILL
    with pytest.raises(orexis.InputError, match="holds a different search"):
        search(tmp_path, seed=1)
    assert search(tmp_path) == search()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"seed": 1}, "its seed was 0, not 1"),
        ({"budget": 40}, "its budget was 30, not 40"),
        ({"method": "race"}, 'its method was "auto", not "race"'),
        ({"settings": {"world.steps": 1_500, "agent.alpha": 0.3}}, "held settings"),
        ({"settings": {"world.steps": 1_500, "world.slip": 0.2}}, "rules, features or code changed"),
        ({"world": "boxes"}, 'its world was "boxes-constant", not "boxes"'),
    ],
)
def test_a_different_search_is_refused_and_the_first_is_kept(tmp_path, lived, changes, words):
    first = search(tmp_path, budget=30)
    with pytest.raises(orexis.InputError, match=words):
        search(tmp_path, **{"budget": 30} | changes)
    lived.clear()
    assert (search(tmp_path, budget=30), sum(lived)) == (first, 0)


def test_a_search_that_never_began_leaves_its_folder_free(tmp_path):
    with pytest.raises(orexis.InputError, match="can't give each"):
        search(tmp_path, budget=5, candidates=50)
    assert search(tmp_path, budget=30)["lifetimes"] <= 30


@pytest.mark.parametrize(
    ("spoil", "words"), [("PRAGMA user_version = 2", "later Orexis"), ("PRAGMA application_id = 0", "isn't a search's")]
)
def test_another_kind_of_database_is_left_alone(tmp_path, spoil, words):
    with open_store(tmp_path, {}) as store:
        store.put("a", b"b")
    with closing(sqlite3.connect(path := tmp_path / "search.sqlite")) as database:
        database.execute(spoil)
    before = path.read_bytes()
    with pytest.raises(orexis.InputError, match=words):
        search(tmp_path)
    assert path.read_bytes() == before


def test_a_store_of_format_1_resumes_without_living_anything(tmp_path, lived):
    stored = Path(__file__).with_name("stores")
    with closing(sqlite3.connect(tmp_path / "search.sqlite")) as database:
        database.executescript((stored / "format-1.sql").read_text(encoding="utf-8"))
    found = search(tmp_path, method="race", budget=30, lifetimes=6)
    assert sum(lived) == 0
    assert found["best"]["fitness"] == pytest.approx(json.loads((stored / "format-1.json").read_text(encoding="utf-8")))


@pytest.mark.parametrize("spoil", ["UPDATE results SET value = x'0011'", "UPDATE search SET description = '{'", ""])
def test_a_damaged_store_is_named(tmp_path, spoil):
    search(tmp_path, budget=30)
    with closing(sqlite3.connect(path := tmp_path / "search.sqlite", isolation_level=None)) as database:
        database.execute(spoil)
    if not spoil:
        path.write_bytes(path.read_bytes()[:5_000])
    with pytest.raises(orexis.InputError, match="is damaged"):
        search(tmp_path, budget=30)
