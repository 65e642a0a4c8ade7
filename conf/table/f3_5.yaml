# @package _global_
defaults:
  - override /dataset: london_canada

table:
  number: "3.5"
  title: Inter-ocular distances
  thesis_data: FRGC-I
  synthetic_dataset: synthetic_stills
  uses: []
  build:
    _target_: fhgbench.thesis.detection_figures.build_iod_histogram
  variants: {}
