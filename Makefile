PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n 2 --dist loadgroup
BENCHMARKS := tests/speed/test_*.py --benchmark-columns=mean,rounds --benchmark-sort=name

.PHONY: install run test test-slow test-all lint gate bench gpu

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[cluster,tsai,dev]"
	touch $@

run: install
	$(BIN)/python run_all.py --suite demo

test: install
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

test-all: test test-slow

# mypy does not follow the mapping from these folders to `twinbench`, so it is given a link.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/typed/twinbench
	ln -sfn $(CURDIR)/benchmark $(CURDIR)/datasets $(CURDIR)/methods .venv/typed/twinbench/
	cd .venv/typed && ../bin/mypy --config-file ../../pyproject.toml -p twinbench

gate: install
	$(BIN)/python run_all.py gate

# `make bench ONLY=probe` runs the benchmarks whose names hold that word.
bench: install
	$(BIN)/pytest $(BENCHMARKS) -m "not gpu" -k "$(ONLY)"

gpu: install
	$(BIN)/pytest tests/benchmark/test_gpu.py $(BENCHMARKS) -m gpu
