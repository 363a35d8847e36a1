PYTHON ?= python3
BIN = .venv/bin
# The pinned torch is built for these only.
SUPPORTED = 3.11.% 3.12.% 3.13.% 3.14.%
UNSUPPORTED = numviz needs Python 3.11 to 3.14, and $(PYTHON) is none of these. Name one, as in: make run PYTHON=python3.12

.PHONY: run figures quick test lint

run: .venv/.app
	$(BIN)/numviz app $(ARGS)

figures: .venv/.app
	$(BIN)/numviz figures $(ARGS)

quick: .venv/.dev
	$(BIN)/pytest -m "not (browser or models or slow)" $(ARGS)

test: lint
	scripts/get-chromium $(BIN)/python
	$(BIN)/pytest $(ARGS)

lint: .venv/.dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run check

.venv/.app: requirements.txt requirements-hf.txt pyproject.toml
	$(if $(filter $(SUPPORTED),$(shell $(PYTHON) --version 2>&1 || true)),,$(error $(UNSUPPORTED)))
	$(PYTHON) -m venv .venv
	scripts/get-torch $(BIN)/pip
	$(BIN)/pip install -r requirements.txt -r requirements-hf.txt -e .
	touch $@

.venv/.dev: .venv/.app requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@

node_modules/.package-lock.json: package.json package-lock.json
	command -v npm >/dev/null || scripts/get-packages nodejs npm
	npm ci
