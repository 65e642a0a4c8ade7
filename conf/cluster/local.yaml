# @package _global_
# This machine's cores.
defaults:
  - override /hydra/launcher: joblib
