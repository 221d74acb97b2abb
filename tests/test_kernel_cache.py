import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import orexis

AGENT = """
from helper import choice
from orexis.agents.tabular.q_learning import QLearning

class Stubborn(QLearning):
    def act(self, memory, o_t, luck):
        return choice()

    def probabilities(self, memory, o_t, out):
        for a in range(len(out)):
            out[a] = a == choice()
"""
HELPER = "from orexis.core.compiling import inlined\n\n@inlined\ndef choice():\n    return {}\n"
PROGRAM = """
import dataclasses, logging, sys
import orexis
from orexis.tasks.builtin import load_task
from stubborn import Stubborn

logging.basicConfig()
logging.getLogger("orexis").setLevel("INFO")
for arms in map(int, sys.argv[1:]):
    task = load_task("bandit", {"world.arms": [0] * (arms - 1) + [1]})
    print(orexis.evaluate(dataclasses.replace(task, agent=Stubborn()), lifetimes=16).fitness.value)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "stubborn.py").write_text(AGENT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run(choice, *arms):
        (tmp_path / "helper.py").write_text(HELPER.format(choice))
        command = [sys.executable, "-B", "-c", PROGRAM, *map(str, arms)]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
        return [float(line) for line in done.stdout.split()], "Compiling" in done.stderr

    return run


def test_the_cache_serves_later_processes_and_notices_an_edit_in_another_file(run):
    assert run(1, 2) == ([1000], True)
    assert run(1, 3) == ([0], True)
    assert run(1, 2, 3, 2) == ([1000, 0, 1000], False)
    assert run(0, 2) == ([0], True)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_cache_is_compiled_again_and_mended(tmp_path, suffix):
    def compiles():
        command, environment = [sys.executable, "-c", SMALL_JOB], os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return (
            "Compiling" in subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stderr
        )

    assert compiles()
    for path in tmp_path.rglob(f"*.{suffix}"):
        path.write_bytes(path.read_bytes()[:40])
    assert [compiles(), compiles()] == [True, False]


SMALL_JOB = """
import logging, numpy
from orexis.core.numbering import number_rows
logging.basicConfig()
logging.getLogger("orexis").setLevel("INFO")
print(number_rows(numpy.array([7, 3, 7]))[0])
"""


def small_job(first="", **environment):
    command = [sys.executable, "-B", "-c", first + SMALL_JOB]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.stdout == "[0 1 0]\n", done.stderr
    return done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems keep a user's cache elsewhere")
@pytest.mark.parametrize("has_home", [True, False])
def test_a_read_only_install_runs(tmp_path, has_home):
    shutil.copytree(Path(orexis.__file__).parent, tmp_path / "orexis", ignore=shutil.ignore_patterns("__pycache__"))
    (blocked := tmp_path / "orexis/core/__pycache__").touch()  # unlike permissions, this stops the superuser too
    home = tmp_path / "home" if has_home else blocked
    said = small_job(PYTHONPATH=str(tmp_path), XDG_CACHE_HOME=str(home), NUMBA_CACHE_DIR="")
    assert bool(list(tmp_path.glob("home/**/*.nbc"))) == has_home
    assert ("set NUMBA_CACHE_DIR" in said) != has_home


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on a file's size")
def test_a_full_disk_costs_only_the_cache(tmp_path):
    small_job("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))", NUMBA_CACHE_DIR=str(tmp_path))
    assert list(tmp_path.glob("**/*.nbi"))
    assert not list(tmp_path.glob("**/*.nbc"))
    assert "Compiling" in small_job(NUMBA_CACHE_DIR=str(tmp_path))


NAMELESS = """
import orexis
scope = {"orexis": orexis}
exec('''
class Age(orexis.Tracker):
    @staticmethod
    def value(state, t, o, a, next_o):
        return state[0, 0]

    @staticmethod
    def update(state, t, o, a, next_o):
        state[0, 0] += 1
''', scope)
task = orexis.load_task("bandit", {"world.steps": 4}, agent="random", features=[scope["Age"]()])
print(orexis.record(task, [1]).extras["reward"].sum())
"""


def test_cached_rules_load_without_the_module_that_they_came_from(tmp_path):
    command, environment = [sys.executable, "-c", NAMELESS], os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert [subprocess.check_output(command, env=environment, text=True) for _ in range(2)] == ["6.0\n"] * 2
