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

lint: .venv/.dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run check

.venv/.app: requirements.txt requirements-hf.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -r requirements-hf.txt -e .
	touch $@

.venv/.dev: .venv/.app requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@

node_modules/.package-lock.json: package.json package-lock.json
	command -v npm >/dev/null || scripts/get-packages nodejs npm
	npm ci
