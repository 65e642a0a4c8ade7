# @package _global_
defaults:
  - override /dataset: london_canada

table:
  number: "3.14"
  title: The other fiducials, given three reliable ones
  thesis_data: FRGC-II
  synthetic_dataset: synthetic_stills
  uses: []
  build:
    _target_: fhgbench.thesis.detection_figures.build_landmark_scatter
    anchors: [0, 1, 2]
    n_points: 7
  variants: {}
