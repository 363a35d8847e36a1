PYTHON ?= python3
BIN = .venv/bin

.PHONY: run figures test lint

run: .venv/.app
	$(BIN)/numviz app $(ARGS)

figures: .venv/.app
	$(BIN)/numviz figures $(ARGS)

test: lint
	scripts/get-chromium $(BIN)/python
	$(BIN)/pytest $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.app: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/.dev: .venv/.app requirements-dev.txt requirements-hf.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@
