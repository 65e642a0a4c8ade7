# @package _global_
# The SUM fusion of the thesis's classifiers (Table 7.17).
defaults:
  - override /ensemble: thesis
  - override /task: fuse
