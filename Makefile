PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Without bytecode, each process that the tests start would compile everything again.
PYTEST := PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest \
	--numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder --max-worker-restart 0

.PHONY: help run test test-all lint messages

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /make \1	/p' Makefile

run: .venv/run.stamp ## Serve on http://127.0.0.1:8000 (ARGS="--port 8080" passes options)
	@exec $(BIN)/hakari serve $(ARGS)

test: .venv/dev.stamp ## Run the tests that need no browser or server (ARGS=tests/irt narrows them)
	$(PYTEST) -m "not browser and not server" $(ARGS)

test-all: .venv/dev.stamp ## Run every test
	$(PYTEST) $(ARGS)

lint: .venv/dev.stamp ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

messages: .venv/dev.stamp ## Add new messages to app/hakari/locales/ja.po, and list what lacks a translation
	$(BIN)/python -m tools.messages

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("hakari needs Python 3.11 or later. Name one with: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing hakari in .venv. This takes a minute the first time."
	@$(INSTALL) .
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing hakari and its checks in .venv. This takes a minute the first time."
	@$(INSTALL) '.[dev]'
	@touch $@ .venv/run.stamp
