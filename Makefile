# Each target sets up what it needs. `make help` lists them.

PYTHON ?= python3
BIN := .venv/bin
RUN_PACKAGES := python3-venv $(shell sed -n 's/^\([a-z][^ ]*\) *always .*/\1/p' tools/lionpy/packages.txt)
ALL_PACKAGES := $(shell sed -n 's/^\([a-z][^ ]*\) .*/\1/p' tools/lionpy/packages.txt)
TEST_PACKAGES := $(ALL_PACKAGES) clang-format-19 clang-tidy-19 chromium curl iproute2 \
	mosquitto mosquitto-clients fdisk sleuthkit nfs-ganesha nfs-ganesha-vfs rpcbind \
	spin gcc iperf3 nginx-light vpx-tools wrk tcpdump git mbpoll rsyslog gpg gpg-agent redis-tools
BENCH_PACKAGES := cpio dnsmasq-base
C_FILES = $(shell find * -name '*.[ch]')
PYTEST = $(BIN)/pytest --numprocesses 3 $(if $(filter-out 0,$(STRICT)),--fail-missing) \
	$(if $(SEED),--seed $(SEED))

# The tests start the command a thousand times, and it would compile its modules at each.
unexport PYTHONDONTWRITEBYTECODE

.DEFAULT_GOAL := setup
.PHONY: help setup dev-setup test-setup run sdk wheel test test-full conformance conformance-redis \
	lint lint-python lint-c fmt bench size

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 16

setup: .venv/installed ## install what running needs, and leave .venv/bin/lionpy
	@tools/install-packages $(RUN_PACKAGES)

dev-setup: setup .venv/dev-installed
	@tools/install-packages $(TEST_PACKAGES)

# On a new machine, compiling uses the time that the tests' packages take to install.
test-setup: setup .venv/dev-installed
	@$(BIN)/python -m tests.support.kernels & compiling=$$!; \
		tools/install-packages $(TEST_PACKAGES) && wait $$compiling

.venv/installed: pyproject.toml
	@tools/install-packages $(RUN_PACKAGES)
	@echo "Installing the lionpy command in .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --editable . >&2
	@touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

run: setup ## boot the demonstration web server, with a REPL; PORT=N or ARGS=... to vary it
	@exec $(BIN)/lionpy run systems/webserver $(if $(PORT),--forward $(PORT):80) $(ARGS)

sdk: setup ## install the Microkit SDK, for seL4; ARGS="--from FILE --sha256 HASH" to vary it
	@$(BIN)/lionpy sdk $(ARGS)

wheel: .venv/installed ## build the package, in dist/
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	@ls dist/*.whl

test: test-setup ## run the quick tier of tests; STRICT=1 fails what the machine cannot run
	$(PYTEST) --tier quick $(ARGS)

test-full: test-setup ## run every test on both kernels, with long loops, and conformance; SEED=N replays a run
	$(PYTEST) --tier full $(ARGS)
	$(BIN)/python -m conformance

conformance: dev-setup ## run MicroPython's, Microdot's and CPython's own tests; ARGS="--kernel hosted" to vary it
	$(BIN)/python -m conformance $(ARGS)

conformance-redis: dev-setup ## run Redis's own tests against Debian's Redis on seL4; ARGS="unit/dump" for one file
	$(BIN)/python -m conformance.redis $(ARGS)

lint: lint-python lint-c ## check the format, the layers and the types, and lint

lint-python: dev-setup
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/python tools/layers.py
	$(BIN)/mypy
	MYPYPATH=$$($(BIN)/lionpy stubs) $(BIN)/mypy --config-file modules/mypy.ini \
		--explicit-package-bases modules
	export MYPYPATH=$$($(BIN)/lionpy stubs):apps/own-hardware/modules/fuses; \
		for main in $$(find apps bench starters webserver -name main.py); do \
		$(BIN)/mypy --config-file modules/mypy.ini $$(dirname $$main) || exit; done

lint-c: dev-setup
	@clang-format-19 --dry-run --Werror $(C_FILES)
	$(BIN)/python tools/tidy.py

fmt: dev-setup ## format all code, and write docs/reference/lions.md
	$(BIN)/python tools/reference.py
	$(BIN)/ruff check --quiet --fix-only .
	$(BIN)/ruff format .
	@clang-format-19 -i $(C_FILES)

bench: dev-setup ## measure lionpy beside Linux; ARGS="static-1k --profile" for one row
	@tools/install-packages $(BENCH_PACKAGES)
	$(BIN)/python -m bench $(ARGS)

size: setup ## count each trusted component's lines of code, and show the image's size
	@$(BIN)/python -m bench.size
