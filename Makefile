PYTHON ?= python3
# Optional parts to test as well, such as EXTRAS=torch,chem,cluster.
EXTRAS ?=

BIN := .venv/bin
SPEC := pyproject.toml requirements.txt
comma := ,
DEV := dev$(if $(EXTRAS),$(comma)$(EXTRAS))

.PHONY: run test lint lint-js docs

run: .venv/has-app
	$(BIN)/mdidm app $(ARGS)

# With a pool of threads in each worker, PyTorch and BLAS spend their time waiting for the cores.
test: .venv/has-$(DEV)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/has-$(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/has-app
	$(BIN)/python docs/make_reference.py

# Only this needs Node.js.
lint-js:
	npm install --no-package-lock --no-audit --no-fund --silent
	npm run --silent lint

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-app: $(SPEC) | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/has-$(DEV): $(SPEC) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$(DEV)]"
	touch $@ .venv/has-app
