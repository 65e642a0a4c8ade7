# @package _global_
defaults:
  - override /detector: facemesh
  - override /train: auto
  - override /dataset: synthetic_stills

task:
  module: fhgbench.tasks.detect
  uses: [dataset, detector, train, output, published]
