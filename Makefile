PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal

# uv installs no bytecode. Where this is set, each run would compile every dependency again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-all test-model lint install-check docs constraints

demo: $(INSTALLED)
	@$(BIN)/compile-wiki demo

test: test-model
	$(PYTEST) -m "not slow"

test-slow: test-model
	$(PYTEST) -m slow

test-all: test test-slow

test-model: $(INSTALLED)
	-@$(BIN)/python tests/support/fetch_model.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python tests/support/reference.py

install-check: $(INSTALLED)
	$(BIN)/python .ci/install-check

constraints: $(INSTALLED)
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q --disable-pip-version-check -c constraints.txt uv
	$(BIN)/uv pip install -q --python $(BIN)/python -c constraints.txt -e '.[dev]'
	@touch $@
