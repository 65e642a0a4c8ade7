# @package _global_
defaults:
  - override /tracker: thesis
  - override /dataset: buhmap_reenacted

table:
  number: "4.11"
  title: Shapes at the limits of the frontal model
  thesis_data: shapes from Bosphorus; ours are the shipped detector's training shapes
  tracking: true
  build:
    _target_: fhgbench.thesis.tracking_figures.build_limit_shapes
