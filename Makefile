# Each target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install --quiet --no-compile --no-warn-conflicts

TOOLS := $(wildcard .ci/tools.d/*.sh)

.PHONY: demo test test-long tools lint format $(TOOLS)

demo: .venv/installed
	$(BIN)/trackwatch demo $(ARGS)

test: .venv/dev-installed
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder --ignore tests/long $(ARGS)

test-long: .venv/dev-installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile --timeout 900 tests/long $(ARGS)

# Third-party programs for the tests, each in an environment of its own. They take some 4 GB.
tools: $(TOOLS)

$(TOOLS): | $(BIN)/uv
	PATH="$$PATH:$(CURDIR)/$(BIN)" bash $@

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev-installed
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: pyproject.toml tests/peers.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	$(INSTALL) --no-deps -r tests/peers.txt
	touch $@ .venv/installed
