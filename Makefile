# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
# The pinned versions are those tested on Python 3.11; other Pythons resolve their own.
PINS = $(shell $(PYTHON) -c 'import sys; print("-c constraints.txt" * (sys.version_info[:2] == (3, 11)))')

.PHONY: demo test lint docs wheel oldest benchmarks

demo: .venv/with-core
	mkdir -p demo
	$(BIN)/kriglet study lmnn --ozone examples/ozone.csv --report demo/lmnn.html
	$(BIN)/kriglet compare examples/ozone.csv --target upo3 --report demo/ozone.html
	@echo "Open demo/lmnn.html and demo/ozone.html in a browser."

# Many tests start a process, which without cached bytecode would compile the package again.
test: .venv/with-test
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/with-docs
	$(BIN)/mkdocs build --strict

benchmarks: .venv/with-benchmarks
	$(BIN)/python benchmarks/run.py $(SUITES)

wheel: .venv/with-core
	rm -rf dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	PYTHON=$(PYTHON) bash .ci/check-install $(PINS) dist/*.whl

# The tests, with every dependency at the lower bound that pyproject.toml states.
oldest:
	$(PYTHON) -m venv build/oldest
	grep -oE '"[a-z][a-z0-9-]*(\[[a-z,]*\])?>=[0-9.]+' pyproject.toml \
		| sed -E 's/"|\[.*\]//g; s/>=/==/' > build/oldest.txt
	build/oldest/bin/pip install --quiet -c build/oldest.txt -e '.[test]'
	build/oldest/bin/pytest

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet $(PINS) -e '.$(if $(filter core,$*),,[$*])'
	touch $@
