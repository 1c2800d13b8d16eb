PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-real test-release bench pictures format

run: .venv/.app
	$(BIN)/ttft-tui demo

test: .venv/.dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32
	$(BIN)/mypy --platform darwin
	$(BIN)/lint-imports --cache-dir .cache/imports
	$(BIN)/pytest -q -n 2

test-real: .venv/.local
	$(BIN)/pytest -q -m real

test-release: .venv/.dev
	$(BIN)/pytest -q -m release

bench: .venv/.dev
	$(BIN)/python -m benchmarks

pictures: .venv/.dev
	$(BIN)/python -m scripts.pictures

format: .venv/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.app

.venv/.local: .venv/.dev
	$(BIN)/python -m pip install --quiet --editable '.[local,cluster]' torch==2.13.0
	@touch $@
