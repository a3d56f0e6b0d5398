PYTHON ?= python3
BIN := .venv/bin
# Relative, so that a checkout may have spaces in its path.
WITH_TOOLS := scripts/with-tools
NPM := $(WITH_TOOLS) npm --prefix labextension
INSTALLED_FRONTEND := .venv/share/jupyter/labextensions/jupyter-resource-monitor
FRONTEND_SOURCES := $(shell find labextension/src labextension/style labextension/schema \
	-name generated -prune -o -type f -print) jupyter_resource_monitor/_server/openapi.json
CHECK_SOURCE := jupyter_resource_monitor/_guard/check/check.c
LAB_FLAGS := --LabApp.news_url=None \
	--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate \
	$(if $(filter 0,$(shell id -u)),--allow-root)

.PHONY: run test test-all test-gpu lint openapi format bench soak screenshots build clean
.DELETE_ON_ERROR:
.NOTPARALLEL:

run: build ## Open JupyterLab with the monitor. ARGS go to jupyter lab.
	$(WITH_TOOLS) jupyter lab $(LAB_FLAGS) $(ARGS)

test: lint ## Run all but the slow tiers of tests. ARGS go to pytest.
	scripts/install-test-tools
	$(BIN)/python -m compileall -q jupyter_resource_monitor
	$(NPM) test
	$(WITH_TOOLS) pytest -n 4 --dist loadscope --no-loadscope-reorder -m "not slow" $(ARGS)

test-all: test ## Add the slow tiers: JupyterHub, Ray, Binder, Docker, Slurm and others.
	scripts/install-slow-test-tools
	scripts/install-holder-libraries
	$(WITH_TOOLS) pytest -n 2 --dist loadscope -m slow
	$(WITH_TOOLS) pytest tests/slow
	$(WITH_TOOLS) pytest tests/platforms

test-gpu: .venv/test-installed build ## Check the figures, and recovery, on a real NVIDIA GPU.
	nvidia-smi --list-gpus
	$(BIN)/pip install --quiet torch
	CI=true $(WITH_TOOLS) pytest tests/hardware $(ARGS)

lint: .venv/test-installed build
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy & types=$$!; $(NPM) run lint && wait $$types

# It must not wait for the frontend, which does not build until its types have the new fields.
openapi: ## Write openapi.json again, after a change to a reply's fields.
	$(BIN)/python -m scripts.openapi

format: .venv/test-installed
	$(BIN)/ruff check --fix --exit-zero --quiet
	$(BIN)/ruff format
	$(NPM) run format

bench: .venv/test-installed build ## Compare our cost with a bare server's and the peers'.
	scripts/install-test-tools
	$(if $(filter guard guard_cells guard_check,$(ARGS)),scripts/install-guard-bench-tools)
	$(if $(filter holders% saving%,$(ARGS)),scripts/install-holder-libraries)
	$(WITH_TOOLS) python -m benchmarks $(ARGS)

soak: .venv/test-installed build ## Wear a real server out for twenty minutes, under real limits.
	scripts/install-test-tools
	$(WITH_TOOLS) python -m tests.soak $(ARGS)

screenshots: .venv/test-installed build ## Retake the pictures in docs/images. ARGS can name some.
	scripts/install-test-tools
	$(WITH_TOOLS) python -m scripts.screenshots $(ARGS)

build: .venv/frontend-installed

clean:
	rm -rf .venv .tools dist labextension/dist labextension/lib \
		labextension/node_modules labextension/src/generated $(dir $(CHECK_SOURCE))*.so

labextension/node_modules/.package-lock.json: labextension/package-lock.json
	scripts/install-node
	$(NPM) ci --ignore-scripts --loglevel=error

labextension/dist/package.json: labextension/node_modules/.package-lock.json \
		labextension/package.json $(FRONTEND_SOURCES)
	$(NPM) run build

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Installing compiles the allocation check.
.venv/lab-installed: pyproject.toml $(CHECK_SOURCE) | $(BIN)/pip labextension/dist/package.json
	$(BIN)/pip install --quiet --editable '.[lab,size]'
	touch $@

.venv/test-installed: pyproject.toml $(CHECK_SOURCE) | $(BIN)/pip labextension/dist/package.json
	$(BIN)/pip install --quiet --editable '.[lab,size,test]'
	touch $@ .venv/lab-installed

.venv/frontend-installed: labextension/dist/package.json .venv/lab-installed
	rm -rf $(INSTALLED_FRONTEND)
	cp -R labextension/dist $(INSTALLED_FRONTEND)
	touch $@
