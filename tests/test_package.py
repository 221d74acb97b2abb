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
LAYERS = ["core", "logs", "worlds", "channels", "agents", "rewards", "specs", "environments", "learners", "tasks"]
LAYERS += ["outside", "engine", "games", "checks", "exports"]
LAYERS += ["classical", "information", "measurements", "capacities", "profiles", "language", "gradients"]
LAYERS += ["searches", "studies", "reports", "cli"]


def test_every_package_has_a_layer():
    assert {path.parent.name for path in (ROOT / "src/orexis").glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_a_package_imports_only_those_before_it(layer):
    allowed = {f"orexis.{name}" for name in LAYERS[: LAYERS.index(layer) + 1]}
    for path in (ROOT / "src/orexis" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            modules = [node.module] if isinstance(node, ast.ImportFrom) else []
            modules += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            used = {".".join(module.split(".")[:2]) for module in modules if module.startswith("orexis")}
            assert used <= allowed | ({"orexis"} if layer == "studies" else set()), path


def test_public_names_are_functions_and_classes_not_modules():
    assert all(callable(getattr(orexis, name)) for name in orexis.__all__ if name != "__version__")


def test_the_command_line_starts_without_numerical_libraries():
    code = "import sys, orexis.cli.main; print({'numpy', 'numba', 'duckdb', 'matplotlib'} & set(sys.modules))"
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
