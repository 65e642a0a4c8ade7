defaults:
  - _self_
  - features: geometric
  - classifier: minirocket
  - detector: null
  - train: null
  # Later groups override earlier ones: a task its ensemble, a dataset its protocol, and so on.
  - tracker: reference
  - fusion: null
  - ensemble: null
  - protocol: loso
  - dataset: synthetic
  - table: null
  - task: recognize
  - cluster: local
  # Each job composes this again, so the Hydra groups that no job needs are omitted.
  - override hydra/help: null
  - override hydra/hydra_help: null
  - override hydra/sweeper: null
  - override hydra/hydra_logging: none

n_jobs: null # cores in total; null uses all
seed: 0 # results depend on it, and not on n_jobs or the cache
cache: true # false neither reads nor writes the cache
experiment: fhgbench # the MLflow experiment

published: false # switch off the departures from the thesis (docs/methods.md); an explicit override takes precedence
tune: {} # task=recognize: the values to search on inner subject folds, as in tune.n_states=[2,4]
search:
  n_trials: 30 # the candidates that Optuna samples per fold, if tune has a distribution such as loguniform(1e-3,10)
test_dataset: null # task=recognize and fuse: a dataset to test on; its options are set as in test_dataset.path=
label_map: null # with test_dataset: the training label of each test label; by default the labels of both corpora
subset: all # task=fuse: all members, or the best subset, selected `nested` or on the `test_folds`
centre_subjects: false # centre each test subject's scores; this uses their other clips, so such runs are ranked apart
input: null # the recording, directory or run that the task reads
output: null # the directory or file that the task writes; for recognize and fuse, a .skops recogniser
fps: null # task=landmarks and analyze: the frame rate of frame directories and of tables without timestamps
overlay: false # task=landmarks and analyze: also draw the points on a copy of each video

hydra:
  job:
    name: run
  sweep:
    subdir: ${run_directory:${hydra.job.num},${hydra.overrides.task}}
  job_logging:
    formatters:
      simple:
        format: "%(asctime)s %(name)s %(levelname)s %(message)s"
    handlers:
      file:
        encoding: utf-8
    root:
      handlers: [file]
