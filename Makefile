PYTHON ?= python3
TASK ?= bin_packing
DEMO_MODEL ?= HuggingFaceTB/SmolLM2-1.7B-Instruct
BIN := .venv/bin

.PHONY: run demo test lint

# Evolve TASK with the server at URL, or with one that is found on this machine.
run: .venv/installed
	$(BIN)/evolve start $(TASK) $(if $(URL),--url $(URL)) $(if $(MODEL),--model $(MODEL)) $(ARGS)

# The same with no server: the model is downloaded, and runs in the process.
demo: .venv/installed-local
	$(BIN)/evolve start $(TASK) --url embedded --model $(DEMO_MODEL) --minutes 5 $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m pytest --numprocesses auto $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[$*]"
	touch $@
