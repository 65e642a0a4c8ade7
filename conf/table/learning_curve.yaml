# @package _global_
defaults:
  - /features@table.members.minirocket.features: geometric
  - /classifier@table.members.minirocket.classifier: minirocket
  - /features@table.members.hcrf.features: geometric
  - /classifier@table.members.hcrf.classifier: hcrf
  - /features@table.members.hmm.features: geometric
  - /classifier@table.members.hmm.classifier: hmm
  - override /dataset: buhmap_tracks

table:
  number: "learning-curve"
  title: Accuracy against the number of training subjects
  uses: []
  build:
    _target_: fhgbench.thesis.recognition_figures.build_learning_curves
    sizes: [1, 2, 4, 8, 16, 32, 64]
