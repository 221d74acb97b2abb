"""Runs studies on three seeds, as whole processes: how long each takes, and whether its verdict holds.

Name some studies, or none for all. Seed 0's figure replaces the one in the gallery.
"""

import json
import resource
import shutil
import sys
import tempfile
from pathlib import Path

from timing import process_seconds

from orexis.studies.catalogue import NAMES

ROOT = Path(__file__).parents[1]
OPTIONS = {"organisms": ["--spec", ROOT / "examples/organisms.toml"]}


def spent():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def verdict_of(name, seed):
    with tempfile.TemporaryDirectory() as folder:
        before = spent()
        seconds = process_seconds("study", name, "--seed", str(seed), "-o", folder, *OPTIONS.get(name, []))
        print(f"{name}, seed {seed}: {seconds:.0f} s, and {spent() - before:.0f} of CPU", flush=True)
        found = json.loads(Path(folder, "result.json").read_text(encoding="utf-8"))
        if seed == 0:
            shutil.copy(Path(folder, "study.png"), ROOT / f"docs/gallery/{name}.png")
            print(Path(folder, "study.csv").read_text(encoding="utf-8-sig"))
        return found["verdict"]


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        verdicts = {verdict_of(name, seed) for seed in range(3)}
        print("The same each time:" if len(verdicts) == 1 else "NOT THE SAME:", *verdicts, "", sep="\n", flush=True)
