PYTHON ?= python3
BIN := .venv/bin

.PHONY: help install demo console lint-console test test-wheel test-frameworks faults benchmark lint format references constraints

help:  ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-16s %s\n", $$1, $$2}' Makefile

install: .venv/installed  ## Build .venv, with Moothall and the development tools

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Moothall needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: install  ## Search finds a coder, whose drafts are tested until one earns a receipt
	$(BIN)/moothall ask "Write the Python function merge_bookings(bookings), which joins those that overlap." \
		--file examples/test_bookings.py --check python_tests=examples/test_bookings.py --out build/demo

test: lint  ## Run every check and test
	$(BIN)/python -m compileall -q src  # the tests start hundreds of processes
	$(BIN)/pytest --numprocesses 4 --dist worksteal  # they wait a lot, so 2 cores keep up

test-wheel: install  ## Build the wheel, install it as a user would, and try that install
	rm -rf build/wheel
	$(BIN)/uv build --quiet --out-dir build/wheel
	UV_TOOL_DIR=build/wheel/tools UV_TOOL_BIN_DIR=build/wheel/bin \
		$(BIN)/uv tool install --quiet --python $(BIN)/python build/wheel/*.whl
	MOOTHALL_COMMAND=build/wheel/bin/moothall $(BIN)/pytest tests/wheel

test-frameworks: build/frameworks/installed build/crewai/installed  ## Test the adapters with the real frameworks
	build/frameworks/bin/pytest --numprocesses 2 -p no:deepeval tests/frameworks

FAULTS ?= 2500
SEED ?= 1

faults: install  ## Inflict FAULTS faults on a hub on each engine, and check that nothing was lost
	rm -rf build/faults
	PYTHONPATH=tests $(BIN)/python -m storm sqlite build/faults/sqlite --faults $(FAULTS) --seed $(SEED)
	PYTHONPATH=tests $(BIN)/python -m storm postgres build/faults/postgres --faults $(FAULTS) --seed $(SEED)

benchmark: build/peers/installed  ## Measure a turn beside LangGraph and AG2, replicas, start-up and a hub's size
	PYTHONPATH=tests build/peers/bin/python benchmarks/turns.py --disk build --rounds 5
	PYTHONPATH=tests build/peers/bin/python benchmarks/replicas.py --disk build
	PYTHONPATH=tests build/peers/bin/python benchmarks/replicas.py --disk build --share 0.15 --rounds 7
	PYTHONPATH=tests build/peers/bin/python benchmarks/size.py
	build/peers/bin/python benchmarks/startup.py
	build/peers/bin/python benchmarks/shares.py
	build/peers/bin/python benchmarks/workspaces.py

build/peers/installed: benchmarks/requirements.txt pyproject.toml | install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/peers
	$(BIN)/uv pip install --quiet --compile-bytecode --python build/peers --editable '.[postgres]' --requirement $<
	@touch $@

# CrewAI's pins conflict with Moothall's, so it has an environment of its own.
build/crewai/installed: tests/frameworks/crewai.txt | install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/crewai
	$(BIN)/uv pip install --quiet --compile-bytecode --python build/crewai --requirement $<
	@touch $@

build/frameworks/installed: tests/frameworks/requirements.txt pyproject.toml | install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/frameworks
	$(BIN)/uv pip install --quiet --python build/frameworks --editable . --requirement $<
	@touch $@

lint: install  ## Run ruff, mypy and import-linter
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

console: console/node_modules/installed  ## Build the console into the package. It needs Node.js
	cd console && npm run --silent format && npm run --silent build

lint-console: console/node_modules/installed  ## Type and lint the console, and compare it with its build
	cd console && npm run --silent lint

console/node_modules/installed: console/package-lock.json
	cd console && npm ci --silent
	@touch $@

format: install  ## Format the code
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

references: install  ## Write docs/reference from the code, and add what is new to the public surface
	PYTHONPATH=scripts $(BIN)/python -m references
	PYTHONPATH=scripts $(BIN)/python tests/promises/surface.py

constraints:  ## Pin the versions that are in .venv
	$(BIN)/python -m pip list --format freeze --exclude moothall --exclude pip --exclude setuptools > constraints.txt
