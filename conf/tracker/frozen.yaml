# @package _global_
defaults:
  - override /detector: dct

tracker:
  _target_: fhgbench.tracking.frozen.Frozen
  detector: ${detector}
