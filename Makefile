PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-long test-site lint audit benchmark

demo: .venv/.installed
	$(BIN)/mlgrade demo

test: .venv/.installed-dev
	$(BIN)/pytest -n auto

test-long: .venv/.installed-dev
	MLGRADE_TEST_SLOW=1 MLGRADE_TEST_LONG=1 MLGRADE_TEST_NOTEBOOKS=200 MLGRADE_TEST_EVERY_ESTIMATOR=1 \
		$(BIN)/pytest -n auto

test-site: .venv/.installed-dev
	MLGRADE_TEST_SLOW=1 MLGRADE_TEST_LONG=1 $(BIN)/pytest -n auto tests/autograder/site tests/autograder/lti

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

audit: .venv/.installed
	$(BIN)/mlgrade audit

benchmark: .venv/.installed-dev
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
