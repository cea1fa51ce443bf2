# Thin wrappers. Each sets up .venv on first use.
PYTHON ?= python3
ASSIGNMENT ?= planning
SUBMISSIONS ?=
OUT ?=

BROWSERS := chromium
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
INSTALLED := .venv/.installed
RELEASING := .venv/.releasing
DEVELOPING := .venv/.developing

.PHONY: libraries grade setup verify release run lab test test-lab lint browser bench lowest windows

## Grade SUBMISSIONS, or without them a demonstration class.
grade: libraries
ifeq ($(SUBMISSIONS),)
	@$(BIN)/rlgrade demo "$(ASSIGNMENT)" --out "$(or $(OUT),out/demo-$(ASSIGNMENT))" $(OPTIONS)
else
	@$(BIN)/rlgrade grade "$(ASSIGNMENT)" "$(SUBMISSIONS)" --out "$(or $(OUT),out/$(ASSIGNMENT))" $(OPTIONS)
endif

setup: $(INSTALLED)

# Whatever the assignment `requires`, if that is not installed yet.
libraries: $(INSTALLED)
	@set -ef; grep -qs '^ *requires' "assignments/$(ASSIGNMENT)/assignment.toml" || exit 0; \
	missing=$$($(BIN)/python -m rlgrade.course.libraries "$(ASSIGNMENT)"); \
	if [ -n "$$missing" ]; then echo "Installing $$missing into .venv"; $(PIP) $$missing; fi

verify: libraries
	@$(BIN)/rlgrade verify "$(ASSIGNMENT)" $(OPTIONS)

release: $(RELEASING) libraries
	@$(BIN)/rlgrade release "$(ASSIGNMENT)" --out "$(or $(OUT),out/release)" $(OPTIONS)

run: libraries
	@$(BIN)/rlgrade run "$(ASSIGNMENT)" --solution --out "$(or $(OUT),out/run-$(ASSIGNMENT))"

lab: $(INSTALLED)
	@$(BIN)/rlgrade lab --solution $(OPTIONS)

test: lint browser
	$(BIN)/pytest -q -n auto --dist loadfile

# All of the lab's tests, the slow ones too, in both browsers.
test-lab: BROWSERS := chromium firefox-esr
test-lab: $(DEVELOPING) browser
	LAB_BROWSER=chromium $(BIN)/pytest -q -m "" tests/toolkit/lab
	LAB_BROWSER=firefox $(BIN)/pytest -q -m "" tests/toolkit/lab

# Assignments share file names, so mypy takes them one at a time.
lint: $(DEVELOPING)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	MYPYPATH=solutions $(BIN)/mypy -p _shared
	@set -e; for name in $(notdir $(wildcard assignments/*)); do \
	    echo "mypy $$name"; \
	    MYPYPATH=solutions/$$name:assignments/$$name:solutions $(BIN)/mypy --no-error-summary \
	        $$(ls solutions/$$name/*.py assignments/$$name/experiment.py | grep -v /test_); \
	done

# The lab is built with npm and tested in a browser.
browser:
	@missing=$$(for tool in $(BROWSERS) npm; do command -v $$tool >/dev/null || echo $$tool; done); \
	if [ -n "$$missing" ] && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
	    apt-get update -qq && apt-get install -y -qq $$missing >/dev/null; \
	elif [ -n "$$missing" ]; then \
	    echo "The browser tests need:" $$missing; \
	fi

bench: $(DEVELOPING)
	$(BIN)/python benchmarks/peers.py $(OPTIONS)

# The tests again, with each library at the lowest version that pyproject.toml declares.
lowest: browser
	$(PYTHON) -m venv .venv-lowest
	$(PYTHON) tests/lowest_versions.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/python -m pip install --quiet -c .venv-lowest/constraints.txt -e '.[dev]'
	.venv-lowest/bin/pytest -q -n auto --dist loadfile $(OPTIONS)

windows: $(DEVELOPING)
	$(BIN)/python benchmarks/windows.py $(OPTIONS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rlgrade needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv"
	@$(PIP) -e .
	@touch $@

$(RELEASING): pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with nbgrader"
	@$(PIP) -e '.[nbgrader]'
	@touch $(INSTALLED) $@

$(DEVELOPING): pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with nbgrader, Dask, PyTorch and the test tools"
	@$(PIP) -e '.[dev]'
	@touch $(INSTALLED) $(RELEASING) $@
