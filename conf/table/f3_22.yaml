# @package _global_
defaults:
  - override /dataset: london_canada

table:
  number: "3.22"
  title: The ancillary points, given the fiducials
  thesis_data: Bosphorus
  synthetic_dataset: synthetic_stills
  uses: []
  build:
    _target_: fhgbench.thesis.detection_figures.build_landmark_scatter
    anchors: [0, 1, 2, 3, 4, 5, 6]
    n_points: 17
  variants: {}
