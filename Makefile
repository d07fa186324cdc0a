PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OPENMP := $(abspath $(VENV))/openmp

.PHONY: demo test test-oldest lint

demo: $(VENV)/.installed
	$(BIN)/skyshrike demo

# The workers fill the cores, so OpenMP's own threads would only spin.
test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 LD_LIBRARY_PATH=$(OPENMP)$(LD_LIBRARY_PATH:%=:%) \
		$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(TESTS)

# With the lowest version that pyproject.toml allows of each dependency.
test-oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/pip install --quiet uv
	.venv-oldest/bin/python -m uv pip install --resolution lowest-direct -r pyproject.toml \
		--extra cluster --extra nets --extra station
	$(MAKE) test VENV=.venv-oldest

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# LightGBM needs the system's OpenMP. Where there is none, the tests borrow scikit-learn's.
$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	mkdir -p $(OPENMP)
	$(BIN)/python -c 'import lightgbm' 2>/dev/null || \
		cp $(VENV)/lib/*/site-packages/scikit_learn.libs/libgomp* $(OPENMP)/libgomp.so.1
	touch $@ $(VENV)/.installed
