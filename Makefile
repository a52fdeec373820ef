PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock
# Only transkun's weights are used, so its dependencies, which take 7 GB, are left out.
WEIGHTS := $(PIP) --no-deps transkun==2.0.1
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: run cluster test test-quick check-deploy install lint bench load models lock

run: .venv/.serving
	$(BIN)/pianoprint serve

# Needs Redis and PostgreSQL installed. For two gateways: make cluster ARGS="--gateways 2"
cluster: .venv/.serving
	$(BIN)/python -m deploy.local $(ARGS)

test: install
	$(PYTEST)

test-quick: install
	$(PYTEST) -m "not slow"

# The API tests against a cluster, and then the checks of deployment, which addopts keeps out of a plain pytest.
check-deploy: install
	$(BIN)/pytest --cluster tests
	$(BIN)/pytest --override-ini addopts=-ra tests/deploy

install: .venv/.everything

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# About five minutes. For one part: make bench ARGS="--only charts"
# For the comparison with the paper alone: ARGS="--recordings 5", or ARGS="a.mid b.mid"
bench: install
	$(BIN)/python -m benchmarks $(ARGS)

# About a quarter of an hour. For one part: make load ARGS="--only cluster --seconds 30"
load: install
	$(BIN)/python -m benchmarks.load $(ARGS)

models: install
	$(BIN)/python -m pianoprint_workers.shipped ../shared/data

# Keeps the versions already locked. For newer ones: make lock ARGS=--upgrade
lock: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file requirements.lock $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.serving: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing what serving needs into .venv. The first time, this takes a minute or two."
	$(PIP) --editable .
	$(WEIGHTS)
	@touch $@

.venv/.everything: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing every extra into .venv. The first time, this takes a few minutes."
	$(PIP) --editable '.[train,test]'
	$(WEIGHTS)
	@touch $@ .venv/.serving
