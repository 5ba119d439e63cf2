PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PEERS := _build/peers
FLOORS := _build/floors

.PHONY: book pdf lab test bench lint floors lock clean

book: $(READY)
	$(BIN)/bandit-book build

pdf: $(READY)
	$(BIN)/bandit-book build --pdf

lab: $(READY)
	$(BIN)/jupyter lab book

test: $(READY)
	$(BIN)/pytest -n 2

bench: $(READY) $(PEERS)/.ready
	$(BIN)/python benchmarks/speed.py $(PEERS)/bin/python
	$(BIN)/python benchmarks/grid.py
	$(BIN)/python benchmarks/scaling.py

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Needs uv. The tests, on the oldest versions that pyproject.toml allows.
floors:
	uv venv --quiet --clear --python $(PYTHON) $(FLOORS)
	uv pip install --quiet --python $(FLOORS) --resolution lowest-direct -e ".[dev]"
	$(FLOORS)/bin/pytest -n 2

# Needs uv. This form pins one version for every platform and Python, and records no index address.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-annotate \
		--fork-strategy fewest --custom-compile-command "make lock" pyproject.toml -o requirements.txt

clean:
	rm -rf _build

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info[:2] <= (3, 14) or sys.exit("The book needs Python 3.11 to 3.14. Choose one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile -r requirements.txt
	@# On every core, where pip uses one. Some packages ship files that do not compile.
	$(BIN)/python -m compileall -qq -j 0 .venv/lib bandit_* 2> /dev/null || true
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@

$(PEERS)/.ready: benchmarks/peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet -r benchmarks/peers.txt
	touch $@
