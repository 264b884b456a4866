PYTHON ?= python3
BIN := .venv/bin

.PHONY: help install demo test lint format schema constraints

help:  ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-12s %s\n", $$1, $$2}' Makefile

install: .venv/installed  ## Build .venv, with Moothall and the development tools

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Moothall needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: install  ## Search finds a coder, whose drafts are tested until one earns a receipt
	$(BIN)/moothall ask "Write the Python function average(numbers)." --file examples/test_average.py \
		--check python_tests=examples/test_average.py --out build/demo

test: lint  ## Run every check and test
	$(BIN)/pytest --numprocesses 2

lint: install  ## Run ruff, mypy and import-linter
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: install  ## Format the code
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

schema: install  ## Write docs/protocol.schema.json from the types
	$(BIN)/python -m moothall.protocol.schema > docs/protocol.schema.json

constraints:  ## Pin the versions that are in .venv
	$(BIN)/python -m pip list --format freeze --exclude moothall --exclude pip --exclude setuptools > constraints.txt
