import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from numba import cuda
from typer.testing import CliRunner

import orexis
from orexis.app.cli.main import app

pytestmark = pytest.mark.skipif(find_spec("numba_cuda") is None, reason="Numba's CUDA target is for Linux")


def run(name, **environment):
    command = [sys.executable, "-W", "ignore", Path(__file__).with_name("gpu_runs.py"), name]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_simulator_lives_the_same_lives_as_the_cpu():
    spec, settings = (
        Path(__file__).parents[1] / "examples/booth2023.toml",
        {"world.episodes": 3, "world.episode_steps": 20},
    )
    here = orexis.evaluate(spec, "paper", lifetimes=2, settings=settings).fitness.value
    assert float(run("simulate", NUMBA_ENABLE_CUDASIM="1")) == here > 0


def test_the_kernels_compile_for_an_h100_with_nothing_left_to_call():
    ptx = run("compile_to_ptx")
    assert len(re.findall(r"\.target sm_90\b", ptx)) == ptx.count(".visible .entry") == 3
    assert not re.search(r"^\s*call\b", ptx, re.MULTILINE)


@pytest.mark.skipif(cuda.is_available(), reason="there is a GPU")
def test_without_a_gpu_the_device_is_refused():
    run = CliRunner().invoke(app, ["search", "boxes", "--device", "cuda"])
    assert (run.exit_code, run.stderr.count("\n")) == (2, 1)
    assert "No CUDA GPU" in run.stderr


@pytest.mark.skipif(not cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees_with_the_cpu():
    there, here = (orexis.evaluate("boxes", "paper", lifetimes=20_000, device=x).fitness for x in ("cuda", "cpu"))
    assert there.value == pytest.approx(here.value, abs=2)
