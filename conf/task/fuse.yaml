# @package _global_
defaults:
  - override /ensemble: modern

task:
  module: fhgbench.tasks.fuse
  uses: [dataset, protocol, tracker, detector, ensemble, fusion, subset, search, centre_subjects, test_dataset, label_map, output, published]
