PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test benchmark

demo: .venv/.orexis
	$(BIN)/orexis search boxes -o demo

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile

benchmark: .venv/.benchmarks
	$(BIN)/python benchmarks/engine_speed.py
	$(BIN)/python benchmarks/learner_speed.py
	$(BIN)/python benchmarks/planner_speed.py
	$(BIN)/python benchmarks/search_seeds.py
	$(BIN)/python benchmarks/search_peers.py
	$(BIN)/python benchmarks/resume_kills.py
	$(BIN)/python benchmarks/cluster_speed.py
	$(BIN)/python benchmarks/particle_coverage.py
	$(BIN)/python benchmarks/profile_speed.py
	$(BIN)/python benchmarks/capacity_speed.py
	$(BIN)/python benchmarks/path_speed.py
	$(BIN)/python benchmarks/log_accuracy.py
	$(BIN)/python benchmarks/log_designs.py
	$(BIN)/python benchmarks/log_designs.py --held-out
	$(BIN)/python benchmarks/comparison_calibration.py
	$(BIN)/python benchmarks/comparison_levels.py
	$(BIN)/python benchmarks/log_speed.py
	$(BIN)/python benchmarks/classical_speed.py
	$(BIN)/python benchmarks/study_seeds.py

.venv/.orexis: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# One stamp for each extra of pyproject.toml.
.venv/.dev .venv/.ci .venv/.benchmarks: .venv/.%: .venv/.orexis
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
