PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
CORPORA := examples/corpora

SHELL := bash
.SHELLFLAGS := -o pipefail -c
.DELETE_ON_ERROR:
.PHONY: help install demo test accuracy bench docs lock

help:
	@echo "make demo    install, make a small corpus, train on it and print the score"
	@echo "make test    install, then run ruff, mypy and the tests"
	@echo "make accuracy   fetch the corpora, train on each and print the scores (docs/figures.md)"
	@echo "make bench   time sedtool beside its baselines (docs/figures.md)"
	@echo "make docs    write docs/commands.md from the help"
	@echo "make table1 table2 table4 figure1 figure3 figure4   the papers' results (docs/papers.md)"

install: $(INSTALLED)

$(INSTALLED): requirements.lock pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement requirements.lock --editable .
	touch $@

$(CORPORA)/%/labels.tsv: examples/make_corpus.py | $(INSTALLED)
	$(BIN)/python $< $* $(@D) > /dev/null
	touch $@

demo: $(CORPORA)/mono/labels.tsv | $(INSTALLED)
	$(BIN)/sedtool extract $(<D) | $(BIN)/sedtool train --fold 1 | $(BIN)/sedtool predict | $(BIN)/sedtool evaluate

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile

accuracy: $(INSTALLED)
	$(BIN)/python -m tests.benchmarks.models

# Others: pipeline commands hierarchical scoring labels synth surveys review signals
BENCH ?= headline
bench: $(INSTALLED)
	for name in $(BENCH); do $(BIN)/python -m tests.benchmarks.$$name || exit; done

docs: $(INSTALLED)
	$(BIN)/python -m tests.docs.command_reference

lock: $(INSTALLED)
	$(BIN)/uv pip compile --quiet pyproject.toml --universal --python-version 3.11 --group dev \
		--extra cluster --extra encoders --extra rooms --no-header --no-annotate --output-file requirements.lock

include examples/papers/papers.mk
