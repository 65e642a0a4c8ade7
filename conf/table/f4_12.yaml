# @package _global_
defaults:
  - override /tracker: thesis
  - override /dataset: buhmap_reenacted

table:
  number: "4.12"
  title: The first modes of the frontal shape model
  thesis_data: shapes from Bosphorus; ours are the shipped detector's training shapes
  tracking: true
  build:
    _target_: fhgbench.thesis.tracking_figures.build_shape_modes
