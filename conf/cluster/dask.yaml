# @package _global_
# Folds and videos go to the workers of a running Dask cluster. Requires the extra `dask`.
defaults:
  - override /hydra/launcher: joblib

cluster:
  address: tcp://127.0.0.1:8786 # the Dask scheduler's address
