"""Times `orexis measure` as a whole process, with its peak memory, on the mice and on CSV files of several shapes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

# Subjects, and steps for each.
SHAPES = [(1, 1_000), (10_000, 100), (16, 12_500), (160, 12_500), (1, 1_000_000), (1, 10_000_000), (1_000, 10_000)]
HEADER = "mouse,session,trial,choice,reward"
ROLES = "--subject mouse --session session --order trial --action choice --observation reward"
MICE = Path(__file__).parents[2] / "shared/data/mice.csv"


def write_noisy_copy(path, subjects, steps):
    """In parts, since a child process inherits its parent's peak memory."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        print(HEADER, file=file)
        for first in range(0, subjects * steps, 100_000):
            row = np.arange(first, min(first + 100_000, subjects * steps))
            seen = rng.integers(2, size=len(row))
            copied = np.roll(seen, 1) ^ (rng.random(len(row)) < 0.1)
            np.savetxt(file, np.column_stack([row // steps, row // 500, row, copied, seen]), "%d", ",")


def cost(path):
    started, quiet = time.perf_counter(), dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen([sys.executable, "-m", "orexis", "measure", path, *ROLES.split()], **quiet)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return f"{time.perf_counter() - started:6.1f} s {used.ru_maxrss / 1024:6.0f} MB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_noisy_copy(path := Path(folder, "log.csv"), 8, 100)
        cost(path)  # compiles
        if MICE.exists():
            print(f"{'The mice':36}{cost(MICE)}")
        for subjects, steps in SHAPES:
            write_noisy_copy(path, subjects, steps)
            print(f"{subjects:6,} subjects of {steps:10,} steps {cost(path)}", flush=True)
