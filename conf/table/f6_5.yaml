# @package _global_
defaults:
  - /features@table.members.P.features: trajectory
  - /classifier@table.members.P.classifier: nmf_mnn
  - override /dataset: buhmap_tracks

table:
  number: "6.5"
  title: Trajectory matrices P as images
  thesis_data: BUHMAP, with its own tracker
  uses: []
  build:
    _target_: fhgbench.thesis.recognition_figures.build_gesture_matrices
