# Every target does its own set-up. Choose the interpreter and the environment's folder with,
# for example, `make test PYTHON=python3.12 VENV=.venv-3.12`.
PYTHON ?= python3
VENV ?= .venv
BENCH_VENV ?= .venv-bench
LABELS_VENV ?= .venv-labels
# Chapters for refresh, figures and seeds, by path or by stem. Empty means all.
NOTEBOOKS ?=
SEEDS ?= 20
# Your copy of the template, for make report.
NOTEBOOK ?= chapters/beyond-your-own-data.ipynb
# Options for JupyterLab, such as --allow-root.
LAB ?=

BIN := $(VENV)/bin
READY := $(VENV)/.installed
UV_PIN := $(shell grep '^uv==' requirements.txt)
# One process for each core. A notebook's cells must stay together, in order.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --dist loadscope
BUILD := $(BIN)/jupyter-book build . --all --warningiserror --nitpick --keep-going

.PHONY: help setup book preview pdf lab address students slides test quick test-site lint seeds ranges report errors \
	outcomes sentences mutants bench labels refresh figures lock clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' Makefile

setup: $(READY) ## Install the locked packages and uqlib

# uv installs the lock about ten times as fast as pip. Where Python may not write bytecode, every
# kernel would compile its imports again, so that is done here.
$(READY): requirements.txt pyproject.toml
	@$(PYTHON) tools/python_check.py
	test -x "$(BIN)/python" || $(PYTHON) -m venv "$(VENV)"
	test -x "$(BIN)/uv" || "$(BIN)/python" -m pip install -q --disable-pip-version-check $(UV_PIN)
	"$(BIN)/uv" pip install -q --compile-bytecode --python "$(BIN)/python" -r requirements.txt -e .
	"$(BIN)/python" -m compileall -q uqlib tools
	touch "$@"

book: $(READY) ## Run every notebook afresh, on every core, and write the site to _build/html
	rm -rf _build/html _build/.doctrees _build/jupyter_execute
	$(BUILD)

preview: $(READY) ## Write the site from the stored outputs, to _build/preview/_build/html
	rm -rf _build/preview
	UQLIB_STORED_OUTPUTS=1 $(BUILD) --path-output _build/preview

pdf: $(READY) ## Write _build/book.pdf from the stored outputs (needs TeX)
	$(BIN)/python -m tools.pdf

lab: $(READY) ## Open the chapters in JupyterLab
	$(BIN)/python -m tools.lab $(LAB)

address: $(READY) ## Write URL=https://github.com/OWNER/NAME to the settings, notebooks and citation
	$(BIN)/python -m tools.address $(URL)
	$(BIN)/python -m tools.handouts.poster

students: $(READY) ## Write the notebooks without solutions to _build/students
	rm -rf _build/students
	$(BIN)/python -m tools.handouts.students _build/students

slides: $(READY) ## Write each teaching chapter's slides to _build/slides (needs pandoc)
	rm -rf _build/slides
	$(BIN)/python -m tools.handouts.slides _build/slides

report: $(READY) ## Run NOTEBOOK=your-copy.ipynb of the template, and write it as HTML to _build
	$(BIN)/python -m tools.running.report "$(NOTEBOOK)"

test: $(READY) ## Run the tests and doctests, and check every stored output and figure
	$(PYTEST) --nbval --nbval-current-env

quick: $(READY) ## While editing: the tests that run no notebook
	$(PYTEST) -q -m "not slow"

# Rebuilt only if something that goes into the site is newer than it.
_build/html/index.html: $(READY) _config.yml _toc.yml \
		$(wildcard chapters/*.* figures/* uqlib/*.py uqlib/*/*.* uqlib/*/*/*.* uqlib/*/*/*/*.py \
		tools/*.py tools/*/*.* tools/*/*/*.* tests/claims/*.* poster/* _build/book.pdf)
	$(MAKE) book

test-site: _build/html/index.html ## Drive the site in Chromium (from PATH, or CHROMIUM=...)
	$(PYTEST) tests/site

lint: $(READY) ## Check style, format and types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

seeds: $(READY) ## Run the chapters and the claims under other seeds (slow)
	$(BIN)/python -m tools.checks.seeds --seeds $(SEEDS) $(NOTEBOOKS)

ranges: $(READY) ## Run the chapters at the ends of their settings' ranges (slow)
	$(BIN)/python -m tools.checks.ranges $(NOTEBOOKS)

# The real tables are large, and only this study needs them.
$(VENV)/.tables: $(READY) studies/requirements.txt
	"$(BIN)/uv" pip install -q --python "$(BIN)/python" -c requirements.txt -r studies/requirements.txt
	touch "$@"

# A study that misses a target fails, but the others still run.
errors: $(VENV)/.tables ## Hold the limits, evaluate and audit against the truth (slow)
	failed=0; for study in errors evaluation audit_worlds audit_tables; do \
		$(BIN)/python -m studies.$$study || failed=1; done; exit $$failed

sentences: $(READY) ## Fetch the rated sentences, to label them with a model of your own
	mkdir -p _build
	$(BIN)/python -m tools.labelling.ratings _build/sentences.csv

outcomes: $(READY) ## Run the full experiment of "What a few true outcomes buy back" (slow)
	$(BIN)/python -m uqlib.book.big_city

mutants: $(READY) ## Plant faults in uqlib and see that the tests catch them (slow)
	$(BIN)/python -m tools.checks.mutate

# The peers get their own environment, so that they cannot disturb the book's.
$(BENCH_VENV)/.installed: $(READY) benchmarks/requirements.txt
	test -x "$(BENCH_VENV)/bin/python" || $(PYTHON) -m venv "$(BENCH_VENV)"
	"$(BIN)/uv" pip install -q --compile-bytecode --python "$(BENCH_VENV)/bin/python" \
		-c requirements.txt -r benchmarks/requirements.txt -e .
	touch "$@"

bench: $(BENCH_VENV)/.installed ## Compare uqlib with other libraries (slow)
	$(BENCH_VENV)/bin/python -m benchmarks.run

# PyTorch is large, so it too stays out of the book's environment.
$(LABELS_VENV)/.installed: tools/labelling/requirements.txt
	test -x "$(LABELS_VENV)/bin/python" || $(PYTHON) -m venv "$(LABELS_VENV)"
	"$(LABELS_VENV)/bin/python" -m pip install -q -r tools/labelling/requirements.txt
	touch "$@"

labels: $(LABELS_VENV)/.installed ## Label the review sentences again with language models (slow)
	$(LABELS_VENV)/bin/python -m tools.labelling

refresh: $(READY) ## Renew the stored outputs, figures/ and poster/
	$(BIN)/python -m tools.running.refresh $(NOTEBOOKS)
	$(BIN)/python -m tools.handouts.poster

figures: $(READY) ## Renew figures/ and poster/ only
	$(BIN)/python -m tools.running.refresh --figures-only $(NOTEBOOKS)
	$(BIN)/python -m tools.handouts.poster

lock: $(READY) ## Compile requirements.txt from pyproject.toml
	$(BIN)/uv pip compile -q pyproject.toml --extra dask --group book --group test --universal \
		--python-version 3.11 --fork-strategy fewest --custom-compile-command "make lock" \
		--no-annotate -o requirements.txt

clean: ## Remove what was built
	rm -rf _build
