# @package _global_
defaults:
  - /features@table.members.smooth.features: micro_patterns
  - /classifier@table.members.smooth.classifier: pooled_ridge
  - /features@table.members.ising.features: micro_patterns
  - /classifier@table.members.ising.classifier: pooled_ridge
  - /features@table.members.smooth_gabor.features: micro_patterns
  - /classifier@table.members.smooth_gabor.classifier: pooled_ridge
  - /features@table.members.ising_gabor.features: micro_patterns
  - /classifier@table.members.ising_gabor.classifier: pooled_ridge
  - /features@table.members.lbp.features: lbp
  - /classifier@table.members.lbp.classifier: pooled_ridge
  - /features@table.members.orientations.features: orientations
  - /classifier@table.members.orientations.classifier: pooled_ridge
  - /features@table.members.gabor.features: gabor
  - /classifier@table.members.gabor.classifier: pooled_ridge
  - override /protocol: ten_fold
  - override /dataset: synthetic_expressions

table:
  number: micro-patterns
  title: Micro-patterns beside designed descriptors
  synthetic_dataset: synthetic_expressions
  uses: []
  build:
    _target_: fhgbench.thesis.expression_tables.build_descriptor_table
  members:
    ising: {features: {model: ising}}
    smooth_gabor: {features: {attribute: gabor}}
    ising_gabor: {features: {model: ising, attribute: gabor}}
  notes:
    - The first four are Markov fields, on intensity or on Gabor magnitudes. Every row has classifier=pooled_ridge.
