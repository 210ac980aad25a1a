# Needs only Python 3.11 or later. To choose one: make test PYTHON=python3.12
PYTHON ?= $(shell for python in python3 python3.11 python3.12 python3.13 python3.14 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
READY := .venv/.ready
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: help demo test quick lint pytest setup

help:
	@echo "make demo    grade a mock class, in ./demo"
	@echo "make test    the linters and every test, with course validate and nbval"
	@echo "make quick   the linters and the tests that start no kernel, browser or environment"
	@echo "make setup   only make .venv"

demo: $(READY)
	$(BIN)/course demo

# The linters run beside the tests, or mypy would leave a core idle.
test: $(READY)
	@$(MAKE) --no-print-directory -j 2 lint pytest

quick: $(READY)
	@$(MAKE) --no-print-directory -j 2 lint pytest CHOSEN='-m "not slow"'

pytest: $(READY)
	$(PYTEST) $(CHOSEN)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)

$(READY): requirements.txt pyproject.toml
	@test -n "$(PYTHON)" || { echo "Held Out needs Python 3.11 or later. Install it, or set PYTHON."; exit 1; }
	test -x $(BIN)/pip || "$(PYTHON)" -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .
	touch $@
