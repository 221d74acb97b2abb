"""Times `orexis measure` as a whole process, on CSV files of several shapes."""

import tempfile
from pathlib import Path

import numpy as np
from timing import process_seconds

# Subjects, and steps for each.
SHAPES = [(1, 1_000), (16, 12_500), (100, 10_000), (10_000, 100), (1, 1_000_000)]


def write_noisy_copy(path, subjects, steps):
    rng, row = np.random.default_rng(0), np.arange(subjects * steps)
    seen = rng.integers(2, size=len(row))
    table = np.column_stack([row // steps, row // 500, row, np.roll(seen, 1) ^ (rng.random(len(row)) < 0.1), seen])
    np.savetxt(path, table, "%d", ",", header="subject,session,order,action,observation", comments="")


if __name__ == "__main__":
    roles = [word for role in ("subject", "session", "order", "action", "observation") for word in (f"--{role}", role)]
    with tempfile.TemporaryDirectory() as folder:
        for subjects, steps in SHAPES:
            write_noisy_copy(path := Path(folder, "log.csv"), subjects, steps)
            seconds = min(process_seconds("measure", path, *roles) for _ in range(2))
            print(f"{subjects:7,} subjects of {steps:9,} steps: {seconds:5.1f} s")
