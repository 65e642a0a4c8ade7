# @package _global_
defaults:
  - override /protocol: ten_fold

dataset:
  _target_: fhgbench.corpora.synthetic_expressions.load
  n_subjects: 20
  repetitions: 1
  seed: 0 # of the subjects and their expressions
  hints:
    tracks: synthetic points
