import ast
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import orexis

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src/orexis"
# In the order of their imports. A subpackage that isn't named stands with its package.
LAYERS = ["core", "logs", "worlds", "worlds.builtin", "worlds.channels", "worlds.environments"]
LAYERS += ["agents", "agents.tabular", "agents.rewards", "agents.outside", "agents.language", "tasks.specs", "tasks"]
LAYERS += ["simulation.outside", "simulation.compiled", "simulation"]
LAYERS += ["simulation.games", "simulation.checks", "simulation.exports"]
LAYERS += ["measures", "measures.classical", "measures.estimator", "measures.measurements"]
LAYERS += ["measures.capacities", "measures.profiles"]
LAYERS += ["searches.gradients", "searches", "studies", "app", "app.reports", "app.cli"]


def rank_of(module):
    return LAYERS.index(max((each for each in LAYERS if f"{module}.".startswith(f"{each}.")), key=len))


def modules_imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_every_package_has_a_layer():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == {each for each in LAYERS if "." not in each}


@pytest.mark.parametrize("package", [each for each in LAYERS if "." not in each])
def test_a_package_imports_only_those_before_it(package):
    for path in (SOURCE / package).rglob("*.py"):
        own = ".".join(path.relative_to(SOURCE).with_suffix("").parts)
        for module in modules_imported_by(path):
            top, _, name = module.partition(".")
            if top == "orexis" and (not name or name in orexis.__all__):
                assert package in ("studies", "app"), path
            elif top == "orexis":
                assert rank_of(name) <= rank_of(own), (path, module)


def test_public_names_are_functions_and_classes_not_modules():
    assert all(callable(getattr(orexis, name)) for name in orexis.__all__ if name != "__version__")


def test_the_command_line_starts_without_numerical_libraries():
    code = "import sys, orexis.app.cli.main; print({'numpy', 'numba', 'duckdb', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_wheel_runs_a_search_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {"orexis/py.typed", "orexis/__init__.pyi"} <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    command = [
        sys.executable,
        "-m",
        "orexis",
        "search",
        "bandit",
        "--budget",
        "500",
        "--no-explain",
        "-o",
        "out",
        "--json",
    ]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    assert run.stderr.count("Compiling") == 1  # so it was this copy that ran
    assert json.loads(run.stdout)["best"]["fitness"]["low"] > 650
    assert (tmp_path / "out/report.html").is_file()
