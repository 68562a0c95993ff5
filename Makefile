# Shortcuts for CMake. `make test PYTHON=path` uses that interpreter in place of a new .venv.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=

VENV := .venv
PYTHON := $(CURDIR)/$(VENV)/bin/python
TOOLS := $(if $(filter file,$(origin PYTHON)),$(VENV)/installed)

.PHONY: all bundle demo docs site report test test-long lint format install clean configure-tests

all:
	cmake -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target products

demo:
	cmake -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target warpfold_demo
	$(BUILD)/warpfold_demo

# Conformance and the benchmark on one device, in a file that its owner can send in.
DEVICE ?= $(if $(filter Darwin,$(shell uname)),metal,auto)
report: all
	tools/report.sh $(BUILD) $(DEVICE)

# Needs only a C compiler.
bundle:
	rm -rf $(BUILD)/bundle
	mkdir -p $(BUILD)/bundle/private
	$(CC) -O1 tools/bundle/*.c -o $(BUILD)/bundler
	find src include -type f | $(BUILD)/bundler . $(BUILD)/bundle

$(VENV)/installed: tests/requirements.txt
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

configure-tests: $(TOOLS)
	cmake -B $(BUILD) -DWARPFOLD_PYTHON=ON -DPython_EXECUTABLE=$(PYTHON) $(CMAKE_FLAGS)

# The library finds NVRTC in the environment that VIRTUAL_ENV names.
test test-long: export VIRTUAL_ENV = $(abspath $(dir $(PYTHON))..)
test test-long: export PYTHONPATH = $(abspath $(BUILD))/python
test test-long: export WARPFOLD_CACHE ?= $(abspath $(BUILD))/kernel-cache
test: configure-tests
	cmake --build $(BUILD) -j $(JOBS)
	status=0; \
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --timeout 900 \
	  --output-junit $(abspath $(BUILD))/ctest.xml || status=1; \
	$(PYTHON) -m pytest -q -n $(JOBS) --junitxml $(BUILD)/pytest.xml || status=1; \
	exit $$status

# WARPFOLD_TEST_SECONDS is the time of each random sweep, and WARPFOLD_TEST_SEED the seed of all.
test-long: export WARPFOLD_TEST_SECONDS ?= 600
test-long: export WARPFOLD_TEST_SEED ?= 1
test-long: configure-tests
	cmake --build $(BUILD) -j $(JOBS)
	status=0; \
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure -C long -L long --no-tests=error \
	  --timeout 86400 --output-junit $(abspath $(BUILD))/long-ctest.xml || status=1; \
	$(PYTHON) -m pytest -q tests/python/test_random.py --junitxml $(BUILD)/long-pytest.xml || status=1; \
	exit $$status

# The reference pages, from the headers and the docstrings, and then the site.
docs: configure-tests
	cmake --build $(BUILD) -j $(JOBS) --target warpfold_python
	PYTHONPATH=$(abspath $(BUILD))/python $(PYTHON) tools/reference.py
	$(MAKE) site

site: $(TOOLS)
	rm -rf build/manual
	mkdir -p build/manual
	git ls-files | tar -cf - -T - | tar -xf - -C build/manual
	$(PYTHON) -m mkdocs build --strict

lint: configure-tests
	PYTHON=$(PYTHON) BUILD=$(BUILD) JOBS=$(JOBS) .ci/lint

format: $(TOOLS)
	git ls-files '*.c' '*.h' '*.cu' '*.cuh' | xargs clang-format -i
	$(PYTHON) -m ruff format
	cd rust && cargo fmt

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
