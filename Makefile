PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and each would compile every library again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test accuracy bench

demo: .venv/.installed
	$(BIN)/eyeshine validate baseline --yardstick --out out/demo

test: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto

# MediaPipe has no wheel for some machines, where its tests are skipped.
accuracy: .venv/.installed-dev
	-$(MAKE) .venv/mediapipe/.installed
	$(BIN)/pytest -n auto --dist worksteal tests/accuracy

bench: .venv/.installed-dev .venv/mediapipe/.installed
	$(BIN)/python -m benchmarks.speed .venv/mediapipe/bin/python
	$(BIN)/python -m benchmarks.tracking speed .venv/mediapipe/bin/python
	$(BIN)/python -m benchmarks.tracking clip
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.explorer
	$(BIN)/python -m benchmarks.ray_fan
	$(BIN)/python -m benchmarks.gallery
	$(BIN)/python -m benchmarks.door twin
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.driving speed
	$(BIN)/python -m benchmarks.driving memory
	$(BIN)/python -m benchmarks.ways_in

.venv/mediapipe/.installed: | $(BIN)/python
	$(PYTHON) -m venv .venv/mediapipe
	.venv/mediapipe/bin/pip install --quiet mediapipe==0.10.21
	touch $@

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@ .venv/.installed

$(BIN)/python:
	$(PYTHON) -m venv .venv
