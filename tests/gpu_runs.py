"""Run by test_gpu.py in a process of its own, since Numba chooses between CUDA and its simulator once."""

import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import orexis
from orexis.core.workers import Workers
from orexis.simulation.compiled import gpu
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine
from orexis.simulation.compiled.packed_task import PackedTask, Wanted, no_jobs
from orexis.simulation.compiled.tables import pack

SPEC = Path(__file__).parents[1] / "examples" / "booth2023.toml"
# Phases and a family; episodes and test episodes; a planner, a softmax and a tracker.
TASKS = [
    orexis.load_task("boxes", {"world.steps": 150, "world.food_from": 20, "agent.epsilon": 0.9}),
    orexis.load_task(SPEC, {"world.episodes": 3, "world.episode_steps": 20}),
    orexis.load_task("foraging", {"world.steps": 25, "agent.kind": "softmax-planner"}),
]


def simulate():
    for task in TASKS:
        weights = np.random.default_rng(0).uniform(0, 1, (2, len(task.space.names)))
        two, steps = Candidates(weights, task.agent.records(2)), task.family.life.steps
        there, here = Engine(task, 3, Workers(1, device="cuda")), Engine(task, 3)
        assert np.array_equal(there.live(two, range(3), [7, steps]), here.live(two, range(3), [7, steps]))
        traces = [each.trace(two[np.array([1])], range(2), steps) for each in (there, here)]
        assert np.array_equal(*traces)
        assert len(np.unique(traces[0]["outcome"])) > 3
    print(orexis.evaluate(replace(TASKS[1], name="booth"), "paper", lifetimes=2, device="cuda").fitness.value)


def compile_to_ptx():
    import numba
    from numba import cuda

    # A function that a kernel calls is typed for the current device, and there is none.
    cuda.dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))
    for task in TASKS:
        packed, jobs = PackedTask.of(task, pack(task)), no_jobs(task)
        wanted = Wanted(Engine(task)._plan([1]))
        given = packed.tables, wanted.plan, jobs, wanted.blank(1), packed.workspace(1), np.zeros(1, bool)
        code = gpu.device_code(packed.kernel_type, jobs.settings.dtype)
        print(cuda.compile_ptx(code, tuple(map(numba.typeof, given)), cc=(9, 0))[0])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
