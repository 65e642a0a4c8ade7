# Every target installs its dependencies. `make help` lists them.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
FHGBENCH := $(BIN)/python -m fhgbench

# DATASET is a corpus's name or the path of a manifest. ARGS takes any further overrides.
export DATASET
CORPUS := $(if $(DATASET),$(if $(findstring .,$(DATASET)),dataset=manifest "dataset.path=$$DATASET",dataset=$(DATASET)))
to_config_name = $(subst -,_,$(subst .,_,$(1)))
add_number_prefix = $(if $(findstring .,$(2)),$(1))$(call to_config_name,$(2))
TRAIN_SHIPPED := task=detect dataset=london dataset.part=held_back output=fhgbench/models

PEERS := pyhcrf mediapipe dlib
PACKAGES_pyhcrf := 'numpy<2' scipy pyhcrf==0.1.0
PACKAGES_mediapipe := mediapipe==0.10.21
PACKAGES_dlib := dlib-bin numpy

.PHONY: help setup demo analyze test lint format docs bench models ablation tables leaderboard ui report lock

help: ## list the targets
	@grep -hE '^[a-z%-]+:.*##' Makefile | sed -E 's/:.*## /\t/' | expand -t 12

setup: $(READY) ## install everything into .venv

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	$(BIN)/python -m compileall -q fhgbench
	@touch $@

demo: $(READY) ## compare methods on the synthetic corpus, offline, and write the report
	$(FHGBENCH) -m dataset=synthetic features=trajectory,geometric classifier=minirocket,hmm,hcrf,dct_mnn,nmf_mnn $(ARGS)
	@$(FHGBENCH) task=report task.print_tables=false

analyze: $(READY) ## timed gestures in a video, a landmark table or a directory: make analyze VIDEO=talk.mp4 [OUT=out]
	@$(FHGBENCH) task=analyze "input=$$VIDEO" "output=$${OUT:-out}" $(ARGS)

test: $(READY) ## run the tests
	$(BIN)/python -m pytest -n 2 --dist worksteal $(ARGS)

lint: $(READY) ## ruff, mypy, import-linter and deptry
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .

format: $(READY) ## format the code
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(READY) ## generate the reference pages docs/api.md and docs/config.md
	$(BIN)/python docs/generate_reference.py

table-%: $(READY) ## one table of the thesis: make table-7.17 [DATASET=synthetic]
	@$(FHGBENCH) task=table table=$(call add_number_prefix,t,$*) $(CORPUS) $(ARGS)

figure-%: $(READY) ## one figure: make figure-7.1
	@$(FHGBENCH) task=table table=$(call add_number_prefix,f,$*) $(CORPUS) $(ARGS)

figure-4.17: ablation
ablation: $(READY) ## the tracker without each of its steps, as runs that MLflow can sort
	@$(FHGBENCH) -m task=track tracker=thesis tracker.without=null,kalman,templates,shape,refinement \
		$(or $(CORPUS),dataset=buhmap_reenacted) $(ARGS)

tables: $(READY) ## all tables and figures
	@$(FHGBENCH) -m task=table 'table=glob(*)' $(CORPUS) $(ARGS)

leaderboard: $(READY) ## the baselines, the thesis's best methods and ensemble=modern, on the three real corpora
	@$(FHGBENCH) -m +study=leaderboard $(ARGS)
	@$(FHGBENCH) task=report experiment=leaderboard baseline=modern output=$${FHGBENCH_RUNS:-runs}/leaderboard

report: $(READY) ## compare all stored runs in runs/report.html
	@$(FHGBENCH) task=report $(ARGS)

ui: $(READY) ## browse the runs in MLflow
	@$(BIN)/python -m fhgbench.cli.ui $(ARGS)

models: $(READY) ## retrain the shipped models and test them on held-out faces
	$(FHGBENCH) $(TRAIN_SHIPPED) detector=dct train=shipped_faces $(ARGS)
	$(FHGBENCH) $(TRAIN_SHIPPED) detector=facemesh train=shipped_photographs $(ARGS)
	$(FHGBENCH) task=train dataset=gesture_practice spotter=practice output=fhgbench/models $(ARGS)

bench: $(READY) $(PEERS:%=.peers/%/.ready) ## benchmark fhgbench against its peers
	$(BIN)/python -m tests.benchmarks $(ARGS)

.peers/%/.ready: | $(READY)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python $(PACKAGES_$*)
	@touch $@

lock: $(READY) ## update requirements.lock
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate pyproject.toml -o requirements.lock
