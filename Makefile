PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-long lint

demo: .venv/demo-installed
	@sh .ci/need g++:g++:gcc
	@sh .ci/need iverilog:iverilog:icarus-verilog || echo "The demo runs without Icarus Verilog; flawgate verify needs it."
	$(BIN)/flawgate demo

test: lint test-programs
	$(BIN)/pytest -n auto

test-long: .venv/test-installed test-programs
	@sh .ci/need chromium:chromium:chromium
	$(BIN)/pytest -n auto -m long

lint: .venv/test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

.PHONY: test-programs
test-programs:
	@sh .ci/need g++:g++:gcc iverilog:iverilog:icarus-verilog verilator:verilator:verilator icebox_vlog:fpga-icestorm:icestorm

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%-installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing flawgate and its $* extra into .venv"
	$(INSTALL) --editable ".[$*]"
	@touch $@
